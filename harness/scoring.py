"""Validating and scoring a prediction file. Neither needs a model."""

from dataclasses import dataclass
from pathlib import Path

from harness import plugins
from harness.errors import HarnessError
from harness.files import StrPath
from harness.metrics import Scores, score_answers
from harness.predictions import read_predictions
from harness.task import TaskData


@dataclass(frozen=True)
class Validation:
    task: str
    split: str
    rows: int
    abstentions: int


@dataclass(frozen=True)
class Score:
    task: str
    scores: dict[str, Scores]
    """Fractions, by split and metric."""


def validate(file: StrPath, task: str, split: str | None = None) -> Validation:
    """Check a prediction file. Raises `HarnessError` with every kind of problem that it has."""
    split, answers = read_predictions(Path(file), TaskData(plugins.task(task)), split)
    return Validation(task, split, len(answers), sum(answer is None for answer in answers.values()))


def score(file: StrPath, task: str, split: str | None = None) -> Score:
    """Score a prediction file. Without `split`, its ids say which split it is for."""
    data = TaskData(plugins.task(task))
    split, answers = read_predictions(Path(file), data, split)
    if data[split].answers is None:
        raise HarnessError(
            f"{file} is a valid file for {task} {split}, but that split's labels are withheld, so it has no score. "
            f"Score predictions for {data.task.ranked}."
        )
    return Score(task, {split: score_answers(data.task.kind, data[split], answers)})


def score_folder(folder: Path, data: TaskData, splits: list[str]) -> dict[str, Scores]:
    """Check the folder's file for each split, and score those that have gold answers."""
    scores = {}
    for split in splits:
        _, answers = read_predictions(folder / data.task.file_name(split), data, split)
        if data[split].answers is not None:
            scores[split] = score_answers(data.task.kind, data[split], answers)
    return scores
