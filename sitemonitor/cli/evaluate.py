import json
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from recognition.cycles.rules import Rules
from recognition.evaluation.datasets import tasks
from recognition.evaluation.report import Report
from recognition.video.sightings import Eyes


def run(args: Namespace) -> None:
    eyes, rules, report = Eyes.load(args.model, dict(args.classes)), Rules(method=args.method), Report()
    for task in tqdm(
        [t for path in args.data for t in tasks(path, eyes, rules, args.held_out)], leave=False, disable=None
    ):
        task(report)
    result = report.as_json() | {"models": eyes.fingerprints}
    print(json.dumps(result) if args.json else "\n".join(_lines(result)))


def _lines(result: dict[str, Any]) -> Iterator[str]:
    yield from _table("", result["scores"])
    yield from _table("true \\ said", result["confusion"])
    yield from _table("", {name: {"median error": value} for name, value in result["median_errors"].items()})
    yield from _table("calibration", dict(enumerate(result["calibration"], 1)))


def _table(corner: str, rows: dict[Any, dict[str, Any]]) -> Iterator[str]:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    if columns:
        yield f"{corner:22}" + "".join(f"{column:>14}" for column in columns)
        for name, row in rows.items():
            yield f"{name!s:22}" + "".join(f"{'-' if row.get(c) is None else row[c]:>14}" for c in columns)
        yield ""
