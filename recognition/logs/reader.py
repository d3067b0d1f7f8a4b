"""The one reader of sensor logs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Any

import numpy as np

from recognition.activities import Activity, spans
from recognition.errors import BadInput
from recognition.logs.channels import describe, guess, standard, tidy, unit_of
from recognition.signals import Signals


@dataclass(frozen=True)
class Log:
    signals: Signals
    dated: bool  # True: time is UTC epoch seconds. False: elapsed seconds, as in the file
    units: dict[str, str] = field(default_factory=dict)
    labels: list[Activity] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    headers: list[str]
    rows: list[list[str]]
    guessed: dict[str, str]  # channel → header
    units: dict[str, str]  # channel → the unit that its header states


def is_log(path: Path) -> bool:
    with open(path, "rb") as file:
        head = file.read(4096)
    return head.startswith((b"\x1f\x8b", b"PK", b"PAR1")) or (b"\0" not in head and b"\n" in head)


def preview(path: Path) -> Preview:
    import polars as pl

    frame = pl.read_csv(path, n_rows=10, infer_schema=False)
    guessed = guess(frame.columns)
    units = {channel: unit_of(header, channel) for channel, header in guessed.items()}
    return Preview(frame.columns, [[cell or "" for cell in row] for row in frame.rows()], guessed, units)


def read_log(
    path: Path,
    columns: Mapping[str, str] = {},
    units: Mapping[str, str] = {},
    zone: tzinfo = UTC,
    day_first: bool | None = None,
    others: bool = True,
) -> Log:
    import polars as pl

    frame = pl.read_csv(path, infer_schema=False, truncate_ragged_lines=True)
    if missing := set(columns.values()) - set(frame.columns):
        raise BadInput(f"no column is called {missing.pop()!r}")
    mapped = {**guess(frame.columns), **columns}
    stated = {channel: unit_of(header, channel) for channel, header in mapped.items()}
    if others:
        mapped = {tidy(name): name for name in frame.columns if name not in mapped.values() and tidy(name)} | mapped
    return from_columns({channel: frame[header] for channel, header in mapped.items()}, stated | dict(units), zone)


def from_columns(batch: Mapping[str, Sequence[Any] | Any], units: Mapping[str, str] = {}, zone: tzinfo = UTC) -> Log:
    import polars as pl

    if "time" not in batch or len({len(values) for values in batch.values()}) > 1:
        raise BadInput("needs a time column, and columns of one length")
    given = {name: pl.Series(values, strict=False) for name, values in batch.items()}
    stamps, activity = given.pop("time"), given.pop("activity", None)
    time = stamps.cast(pl.Float64, strict=False).to_numpy()
    if np.isnan(time).all():
        time = stamps.str.to_datetime(time_zone="UTC").dt.epoch("us").to_numpy() / 1e6
    time, order = np.unique(time, return_index=True)
    channels = {
        name: standard(values.cast(pl.Float32, strict=False).to_numpy()[order], name, units.get(name, ""))
        for name, values in given.items()
    }
    labels = []
    if activity is not None:
        names, which = np.unique(activity.to_numpy()[order], return_inverse=True)
        labels = spans(np.append(time, 2 * time[-1] - time[-2]), which, list(names))
    stated = {name: known.unit if (known := describe(name)) and units.get(name) else "" for name in channels}
    return Log(Signals(time, channels), bool(time[0] > 1e8), stated, labels)
