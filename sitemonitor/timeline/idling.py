"""Why a machine stood still: a person's word first, then the site's breaks, then the trucks."""

from collections import Counter
from dataclasses import dataclass

from sitemonitor.models import Correction, Reason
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
            seconds[reason] += round(part.seconds * 1000)
        return seconds.most_common(1)[0][0]


def explain(stop: Period, day: Period, cycles: list[Found], breaks: list[Period], said: list[Correction]) -> Explained:
    """The part of a stop that lies in the day, cut by reason."""
    inside = stop.clipped(day)
    for correction in reversed(said):
        if correction.period.middle_s in inside or inside.middle_s in correction.period:
            return Explained(inside, [(inside, correction.reason)], correction)
    wait = _truck_wait(stop, cycles, breaks)

    def reason(part: Period) -> str:
        if part.shared_s(breaks):
            return Reason.BREAK
        return Reason.TRUCK if part.middle_s in wait else Reason.OTHER

    return Explained(inside, [(part, reason(part)) for part in inside.cut(edges([wait, *breaks]))], None)


def _truck_wait(stop: Period, cycles: list[Found], breaks: list[Period]) -> Period:
    """The next bucket went into a truck that was not yet there when the machine stopped."""
    arrived_s = next((one.cycle.truck_arrived_s for one in cycles if one.at >= stop.end_s), None)
    if arrived_s is not None and arrived_s >= stop.start_s:
        wait = Period(stop.start_s, round(arrived_s + ARRIVAL_SLACK_S, 3))
        if wait.seconds - wait.shared_s(breaks) <= MAX_WAIT_S:
            return wait
    return Period(stop.start_s, stop.start_s)
