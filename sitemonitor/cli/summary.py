"""Prints an analysis, as JSON or for reading."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from typing import Any

from recognition.reports import clock


def show(args: Namespace, result: dict[str, Any]) -> None:
    if args.json:
        for warning in result["warnings"]:
            print(f"{args.file}: {warning}", file=sys.stderr)
        return print(json.dumps(result))
    print(f"{args.file.name}, {clock(result['duration_s'])} long", *result["warnings"], sep="\n")
    sections = {_title(n, machine["box"]): dict(_figures(machine)) for n, machine in enumerate(result["machines"], 1)}
    if result["activities"]:
        sections["Activities"] = {
            name: clock(total) for name, total in _totals(result["activities"], "activity").most_common()
        }
    for title, figures in sections.items():
        width = max(9, *map(len, figures))
        print("", title, *(f"  {name:<{width}} {value}" for name, value in figures.items()), sep="\n")


def _title(number: int, box: list[float] | None) -> str:
    if box is None:
        return "Excavator"
    return f"Excavator {number}, {(box[0] + box[2]) / 2:.0%} from the left and {(box[1] + box[3]) / 2:.0%} from the top"


def _totals(rows: list[dict[str, Any]], key: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for row in rows:
        totals[row[key]] += row["end_s"] - row["start_s"]
    return totals


def _figures(machine: dict[str, Any]) -> Iterator[tuple[str, object]]:
    loads, states = machine["loads"], _totals(machine["states"], "state")
    yield "cycles", len(machine["cycles"])
    yield "abnormal", len(machine["abnormal"])
    if machine["box"]:  # a sensor sees no trucks
        yield "loads", f"{len(loads)}, with {sum(load['passes'] for load in loads)} passes" if loads else 0
    for state in ("working", "idle", "off", "unseen"):
        if state != "off" or states[state]:
            yield state, clock(states[state])
    if machine.get("fuel_litres") is not None:
        yield "fuel", f"{machine['fuel_litres']:.1f} L"
