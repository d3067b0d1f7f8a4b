"""Numbers and activity names, as loggers and spreadsheets write them."""

import polars as pl

from recognition.errors import BadInput

NOTHING = ["", "-", "--", "na", "n/a", "nan", "null", "none"]
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,500 is one and a half, or fifteen hundred
_DECIMAL = r"^[+-]?(\d*|\d{{1,3}}([{}\s]\d{{3}})+)[{}]\d+([eE][+-]?\d+)?$"
_GROUPED = r"^[+-]?[1-9]\d{{0,2}}([{}]\d{{3}})+([{}]\d+)?$"


def shown(cell: object) -> str:
    """A cell, short and on one line, for a message."""
    return repr(str(cell)[:40])


def decimal_comma(cells: pl.Series) -> bool | None:
    """Whether decimals follow a comma, or None where no cell tells."""
    clear = cells.filter(~cells.str.contains(_EITHER))
    commas, points = (int(clear.str.contains(_DECIMAL.format(*marks)).sum()) for marks in (".,", ",."))
    return commas > points if commas or points else None


def numbers(cells: pl.Series, comma: bool | None = False) -> pl.Series:
    """Float64, and null where a cell is no number. `comma` is what the rest of the file says of the decimal mark."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64, strict=False)
    plain = cells.cast(pl.Float64, strict=False)
    if not comma and plain.null_count() == cells.null_count():
        return plain
    if (own := decimal_comma(cells.head(5000).str.strip_chars())) is not None:
        comma = own
    odd = (cells.is_not_null() if comma else cells.is_not_null() & plain.is_null()).arg_true()
    return plain.scatter(odd, _spelled(cells.gather(odd), comma))


def _spelled(cells: pl.Series, comma: bool | None) -> pl.Series:
    text = cells.str.normalize("NFKC").str.strip_chars(' \t\r\0"').str.replace("−", "-", literal=True)
    text = text.str.replace(r"^(?:\(([\d., ]+)\)|([\d., ]+)-)$", "-$1$2")
    either = text.str.contains(_EITHER)
    if comma is None and len(unclear := text.filter(either & text.str.contains(",", literal=True))):
        raise BadInput(
            f"{shown(unclear[0])} in column {shown(cells.name)} may have a decimal or a thousands comma: "
            "save numbers without thousands separators, and with a decimal point"
        )
    for mark, decimal, settled in ((",", ".", not comma), (".", ",", bool(comma)), (" '’", ".,", True)):
        grouped = text.str.contains(_GROUPED.format(mark, decimal)) & (~either | settled)
        if grouped.any():
            text = text.str.replace_all(f"[{mark}]", "").zip_with(grouped, text)
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def filled(cells: pl.Series) -> pl.Series:
    """Which cells say something."""
    return ~cells.cast(pl.String).str.strip_chars(" \t\r\0\x1a").str.to_lowercase().fill_null("").is_in(NOTHING)


def activity_names(cells: pl.Series) -> pl.Series:
    """One spelling of each: lower case, single spaces, 3 for 3.0. Null where there is none."""
    text = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\x1b\[[\d;]*m", "")
    text = text.str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars(' "').str.replace(r"^(\d+)\.0+$", "$1")
    text = text.str.strip_chars_end(".").str.slice(0, 100)
    return text.replace([word for word in NOTHING if word != "none"], None)
