"""Why a machine stood still: a person's word first, then the site's breaks, then the trucks, then its shifts."""

from collections import Counter
from dataclasses import dataclass

from sitemonitor.models import Correction, Reason
from sitemonitor.models.timeline import PLANNED
from sitemonitor.periods import Period, edges
from sitemonitor.timeline.merging import Found

# A truck is noticed a little before or after it is ready to be loaded.
ARRIVAL_SLACK_S = 30.0
# A longer stop is not put down to the trucks unless a person says so.
MAX_WAIT_S = 1800.0


@dataclass(frozen=True)
class Explained:
    period: Period
    parts: list[tuple[Period, str]]
    said: Correction | None

    @property
    def main_reason(self) -> str:
        seconds: Counter[str] = Counter()
        for part, reason in self.parts:
            seconds[reason] += round(part.seconds)
        # Hours lost in a shift must not hide behind the longer night that follows them.
        if any(spent > MAX_WAIT_S for reason, spent in seconds.items() if reason not in PLANNED):
            seconds = Counter({reason: spent for reason, spent in seconds.items() if reason not in PLANNED})
        return seconds.most_common(1)[0][0]


def explain(
    stop: Period, day: Period, cycles: list[Found], shifts: list[Period], breaks: list[Period], said: list[Correction]
) -> Explained:
    """The part of a stop that lies in the day, cut by reason."""
    inside = stop.clipped(day)
    for correction in reversed(said):
        if correction.period.middle_s in inside or inside.middle_s in correction.period:
            return Explained(inside, [(inside, correction.reason)], correction)
    wait = _truck_wait(stop, cycles, breaks)

    def reason(part: Period) -> str:
        if part.shared_s(breaks):
            return Reason.BREAK
        if part.middle_s in wait:
            return Reason.TRUCK
        return Reason.OTHER if part.shared_s(shifts) else Reason.OFF_SHIFT

    return Explained(inside, [(part, reason(part)) for part in inside.cut(edges([wait, *shifts, *breaks]))], None)


def _truck_wait(stop: Period, cycles: list[Found], breaks: list[Period]) -> Period:
    """The next bucket went into a truck that was not yet there when the machine stopped."""
    arrived_s = next((one.cycle.truck_arrived_s for one in cycles if one.at >= stop.end_s), None)
    if arrived_s is not None and arrived_s >= stop.start_s:
        wait = Period(stop.start_s, round(arrived_s + ARRIVAL_SLACK_S, 3))
        if wait.seconds - wait.shared_s(breaks) <= MAX_WAIT_S:
            return wait
    return Period(stop.start_s, stop.start_s)
