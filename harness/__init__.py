"""An evaluation harness for idiom understanding. The names here are its public interface."""

from harness import data
from harness.adapter import Context, Training
from harness.board import Entry
from harness.board_page import leaderboard
from harness.catalogue import list_models, list_tasks
from harness.errors import HarnessError, UsageError
from harness.examples import IDIOMATIC, LITERAL, Example, Prediction, Split
from harness.options import option
from harness.plugins import hookimpl
from harness.reporting import report
from harness.runner import run
from harness.runs import Run
from harness.scoring import Score, Validation, score, validate
from harness.sources import DataFolder, Source
from harness.spans import find_spans
from harness.submissions import submit
from harness.task import Task

__all__ = [
    "IDIOMATIC",
    "LITERAL",
    "Context",
    "DataFolder",
    "Entry",
    "Example",
    "HarnessError",
    "Prediction",
    "Run",
    "Score",
    "Source",
    "Split",
    "Task",
    "Training",
    "UsageError",
    "Validation",
    "data",
    "find_spans",
    "hookimpl",
    "leaderboard",
    "list_models",
    "list_tasks",
    "option",
    "report",
    "run",
    "score",
    "submit",
    "validate",
]
