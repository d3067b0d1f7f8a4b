"""Excel sheets as tables."""

import io
import re
from collections.abc import Iterator
from functools import partial
from zipfile import ZipFile

import fastexcel
import polars as pl

from recognition.errors import BadInput
from recognition.logs import limits
from recognition.logs.table import HEAD_ROWS, Table, Wanted, comma_in, find_header, has_values, head_of

PIECE_BYTES = 1 << 22


def sheets(workbook: bytes) -> Iterator[Table]:
    """Each sheet that has a table, in order."""
    book = fastexcel.read_excel(workbook)
    limits.check(len(book.sheet_names), limits.MEMBERS, "sheets")
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.visible != "visible" or not sheet.width:
            continue
        frame = sheet.to_polars()
        rows = [[(cell or "").strip() for cell in row] for row in frame.head(HEAD_ROWS).rows()]
        if (found := find_header(rows)) and any(map(has_values, rows[found[1] :])):
            headers, first = found
            head = head_of(rows[first:], len(headers))
            yield Table(headers, head, partial(_blocks, frame.slice(first)), first + 1, comma_in(head), name)


def _blocks(frame: pl.DataFrame, wanted: Wanted) -> Iterator[pl.DataFrame]:
    yield frame.select(pl.nth(place).alias(str(place)) for place in wanted)


def checked(archive: ZipFile, head_only: bool) -> bytes:
    """The workbook, once its size is known to be safe; for a preview, with the first rows of each sheet only."""
    limits.check(sum(member.file_size for member in archive.infolist()), limits.WORKBOOK_BYTES, "bytes unpacked")
    copy = io.BytesIO()
    with ZipFile(copy, "w") as out:
        for member in archive.infolist():
            with archive.open(member) as file:
                xml = file.read(PIECE_BYTES)
                cut = xml.rfind(b"</row>") if head_only and member.file_size > PIECE_BYTES else -1
                xml = xml[:cut] + b"</row></sheetData></worksheet>" if cut > 0 else xml + file.read()
            _check_extent(xml)
            out.writestr(member.filename, xml)
    return copy.getvalue()


def _check_extent(xml: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away would take all memory."""
    rows = columns = 0
    for start in range(0, len(xml), PIECE_BYTES):
        piece = pl.Series([xml[start : start + PIECE_BYTES + 100].decode("ascii", "ignore")])
        cells = piece.str.extract_all(r"""\sr\s*=\s*["'][A-Za-z]*[0-9]+""")[0]
        letters = cells.str.extract(r"""["']([A-Za-z]*)""").str.to_uppercase().unique()
        columns = max([columns, *(_column_number(name[:9]) for name in letters)])
        rows = max(rows, int(cells.str.extract("([0-9]{1,12})").cast(pl.Int64).to_numpy().max(initial=0)))
    strings = re.search(rb"""uniqueCount=["'](\d{1,30})""", xml[:2000])
    if max(rows * columns, int(strings[1]) if strings else 0) > limits.SHEET_CELLS:
        raise BadInput(f"a sheet spans more than {limits.SHEET_CELLS:,} cells: clear stray cells, or save it as CSV")


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))
