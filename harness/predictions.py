"""Prediction files: writing them, and reading them back joined to a split by id."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.errors import HarnessError, some
from harness.examples import LABELS, Answer, Split
from harness.files import json_lines
from harness.tables import Row, read_rows
from harness.task import Task, TaskData

ABSTAIN = "abstain"


class _Mistake(Exception):
    """What is wrong with a row, and the remedy. Rows with the same mistake are reported together."""


def _answer_key(task: Task) -> str:
    return "ranking" if task.kind == "rank" else task.layout.label.lower() if task.layout else "label"


def _id_key(task: Task) -> str:
    return task.layout.id.lower() if task.layout else "id"


def format_predictions(task: Task, split: Split, answers: Mapping[str, Answer]) -> str:
    """The text of a prediction file. An example that `answers` lacks is left empty, as in a template."""
    if (layout := task.layout) is None:
        return json_lines({"id": e.id, _answer_key(task): answers.get(e.id, "")} for e in split.examples)
    codes: dict[Any, str] = {**layout.codes, None: ABSTAIN, "": ""}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([layout.id, layout.language, layout.setting, layout.label])
    writer.writerows(
        [e.id, e.language, layout.settings[task.name], codes[answers.get(e.id, "")]] for e in split.examples
    )
    return text.getvalue()


def read_predictions(path: Path, data: TaskData, split: str | None = None) -> tuple[str, dict[str, Answer]]:
    """The split's name and exactly one answer for each of its ids. Without `split`, the ids say which it is."""
    task = data.task
    if split is not None:
        task.check_split(split)
    rows = _own_setting(path, task, list(read_rows(path, [_id_key(task), _answer_key(task)])))
    ids = [_plain(row.get(_id_key(task), "")) for _, row in rows]
    split = _which_split(path, data, set(ids), split)
    expected = {example.id: example for example in data[split].examples}

    answers: dict[str, Answer] = {}
    mistakes: dict[str, list[str]] = defaultdict(list)
    for (line, row), id_ in zip(rows, ids, strict=True):
        try:
            if id_ not in expected:
                raise _Mistake("an id that the split does not have. Remove or correct it" if id_ else "no id. Add it")
            value = row.get(_answer_key(task), "")
            answer = _ranking(value, data[split]) if task.kind == "rank" else _label(value, task)
            if answers.setdefault(id_, answer) != answer:
                raise _Mistake("an id that an earlier row answers differently. Keep one row for each id")
        except _Mistake as mistake:
            mistakes[str(mistake)].append(str(line))

    problems = [
        f"{'Every row has' if len(lines) == len(rows) else f'{len(lines):,} of the rows have'} {mistake} "
        f"(line {some(lines)})."
        for mistake, lines in mistakes.items()
    ]
    given = set(ids)
    if missing := [id_ for id_ in expected if id_ not in given]:
        problems.append(
            f"{len(missing):,} of the {len(expected):,} ids are missing: {some(missing)}. "
            "Add a row for each; a row may abstain."
        )
    if problems:
        raise HarnessError("\n- ".join([f"{path} is not a valid prediction file for {task.name} {split}:", *problems]))
    return split, answers


def _plain(value: object) -> str:
    """A cell as text. Spreadsheets and pandas write 1 as 1.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", "" if value is None else str(value).strip())


def _own_setting(path: Path, task: Task, rows: list[Row]) -> list[Row]:
    """Without the rows that the file marks for a sister task."""
    if task.layout is None:
        return rows
    layout = task.layout
    owners = {setting.lower(): name for name, setting in layout.settings.items()}
    by_task: dict[str, list[Row]] = defaultdict(list)
    for line, row in rows:
        setting = _plain(row.get(layout.setting.lower(), layout.settings[task.name])).lower()
        if setting not in owners:
            raise HarnessError(
                f"{path}, line {line}: the {layout.setting} is {setting[:40]!r}. Write {' or '.join(owners)}."
            )
        by_task[owners[setting]].append((line, row))
    if rows and task.name not in by_task:
        other = next(iter(by_task))
        raise HarnessError(
            f"{path} is not for {task.name}: every row's {layout.setting} is {layout.settings[other]}. "
            f"Use --task {other}, or change that column to {layout.settings[task.name]} if it is wrong."
        )
    return by_task[task.name]


def _which_split(path: Path, data: TaskData, ids: set[str], given: str | None) -> str:
    def overlap(name: str) -> float:
        own = {example.id for example in data[name].examples}
        return len(ids & own) / len(ids | own)

    task = data.task
    if given is not None and overlap(given) > 0.5:
        return given
    overlaps = {name: overlap(name) for name in task.splits}
    best = [name for name, share in overlaps.items() if share == max(overlaps.values())]
    if given is not None:
        if overlaps[best[0]] == 1:
            raise HarnessError(f"{path} has the ids of the {best[0]} split, not of {given}. Use --split {best[0]}.")
        return given
    if overlaps[best[0]] == 0:
        raise HarnessError(
            f"{path} has no id of {task.name}. Check --task; `harness data export` writes a template with the ids."
        )
    if len(best) > 1 and path.stem not in best:
        raise HarnessError(f"The ids in {path} fit {' and '.join(best)} alike. Say which with --split.")
    return path.stem if path.stem in best else best[0]


def _label(value: object, task: Task) -> Answer:
    text = _plain(value).lower()
    if value is None or text == ABSTAIN:
        return None
    if text in LABELS:
        return text
    codes = task.layout.codes if task.layout else {}
    for label, code in codes.items():
        if text == code.lower():
            return label
    forms = ", ".join(f"{codes[label]} for {label}" if codes else label for label in LABELS)
    remedy = f"Write {forms}, or {ABSTAIN}"
    if not text:
        raise _Mistake(f"an empty label. {remedy}")
    if re.fullmatch(r"\d?[.,]\d+(e-\d+)?", text):
        raise _Mistake(f"a probability for a label. {remedy}")
    raise _Mistake(f"an unknown label. {remedy}")


def _ranking(value: object, split: Split) -> Answer:
    if value is None:
        return None
    if not value or not isinstance(value, list) or not all(isinstance(id_, str) for id_ in value):
        raise _Mistake("no ranking. In JSON Lines, give a list of candidate ids, best first, or null to abstain")
    if not split.candidates.keys() >= set(value):
        raise _Mistake("an unknown candidate. Use the ids that `harness data export` lists")
    if len(set(value)) < len(value):
        raise _Mistake("a repeated candidate. Rank each once")
    return tuple(value)
