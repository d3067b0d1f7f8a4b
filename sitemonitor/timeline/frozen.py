"""What was signed off stays on its day, so that a recount cannot bill it again on the day beside it."""

from dataclasses import replace

from recognition.evaluation.report import match_times
from sitemonitor.models import Cycle, Machine, Source
from sitemonitor.periods import Period
from sitemonitor.schedule import Schedule
from sitemonitor.timeline import queries
from sitemonitor.timeline.merging import Timeline

# About half a cycle. Dumps are paired nearest first, so one that has not moved keeps its own.
MOVED_S = 15.0


def pinned(timeline: Timeline, machine: Machine, schedule: Schedule, day: Period) -> Timeline:
    """A signed-off dump that has moved across either midnight of a day goes back to its signed time."""
    found = list(timeline.found)
    for midnight_s in (day.start_s, day.end_s):
        near = Period(midnight_s, midnight_s).widened(2 * MOVED_S)
        if not any(closed.overlaps(near) for closed in schedule.closed):
            continue
        rows = queries.cycles([machine], near).filter(kind=Cycle.Kind.COUNTED).exclude(source=Source.TALLY)
        signed = _signed(schedule, [row.dump_at.timestamp() for row in rows])
        counted = [index for index, one in enumerate(found) if one.kind == Cycle.Kind.COUNTED and one.at in near]
        for was, now in match_times(signed, [found[index].at for index in counted], MOVED_S):
            one = found[counted[now]]
            if (signed[was] < midnight_s) != (round(one.at, 3) < midnight_s):
                found[counted[now]] = replace(one, cycle=replace(one.cycle, dump_s=signed[was]))
    return Timeline(sorted(found, key=lambda one: one.at), timeline.stretches)


def loads_beside(machine: Machine, schedule: Schedule, day: Period, reach: Period) -> list[float]:
    """The last passes of the loads that are signed off on the days before and after."""
    beside = [part for part in reach.without([day]) if any(closed.overlaps(part) for closed in schedule.closed)]
    rows = (row for part in beside for row in queries.loads([machine], part).exclude(source=Source.TALLY))
    return _signed(schedule, [row.last_dump_at.timestamp() for row in rows])


def _signed(schedule: Schedule, moments: list[float]) -> list[float]:
    return [at for at in moments if schedule.is_closed(schedule.date_of(at))]
