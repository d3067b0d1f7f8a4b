"""Which column of a table is which channel."""

import re
from collections.abc import Mapping

from recognition.errors import BadInput
from recognition.logs import times
from recognition.logs.cells import filled, numbers, shown
from recognition.logs.channels import KNOWN, candidates, describe, guess, parts, stated_unit, tidy, unit_of
from recognition.logs.table import Table

NOT_CHANNELS = ("time", "date", "activity")
_RESERVED = (*NOT_CHANNELS, *KNOWN, "file", "allow_pickle")  # the last two are arguments of np.savez


def guessed(table: Table) -> dict[str, str]:
    """By the headers. Where they do not settle the time, the first column of dates and times is it."""
    found = guess(table.headers)
    if "time" not in found:
        dated = (name for name in table.headers if name and any(map(times.is_dated, first_cells(table, name))))
        if header := next(dated, None) or next(iter(candidates(table.headers).get("time", ())), None):
            found = {channel: name for channel, name in found.items() if name != header} | {"time": header}
    if "time" not in found or not any(map(times.is_time_of_day, first_cells(table, found["time"]))):
        found.pop("date", None)
    return found


def first_cells(table: Table, header: str) -> list[str]:
    column = table.headers.index(header)
    return [row[column] for row in table.head[:20] if row[column]]


def mapped(table: Table, columns: Mapping[str, str]) -> dict[str, str]:
    """The guess, overridden by `columns`, where "" means that the log has no such channel."""
    chosen = {channel: _header(table, header) for channel, header in columns.items() if header}
    found = {
        channel: header
        for channel, header in guessed(table).items()
        if channel not in columns and header not in chosen.values()
    } | chosen
    for channel, rivals in candidates(table.headers).items():
        if channel in KNOWN and channel not in (*found, *columns) and len({*rivals} - {*chosen.values()}) > 1:
            raise BadInput(f"columns {shown(rivals[0])} and {shown(rivals[1])} may both be {channel}: say which is")
    if "time" in chosen and "date" not in columns:
        found.pop("date", None)
        if (date := guess(table.headers).get("date")) and any(
            map(times.is_time_of_day, first_cells(table, found["time"]))
        ):
            found["date"] = date
    return found


def _header(table: Table, typed: str) -> str:
    if typed in table.headers:
        return typed
    for spelled in (tidy, lambda header: parts(header)[0]):
        if len(like := [header for header in table.headers if header and spelled(header) == tidy(typed)]) == 1:
            return like[0]
    raise BadInput(f"has no column {shown(typed)}: {listed(table)}")


def listed(table: Table) -> str:
    names = [shown(header) for header in table.headers if header]
    return f"its columns are {', '.join(names[:20])}{', …' * (len(names) > 20)}"


def passed_over(table: Table, taken: Mapping[str, str]) -> list[str]:
    """Warnings of columns that have a channel's name but a unit that it cannot have."""
    return [
        f"column {shown(header)} is not read as {name}, whose units are {', '.join(KNOWN[name].factors)}"
        for header in table.headers
        if (name := parts(header)[0]) in KNOWN and name not in taken and header not in taken.values()
    ]


def other_channels(table: Table, taken: Mapping[str, str]) -> dict[str, str]:
    """The remaining columns that may hold numbers, under tidy names."""
    found: dict[str, str] = {}
    for header in table.headers:
        if (name := tidy(header)) and header not in taken.values() and not is_text(table, header):
            while name in _RESERVED or name in taken or name in found:
                name += "_2"
            found[name] = header
    return found


def is_text(table: Table, header: str) -> bool:
    cells = table.sample(header)
    cells = cells.filter(filled(cells) & (cells != header))
    return 2 * numbers(cells, bool(table.comma)).null_count() > len(cells)


def unit_for(channel: str, header: str, warnings: list[str]) -> str:
    """The header's unit. A joint calibrates itself, but litres or revolutions in a strange unit would be wrong."""
    unit, stated = unit_of(header, channel), stated_unit(header)
    if unit or not stated or not describe(channel):
        return unit
    if not re.fullmatch(r"engine_rpm|fuel_rate|.+_[alg][xyz]", channel):
        warnings.append(
            f"column {shown(header)} is in no unit that {channel} takes, so its values are kept as they are"
        )
        return ""
    return stated
