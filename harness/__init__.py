"""An evaluation harness for idiom understanding. The names here are its public interface."""

from harness import data
from harness.adapter import Context, Training
from harness.board import leaderboard
from harness.board.entries import Entry
from harness.catalogue import list_models, list_tasks
from harness.comparison import Comparison, compare
from harness.errors import HarnessError, UsageError
from harness.examples import IDIOMATIC, LITERAL, Example, Prediction, Split
from harness.official import export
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
    "Comparison",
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
    "compare",
    "data",
    "export",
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
