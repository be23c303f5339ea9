"""Reading CSV and JSON Lines as people save them."""

import csv
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.files import read_text

Row = tuple[int, dict[str, Any]]
"""A line number, and the line's values under lower-case column names."""

MAX_TITLE_LINES = 20


def read_rows(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """The rows of a file that has at least these columns. Its content says whether it is JSON Lines or a table."""
    text = read_text(path)
    if not text.strip():
        raise HarnessError(f"{path} is empty.")
    lines = text.split("\n")
    return _json_rows(path, lines) if text.lstrip()[0] in "{[" else _table_rows(path, lines, columns)


def _json_rows(path: Path, lines: list[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise HarnessError(f"{path}, line {number}: not a JSON object. JSON Lines has one whole object a line.")
        yield number, {key.strip().lower(): value for key, value in row.items()}


def _table_rows(path: Path, lines: list[str], columns: Sequence[str]) -> Iterator[Row]:
    try:
        above, delimiter, header = _find_header(path, lines, columns)
        reader = csv.reader((line + "\n" for line in lines[above:]), delimiter=delimiter, skipinitialspace=True)
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if not any(cells) or [cell.lower() for cell in cells] == header:
                continue
            if any(cells[len(header) :]):
                raise HarnessError(
                    f"{path}, line {above + reader.line_num}: more cells than the header has. "
                    f"Put a value that contains {delimiter!r} in double quotes."
                )
            yield above + reader.line_num, dict(zip(header, cells + [""] * len(header), strict=False))
    except csv.Error as error:
        raise HarnessError(f"{path} is not valid CSV: {error}. Look for a quote that is never closed.") from None


def _find_header(path: Path, lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    closest: list[str] = list(columns)
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            absent = [column for column in columns if column not in header]
            if not absent:
                if twice := [column for column in columns if header.count(column) > 1]:
                    raise HarnessError(f"{path}, line {number}: two columns are named {twice[0]}. Keep one.")
                return number, delimiter, header
            closest = min(closest, absent, key=len)
    raise HarnessError(
        f"{path} has no {closest[0]} column. It needs a header row with the columns {' and '.join(columns)}, "
        "separated by commas, semicolons or tabs."
    )
