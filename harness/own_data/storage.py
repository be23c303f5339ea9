"""Finding a user's splits and reading their rows. Text tables go through the same reader as prediction files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import HarnessError, some
from harness.own_data.settings import COLUMNS, SUFFIXES, Settings
from harness.progress import say
from harness.tables import read_rows

UNSPLIT = "all"
REQUIRED = ("sentence", "expression")
_NOT_DATA = r"(^|/)\.|^(runs|submissions|leaderboard|export|report)/"
_SPLIT_NAMES = {
    "train": {"train", "training"},
    "dev": {"dev", "development", "val", "valid", "validation"},
    "test": {"test", "testing"},
}


@dataclass(frozen=True)
class Row:
    place: str
    """For a message."""
    values: dict[str, Any]
    """Under our names for the columns. `None` where there is none."""


def read_splits(settings: Settings) -> dict[str, list[Row]]:
    """By the names of the files or the Hub's splits, or else by a `split` column, or else all together."""
    parts = _read_parts(settings)
    by_column = defaultdict(list)
    for row in (row for rows in parts.values() for row in rows):
        by_column[str(row.values["split"] or "").strip()].append(row)
    if len(parts) > 1 or not any(by_column) or (len(by_column) == 1 and UNSPLIT not in parts):
        return parts
    if "" in by_column:
        raise HarnessError(f"{by_column[''][0].place}: the split is empty. Write train, dev or test.")
    assigned = _assign(sorted(by_column), settings)
    return {split: [row for name in names for row in by_column[name]] for split, names in assigned.items()}


def _read_parts(settings: Settings) -> dict[str, list[Row]]:
    data = settings.data
    if isinstance(data, str):
        with _through_datasets(data) as datasets:
            repository, _, revision = data.partition("@")
            tables = datasets.load_dataset(repository, settings.config, revision=revision or None)
        return {
            split: [row for name in names for row in _dataset_rows(tables[name], f"{data} {name}", settings)]
            for split, names in _assign([str(name) for name in tables], settings).items()
        }
    if data.is_file():
        return {UNSPLIT: read_file(data, settings)}
    lexicon = settings.lexicon and settings.lexicon.resolve()
    files = [file for file in data.rglob("*") if file.suffix.lower() in SUFFIXES and file.resolve() != lexicon]
    names = sorted(name for file in files if not re.search(_NOT_DATA, name := file.relative_to(data).as_posix()))
    if not names:
        raise HarnessError(f"{data} has no {', '.join(SUFFIXES)} file. Check the path.")
    return {
        split: [row for name in own for row in read_file(data / name, settings)]
        for split, own in _assign(names, settings).items()
    }


def _assign(names: list[str], settings: Settings) -> dict[str, list[str]]:
    """Which files, or which of a Hub data set's splits, make up each of ours."""
    if absent := [name for name in settings.splits.values() if name not in names]:
        raise HarnessError(f"{settings.data} has no {absent[0]}. Under [splits], choose from: {some(names)}.")
    if len(set(settings.splits.values())) < len(settings.splits):
        raise HarnessError("Under [splits], two splits name the same rows. Give each its own.")
    if settings.splits:
        return {split: [name] for split, name in settings.splits.items()}
    found = defaultdict(list)
    for name in names:
        words = set(re.findall(r"[a-z]+", name.lower()))
        fitting = [split for split, own in _SPLIT_NAMES.items() if own & words]
        if len(fitting) > 1:
            raise HarnessError(
                f"{name} could be {' or '.join(fitting)}. Rename it, or say under [splits] in task.toml."
            )
        found[fitting[0] if fitting else UNSPLIT].append(name)
    if len(found) > 1 and UNSPLIT in found:
        say(f"Note: not read, since the name is not train, dev or test: {some(found.pop(UNSPLIT))}")
    for own in found.values():
        if len({Path(name).suffix.lower() for name in own}) > 1:
            raise HarnessError(f"{some(own)} may be copies. Remove one, or choose under [splits] in task.toml.")
    return dict(found)


def read_file(path: Path, settings: Settings) -> list[Row]:
    if path.suffix.lower() == ".parquet":
        with _through_datasets(path) as datasets:
            from pyarrow.parquet import read_table

            return _dataset_rows(datasets.Dataset(read_table(path)), str(path), settings)
    required = [settings.column(name) for name in COLUMNS if name in REQUIRED or settings.columns.get(name)]
    optional = [column for name in COLUMNS if (column := settings.column(name)) and column not in required]

    def read(verbatim: bool) -> list[Row]:
        found = read_rows(path, required, optional, verbatim)
        return [
            Row(f"{path}, line {n}", {name: row.get(settings.column(name)) for name in COLUMNS}) for n, row in found
        ]

    try:
        rows = read(verbatim=False)
    except HarnessError as error:
        mapping = " Or map yours under [columns] in a task.toml." * ("header row" in str(error))
        raise HarnessError(f"{error}{mapping}") from None
    # Offsets count a sentence's leading spaces.
    return read(verbatim=True) if any(row.values["start"] or row.values["spans"] for row in rows) else rows


def _dataset_rows(dataset: Any, place: str, settings: Settings) -> list[Row]:
    theirs = {column.strip().lower(): column for column in dataset.column_names}
    for name in COLUMNS:
        if (name in REQUIRED or settings.columns.get(name)) and settings.column(name) not in theirs:
            raise HarnessError(
                f"{place} has no {settings.column(name)} column, only {some(theirs, 12)}. "
                "Map yours under [columns] in a task.toml."
            )
    used = {name: theirs[settings.column(name)] for name in COLUMNS if settings.column(name) in theirs}
    table = dataset.select_columns(list(set(used.values()))).to_dict()
    columns = {name: table[used[name]] if name in used else [None] * len(dataset) for name in COLUMNS}
    if classes := getattr(dataset.features.get(used.get("label")), "names", None):
        by_number = settings.labels.keys() <= set(map(str, range(len(classes))))
        names: dict[object, object] = dict(enumerate(range(len(classes)) if by_number else classes))
        columns["label"] = [names.get(number) for number in columns["label"]]  # -1 is a withheld label.
    rows = zip(*columns.values(), strict=True)
    return [Row(f"{place}, row {n}", dict(zip(COLUMNS, row, strict=True))) for n, row in enumerate(rows, 1)]


@contextmanager
def _through_datasets(source: object) -> Iterator[Any]:
    import datasets

    try:
        yield datasets
    except HarnessError:
        raise
    except Exception as error:  # It raises its own errors, Arrow's and those of its HTTP library.
        reason = " ".join(str(error).split())[:300]
        remedy = "Check the file." if isinstance(source, Path) else "Check the path, or the Hub name and the network."
        raise HarnessError(f"Could not read {source} ({type(error).__name__}: {reason}). {remedy}") from error
