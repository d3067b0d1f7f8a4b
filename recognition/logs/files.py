"""A file's tables, told by its content."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO, cast
from zipfile import BadZipFile, ZipFile

import polars as pl
from fastexcel import FastExcelError

from recognition.errors import BadInput
from recognition.logs import limits, phones, workbooks
from recognition.logs.kinds import GZIP, PARQUET, XLS, ZIP
from recognition.logs.table import HEAD_ROWS, Table, Wanted, distinct
from recognition.logs.text import text_table

_DAMAGE = (
    *(BadZipFile, zlib.error, LZMAError, EOFError, UnicodeError, csv.Error, NotImplementedError, OSError),
    *(FastExcelError, pl.exceptions.PolarsError),
)
PARQUET_ROWS = 500_000  # in a block


@contextmanager
def tables(path: Path, head_only: bool = False) -> Iterator[list[Table]]:
    """They can be read while this is open."""
    try:
        limits.check(path.stat().st_size, limits.BYTES, "bytes")
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise BadInput(f"cannot be opened: {error.strerror}") from None
    try:
        with ExitStack() as stack:
            if magic == PARQUET:
                yield [_parquet(path)]
            elif magic == XLS:
                limits.check(path.stat().st_size, limits.XLS_BYTES, "bytes")
                workbooks.check_old_format(path)
                yield list(workbooks.sheets(path.read_bytes()))
            elif magic in ZIP:
                yield _zipped(path, stack.enter_context(ZipFile(path)), head_only)
            else:
                opener = gzip.open if magic.startswith(GZIP) else open
                yield [text_table(lambda: cast(IO[bytes], opener(path, "rb")))]
    except BaseException as error:
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":  # each Rust library has its own
            raise
        cause = " ".join(str(error).split())[:80]
        raise BadInput(f"is damaged or cut short ({cause}): export or copy it again") from None


def _zipped(path: Path, archive: ZipFile, head_only: bool) -> list[Table]:
    members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    limits.check(len(members), limits.MEMBERS, "files")
    if any(member.flag_bits & 1 for member in members):
        raise BadInput("is locked with a password: zip it without one")
    if "xl/workbook.xml" in archive.namelist():
        limits.check(unpacked, limits.WORKBOOK_BYTES, "bytes unpacked")
        book = workbooks.first_rows(archive) if head_only else path.read_bytes()
        workbooks.check_extent(ZipFile(io.BytesIO(book)) if head_only else archive)
        return list(workbooks.sheets(book))
    limits.check(unpacked, limits.BYTES, "bytes unpacked")
    found, errors = [], []
    for member in members:
        name = PurePosixPath(member.filename)
        if name.suffix.lower() in (".csv", ".tsv", ".txt") and not name.name.startswith(".") and member.file_size:
            try:
                found.append(text_table(partial(archive.open, member), str(name.with_suffix(""))))
            except BadInput as error:
                errors.append(BadInput(f"{name.name!r} in the zip {error}"))
                if name.suffix.lower() == ".csv" and phones.is_sensor(name.stem):
                    raise errors[-1] from None
    if not found:
        raise errors[0] if errors else BadInput("is a zip with no CSV file in it")
    return found


def _parquet(path: Path) -> Table:
    rows = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
    schema = rows.collect_schema()
    limits.check(len(schema), limits.COLUMNS, "columns")
    count = rows.select(pl.len()).collect().item()
    limits.check(count, limits.ROWS, "rows")
    names = [name for name, kind in schema.items() if not kind.is_nested() and kind not in (pl.Binary, pl.Object)]

    def blocks(wanted: Wanted) -> Iterator[pl.DataFrame]:
        limits.check(count * len(wanted), limits.VALUES, "values")
        chosen = rows.select(_plain(schema, names[place]).alias(str(place)) for place in wanted)
        size = 0.0
        for start in range(0, count, PARQUET_ROWS):
            block = chosen.slice(start, PARQUET_ROWS).collect()
            limits.check(size := size + block.estimated_size(), limits.BYTES, "bytes unpacked")
            yield block

    head = rows.head(HEAD_ROWS).select(_plain(schema, name).cast(pl.String).str.slice(0, 200) for name in names)
    return Table(distinct(names), [[cell or "" for cell in row] for row in head.collect().rows()], blocks)


def _plain(schema: pl.Schema, name: str) -> pl.Expr:
    """A column as numbers, moments or text."""
    column, kind = pl.nth(schema.names().index(name)), schema[name]
    if kind == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if kind == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    return column if kind.is_numeric() or kind == pl.Datetime else column.cast(pl.String)
