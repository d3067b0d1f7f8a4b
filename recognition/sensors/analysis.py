"""One sensor log from end to end, with no database."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from recognition.activities import Activity, work_from
from recognition.cycles.results import Work
from recognition.cycles.rules import Rules
from recognition.logs.faults import JOINT_OF, Fault, faults, without_faults
from recognition.logs.reader import Log
from recognition.reports import as_rows, clock, work_json
from recognition.sensors import decoder, fuel
from recognition.sensors.recognizer import Recognizer
from recognition.signals import Signals

MAX_LISTED_FAULTS = 5
STICK_ALONE = "The stick alone does not tell digging from levelling: to count cycles, log the bucket, boom or slew too."


@dataclass(frozen=True)
class LogAnalysis:
    """Times are seconds from the log's first sample."""

    duration_s: float
    work: Work | None  # None for a wearer's log
    activities: list[Activity]
    fuel_litres: float | None
    faults: list[Fault]
    warnings: list[str]

    def as_json(self) -> dict[str, Any]:
        return {
            "duration_s": round(self.duration_s, 2),
            "machines": [{"box": None, **work_json(self.work), "fuel_litres": self.fuel_litres}] if self.work else [],
            "activities": as_rows(self.activities, "activity", "start_s", "end_s"),
            "faults": [asdict(fault) for fault in self.faults],
            "warnings": self.warnings,
        }


def analyze_log(log: Log, rules: Rules, recognizer: Recognizer | None = None) -> LogAnalysis:
    """Cycles and states come from the joints where they are logged, and else from a machine's activities."""
    raw = log.signals.shifted(-log.signals.time[0])
    if found := faults(raw, log.units):
        raw = without_faults(raw, log.units)
    duration_s, names = float(raw.time[-1]), set(raw.channels)
    if recognizer:
        recognizer.check(raw)
    activities = recognizer(raw, 0, duration_s) if recognizer else []

    warnings = [*log.warnings, *_fault_warnings(found), *(recognizer.cautions(raw) if recognizer else [])]
    warnings += [STICK_ALONE] * ({JOINT_OF[name] for name in names & JOINT_OF.keys()} == {"stick"})
    litres = fuel.litres(raw, 0, duration_s) if "fuel_rate" in names else None
    work = _work(raw, rules, activities) if not recognizer or recognizer.kind == "machine" else None
    return LogAnalysis(duration_s, work, activities, litres and round(litres, 3), found, warnings)


def _work(raw: Signals, rules: Rules, activities: list[Activity]) -> Work:
    end = float(raw.time[-1])
    if decoder.has_arm(raw.channels):
        return decoder.decode(raw, 0, end, rules)
    work = work_from(activities, 0, end, rules.idle_s)
    return replace(work, states=decoder.with_engine(work.states, raw))


def _fault_warnings(found: list[Fault]) -> list[str]:
    lines = [f"{f.channel} is {f.kind} from {clock(f.start_s)} to {clock(f.end_s)}, and left out." for f in found]
    more = len(lines) - MAX_LISTED_FAULTS
    return lines[:MAX_LISTED_FAULTS] + [f"There are {more} more such faults."] * (more > 0)
