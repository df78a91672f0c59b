"""CSV for spreadsheets, in which no text can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from auditor.report.blocks import one_line

# Where the list separator is a semicolon, a spreadsheet starts a cell after one too.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[=+@-])')


def sheet(headings: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> str:
    """With a byte order mark, without which Excel misreads UTF-8."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(headings)
    for row in rows:
        table.writerow([_FORMULA.sub(r"\1'", one_line(cell)) if isinstance(cell, str) else cell for cell in row])
    return f"\ufeff{text.getvalue()}"
