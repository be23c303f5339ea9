"""Reading CSV and JSON Lines as people save them, bare or in a zip."""

import csv
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from harness.errors import HarnessError, some
from harness.files import MAX_TEXT_BYTES, decode, read_text

Row = tuple[int, tuple[Any, ...]]
"""A line number, and the line's values in the columns asked for."""

MAX_LINES = 1_000_000
MAX_TITLE_LINES = 20
MAX_ZIP_BYTES = 2 * 2**20
MAX_ZIP_MEMBERS = 100


def read_columns(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), member: str = "", verbatim: bool = False
) -> Iterator[Row]:
    """The rows of a file, whose content says whether it is JSON Lines or a table. Column names are in lower case.

    A required value that a row lacks is `""`, and so is an empty cell. An optional column that is not there gives
    `None`. Of several tables in a zip, the one named `member` is read. `verbatim` keeps the spaces around a cell.
    """
    text = _unzip(path, member) if path.suffix.lower() == ".zip" and path.is_file() else read_text(path)
    if not text.strip():
        raise HarnessError(f"{path} is empty.")
    if text.count("\n") > MAX_LINES:
        raise HarnessError(f"{path} is over the limit of {MAX_LINES:,} lines. Check that it is the right file.")
    if text.lstrip()[0] in "{[":
        return _json_rows(path, io.StringIO(text), required, optional)
    return _table_rows(path, io.StringIO(text), required, optional, verbatim)


def _unzip(path: Path, member: str) -> str:
    alone = "Give the prediction file itself."
    if path.stat().st_size > MAX_ZIP_BYTES:
        raise HarnessError(f"{path} is over the limit of {MAX_ZIP_BYTES >> 20} MB for a zip. {alone}")
    try:
        with zipfile.ZipFile(path) as archive:
            if len(archive.infolist()) > MAX_ZIP_MEMBERS:
                raise HarnessError(f"{path} is over the limit of {MAX_ZIP_MEMBERS} files in a zip. {alone}")
            names = {name: PurePosixPath(name.lower()) for name in archive.namelist()}
            tables = [n for n, p in names.items() if p.suffix in (".csv", ".tsv", ".jsonl") and p.name[0] != "."]
            chosen = [name for name in tables if names[name].name == member] or tables
            if len(chosen) != 1:
                found = f"several: {some(chosen)}" if chosen else "none (a zip inside it is not opened)"
                raise HarnessError(f"{path} must hold one .csv, .tsv or .jsonl file, and holds {found}. {alone}")
            if (size := archive.getinfo(chosen[0]).file_size) > MAX_TEXT_BYTES:
                raise HarnessError(f"{chosen[0]} in {path} is over the limit of {MAX_TEXT_BYTES >> 20} MB unpacked.")
            if archive.getinfo(chosen[0]).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise HarnessError(f"{path} is not compressed with Deflate, so its size cannot be bounded. {alone}")
            with archive.open(chosen[0]) as file:
                return decode(file.read(size), path)  # No more than it declares, whatever it holds.
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise HarnessError(f"{path} is a damaged or locked zip ({error}). {alone}") from None


def _json_rows(path: Path, lines: io.StringIO, required: Sequence[str], optional: Sequence[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise HarnessError(f"{path}, line {number}: not a JSON object. JSON Lines has one whole object a line.")
        row = {key.strip().lower(): value for key, value in row.items()}
        yield number, (*[row.get(column, "") for column in required], *map(row.get, optional))


def _table_rows(
    path: Path, lines: io.StringIO, required: Sequence[str], optional: Sequence[str], verbatim: bool
) -> Iterator[Row]:
    clean = str if verbatim else str.strip
    try:
        above, delimiter, header = _find_header(path, lines, required)
        places = [header.index(column) if column in header else None for column in [*required, *optional]]
        width, key = len(header), header.index(required[0])
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=not verbatim)
        for cells in reader:
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise HarnessError(
                        f"{path}, line {above + reader.line_num}: more cells than the header has. "
                        f"Put a value that contains {delimiter!r} in double quotes."
                    )
                cells += [""] * width
            # Files that were joined repeat their header.
            first = cells[key].strip().lower()
            if (first or "".join(cells).strip()) and (first != required[0] or _names(cells) != header):
                yield above + reader.line_num, tuple([None if i is None else clean(cells[i]) for i in places])
    except csv.Error as error:
        raise HarnessError(f"{path} is not valid CSV: {error}. Look for a quote that is never closed.") from None


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _find_header(path: Path, lines: io.StringIO, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, delimiter and names. Reads up to and including it."""
    closest: list[str] = list(columns)
    for number, line in zip(range(1, MAX_TITLE_LINES + 1), lines, strict=False):
        for delimiter in ",;\t":
            header = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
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


def read_rows(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), verbatim: bool = False
) -> Iterator[tuple[int, dict[str, Any]]]:
    """As `read_columns`, with each row's values under their names."""
    names = [*required, *optional]
    found = read_columns(path, required, optional, verbatim=verbatim)
    return ((line, dict(zip(names, values, strict=True))) for line, values in found)
