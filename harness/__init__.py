"""An evaluation harness for idiom understanding. The names here are its public interface."""

from harness import data
from harness.adapter import Context, Training
from harness.adapters.baselines import Rule
from harness.board import leaderboard
from harness.board.entries import Entry
from harness.catalogue import list_models, list_tasks
from harness.comparison import Comparison, compare
from harness.contract import check_model
from harness.errors import HarnessError, UsageError
from harness.examples import IDIOMATIC, LITERAL, Example, Prediction, Split
from harness.hugging_face import load_dataset, load_metric
from harness.official import export
from harness.options import option
from harness.plugins import hookimpl
from harness.reporting import report
from harness.runner import SweepError, run
from harness.runs import Run
from harness.scoring import Score, Validation, score, validate
from harness.sources import DataFolder, Source
from harness.spans import find_spans
from harness.submissions import submit
from harness.task import Task
from harness.trained import export_model, predict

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
    "Rule",
    "Run",
    "Score",
    "Source",
    "Split",
    "SweepError",
    "Task",
    "Training",
    "UsageError",
    "Validation",
    "check_model",
    "compare",
    "data",
    "export",
    "export_model",
    "find_spans",
    "hookimpl",
    "leaderboard",
    "list_models",
    "list_tasks",
    "load_dataset",
    "load_metric",
    "option",
    "predict",
    "report",
    "run",
    "score",
    "submit",
    "validate",
]
