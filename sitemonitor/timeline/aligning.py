"""Puts a log on the cameras' clock, by the motion that both recorded."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F

from recognition.sensors import offset
from sitemonitor.models import Log, Reading, Stream
from sitemonitor.periods import HOUR, Period, moment
from sitemonitor.schedule import Schedule
from sitemonitor.timeline import readings, stale

MOST_S = 600.0
# An estimate that failed is tried again once cameras have seen this many times as much of the log.
RETRY_GROWTH = 1.5


def ask(machine_id: int, period: Period) -> None:
    logs = Log.objects.filter(stream__machine=machine_id, stream__kind=Stream.Kind.MACHINE, fully_read=True)
    reach = period.widened(MOST_S)
    logs.filter(clock=Log.Clock.UNCHECKED, end__gte=reach.start, start__lt=reach.end).update(needs_aligning=True)


def align(log: Log) -> None:
    site, reach = log.stream.site, log.period.widened(MOST_S)
    Log.objects.filter(pk=log.pk).update(needs_aligning=False)
    hours = Reading.objects.filter(machine=log.stream.machine_id, stream=None).exclude(work="")
    hours = hours.filter(start__gt=moment(reach.start_s - HOUR), start__lt=reach.end)
    working = {hour: _working_s(hour, reach) for hour in hours}
    compared_s = min(sum(working.values()), log.period.seconds)
    if compared_s <= RETRY_GROWTH * log.compared_s or any(c.overlaps(reach) for c in Schedule(site).closed):
        return
    best = max(working, key=lambda hour: working[hour])
    span = best.period.widened(MOST_S).clipped(reach)
    found = offset.estimate(readings.filmed(best, span), log.signals(span.widened(MOST_S)), MOST_S)
    with transaction.atomic():
        site.lock()
        same = Log.objects.filter(pk=log.pk, clock=Log.Clock.UNCHECKED, origin_s=log.origin_s, fully_read=True)
        if same.update(compared_s=compared_s) and found:
            move(same.get(), round(log.clock_offset_s + found.seconds, 1), Log.Clock.ESTIMATED)


def _working_s(hour: Reading, reach: Period) -> float:
    states = readings.loads(hour.work).states
    return reach.shared_s(Period(span.start_s, span.end_s) for span in states if span.state == "working")


def move(log: Log, clock_offset_s: float, clock: str, origin_s: float | None = None) -> None:
    """With its labels, and the corrections that were made on its cycles. Call it under the site's lock."""
    origin_s = log.origin_s if origin_s is None else origin_s
    if shift := timedelta(seconds=round(origin_s + clock_offset_s - log.shift_s, 3)):
        stale.log(log)
        log.corrections.update(at=F("at") + shift, until=F("until") + shift)
        log.origin_s, log.clock_offset_s = origin_s, clock_offset_s
        log.start, log.end = log.start + shift, log.end + shift
        stale.log(log)
    log.clock = clock
    log.save(update_fields=["origin_s", "clock_offset_s", "clock", "start", "end"])
