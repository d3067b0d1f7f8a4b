"""Production against target: what was due by now, where the shift will end, and what holds a machine back."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from sitemonitor.kpis.figures import Figures, ratio
from sitemonitor.models import Machine, Reason, Setup
from sitemonitor.models.timeline import PLANNED
from sitemonitor.periods import Period
from sitemonitor.schedule import NamedPeriod, Schedule

ON_PLAN_PACE = 0.95
# With less of the time seen, falling short says more about the cameras than about the dig.
MIN_COVERAGE = 0.5
# A machine that works this much of its time and still falls short is slow, not held up.
BUSY = 0.85


class Verdict(StrEnum):
    BEHIND = "Behind plan"
    UNSURE = "Too little seen to tell"
    ON_PLAN = "On plan"
    NONE = "No target"


@dataclass
class Share:
    """Of the shifts that start on one day: how many lie in the period, and how many of those have passed."""

    day: date
    whole: float
    due: float


@dataclass
class Plan:
    figures: Figures
    target: dict[str, float | None]
    due_m3: float | None
    # Shift time less breaks: what has passed of it, and what is left. Both are zero where no shift is set.
    passed_s: float
    left_s: float

    @property
    def _seen_rate(self) -> float | None:
        """Loose m³ per planned second, over the time that was seen: unseen time is not zero production."""
        seen_s = self.figures.totals["planned_seen_s"]
        if not self.passed_s or seen_s < MIN_COVERAGE * self.passed_s:
            return None
        return ratio(self.figures.loose_m3 - self.figures.manual_m3, seen_s)

    @property
    def forecast_m3(self) -> float | None:
        """What is counted, and the rest of the period at the pace seen so far."""
        rate = self._seen_rate
        return self.figures.loose_m3 + rate * self.left_s if self.left_s and rate is not None else None

    @property
    def done(self) -> float | None:
        return ratio(self.figures.loose_m3, self.target["loose_m3"] or 0)

    @property
    def due(self) -> float | None:
        return ratio(self.due_m3 or 0, self.target["loose_m3"] or 0)

    @property
    def short_m3(self) -> float:
        """What is missing from the time that was seen."""
        seen = ratio(self.figures.totals["planned_seen_s"], self.passed_s) or 0
        return max(0.0, (self.due_m3 or 0) * seen - (self.figures.loose_m3 - self.figures.manual_m3))

    @property
    def verdict(self) -> Verdict:
        if not self.target["loose_m3"]:
            return Verdict.NONE
        if self.due_m3 and self.figures.loose_m3 >= ON_PLAN_PACE * self.due_m3:
            return Verdict.ON_PLAN
        if not self.due_m3 or self._seen_rate is None:
            return Verdict.UNSURE
        return Verdict.ON_PLAN if self._seen_rate * self.passed_s >= ON_PLAN_PACE * self.due_m3 else Verdict.BEHIND

    @property
    def hold_up(self) -> tuple[str, float] | None:
        """The reason that cost most time, with its seconds; None where the machine hardly stood still."""
        lost = {
            "Idle with no reason given" if reason == Reason.OTHER else reason.label: seconds
            for reason, seconds in self.figures.idle_by_reason.items()
            if reason not in PLANNED
        } | {"Engine off": self.figures.totals["planned_off_s"]}
        if (ratio(self.figures.working_s, self.figures.working_s + sum(lost.values())) or 0) >= BUSY:
            return None
        return max(lost.items(), key=lambda item: item[1])


def plans(schedule: Schedule, rows: Sequence[Figures], period: Period) -> list[Plan]:
    """The machines need their setups prefetched."""
    past = period.clipped(Period(period.start_s, time.time()))
    shifts = schedule.shifts(period) if schedule.has_shifts else [NamedPeriod(None, d) for d in schedule.days(period)]
    shares, passed_s, planned_s = [], 0.0, 0.0
    for shift in shifts:
        parts = shift.period.without(schedule.breaks(shift.period))
        length_s, inside_s, due_s = (span.shared_s(parts) for span in (shift.period, period, past))
        if length_s:
            shares.append(Share(schedule.date_of(shift.period.start_s), inside_s / length_s, due_s / length_s))
        if schedule.has_shifts:
            passed_s, planned_s = passed_s + due_s, planned_s + inside_s
    return [_plan(row, row.machine, shares, passed_s, planned_s - passed_s) for row in rows if row.machine]


def _plan(figures: Figures, machine: Machine, shares: list[Share], passed_s: float, left_s: float) -> Plan:
    setups = list(machine.setups.all())
    ends = [setup.valid_from for setup in setups[1:]] + [date.max]
    target: dict[str, float | None] = dict.fromkeys(("cycles", "loads", "loose_m3", "tonnes"))
    due_m3 = None
    for setup, end in zip(setups, ends, strict=True):
        until = min(end, machine.retired_on or date.max)
        own = [share for share in shares if setup.valid_from <= share.day < until]
        if own:
            shifts = sum(share.whole for share in own)
            target |= {name: (target[name] or 0) + amount * shifts for name, amount in _per_shift(setup).items()}
        if own and setup.target_m3:
            due_m3 = (due_m3 or 0) + setup.target_m3 * sum(share.due for share in own)
    return Plan(figures, target, due_m3, passed_s, left_s)


def _per_shift(setup: Setup) -> dict[str, float]:
    cycles = (setup.target_m3 or 0) / setup.loose_m3
    amounts = {
        "cycles": cycles,
        "loads": setup.target_loads,
        "loose_m3": setup.target_m3,
        "tonnes": cycles * (setup.tonnes or 0),
    }
    return {name: amount for name, amount in amounts.items() if amount}


def overall(machines: Sequence[Plan]) -> Verdict:
    """The site is only as well off as its worst machine."""
    return next((verdict for verdict in Verdict if any(plan.verdict == verdict for plan in machines)), Verdict.NONE)


def behind(machines: Sequence[Plan]) -> list[Plan]:
    return sorted((plan for plan in machines if plan.verdict == Verdict.BEHIND), key=lambda plan: -plan.short_m3)


def one_more_truck_m3(figures: Figures) -> float | None:
    """At most the waiting time dug at the working pace; with the fleet known, at most one truck's share as well."""
    pace = ratio(figures.loose_m3 - figures.manual_m3, figures.working_s)
    if pace is None or not figures.truck_cycles:
        return None
    freed_m3 = pace * figures.idle_truck_s
    trucks = figures.machine and figures.machine.trucks
    return min(freed_m3, figures.truck_m3 / trucks) if trucks else freed_m3
