"""CSV and Excel from rows of plain values. Text stays text: a spreadsheet never runs it."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import xlsxwriter

from sitemonitor.errors import Conflict

MAX_ROWS = 250_000
Table = tuple[Sequence[str], Iterable[Mapping[str, Any]]]


def check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise Conflict(f"That is {rows:,} rows, and an export holds {MAX_ROWS:,}. Choose a shorter period.")


def as_csv(table: Table) -> bytes:
    columns, rows = table
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_inert(row[column]) for column in columns] for row in rows)
    return text.getvalue().encode()


def _inert(value: Any) -> Any:
    looks_live = isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n"))
    return f"'{value}" if looks_live else value


def as_excel(sheets: Mapping[str, Table]) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, (columns, rows) in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, type(sheet).write_string)
            sheet.set_column(0, len(columns), 20)
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, columns, bold)
            for number, row in enumerate(rows, start=1):
                sheet.write_row(number, 0, [row[column] for column in columns])
    return file.getvalue()
