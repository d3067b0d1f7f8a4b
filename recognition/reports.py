"""Results as the command line gives them."""

from collections.abc import Iterable
from typing import Any

from recognition.cycles.loads import group_loads
from recognition.cycles.results import Work


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def as_rows(items: Iterable[Any], *names: str) -> list[dict[str, Any]]:
    rows = [{name: getattr(item, name) for name in names} for item in items]
    return [
        {name: round(value, 2) if isinstance(value, float) else value for name, value in row.items()} for row in rows
    ]


def work_json(work: Work) -> dict[str, Any]:
    return {
        "cycles": as_rows(work.cycles, "start_s", "dump_s", "end_s", "confidence"),
        "abnormal": as_rows(work.abnormal, "start_s", "end_s"),
        "states": as_rows(work.states, "state", "start_s", "end_s"),
        "loads": as_rows(group_loads(work.cycles), "start_s", "end_s", "passes"),
    }
