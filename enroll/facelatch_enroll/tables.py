"""Tables of people, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from facelatch_enroll.errors import Unusable

MAX_BYTES = 20_000_000
SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 30
TOTALS = ("total", "totals", "subtotal", "grand total", "sum")
HEADINGS = {
    "name": ("name", "fullname"),
    "card": ("card", "cardnumber", "cardno", "cardid", "badge", "badgenumber"),
    "group": ("group", "groups"),
    "from": ("from", "validfrom", "start", "startdate"),
    "until": ("until", "validuntil", "to", "validto", "end", "enddate", "expires", "expiry", "expirydate"),
}
_COLUMN_OF = {heading: column for column, headings in HEADINGS.items() for heading in headings}


@dataclass(frozen=True)
class Row:
    """`cells` holds the known columns that are filled in. `flaw` says why the row cannot be trusted."""

    line: int
    cells: dict[str, str]
    flaw: str | None = None


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    ignored_headings: list[str]


def read_table(path: Path) -> Table:
    if path.stat().st_size > MAX_BYTES:
        raise Unusable(f"the table is over {MAX_BYTES // 10**6} MB; split it")
    try:
        return parse_table(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise Unusable('the table is not UTF-8 text; save it as "CSV UTF-8"') from None


def parse_table(text: str) -> Table:
    """The header is the first row with a `name` cell, under whichever separator gives it the most known ones."""
    headers = [
        (sum(_column(cell) is not None for cell in cells), len(cells), -line, separator, cells)
        for separator in SEPARATORS
        for line, cells in islice(_records(text, separator, strict=False), HEADER_WITHIN_ROWS)
        if "name" in map(_column, cells)
    ]
    if not headers:
        raise Unusable("the table has no `name` column; the others may be card, group, from and until")
    _, _, header_line, separator, header = max(headers, key=lambda found: found[:3])
    columns = [_column(cell) for cell in header]
    if twice := next((column for column in HEADINGS if columns.count(column) > 1), None):
        raise Unusable(f"the table has two columns for `{twice}`; remove one")
    rows = []
    for line, cells in _records(text, separator, strict=True):
        # A long export repeats its header on every page.
        if line > -header_line and cells != header:
            known = {column: cell for column, cell in zip(columns, cells, strict=False) if column and cell}
            rows.append(Row(line, known, _flaw(known.get("name", ""), cells[len(header) :], separator)))
    return Table(rows, [cell for cell, column in zip(header, columns, strict=True) if cell and not column])


def _flaw(name: str, surplus: list[str], separator: str) -> str | None:
    if any(surplus):
        return f"it has more cells than the header; put a value that holds {separator!r} in quotes"
    if not any(character.isalnum() for character in name):
        return "it has no name"
    # Its sum of card numbers would become a card that opens the door.
    return "it is a total, not a person" if name.casefold().rstrip(":") in TOTALS else None


def _column(heading: str) -> str | None:
    return _COLUMN_OF.get(re.sub(r"[\s_.\-]", "", heading.casefold()))


def _records(text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with its line number."""
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            if any(trimmed := [cell.strip() for cell in cells]):
                yield reader.line_num, trimmed
    except csv.Error as error:
        raise Unusable(
            f"line {reader.line_num} of the table cannot be read ({error}); check its quotes"
        ) from None
