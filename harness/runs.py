"""A run's folder and its record."""

import os
import platform
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.examples import Answer
from harness.metrics import Scores
from harness.options import as_text
from harness.predictions import read_predictions
from harness.schema import read_checked
from harness.task import TaskData

RECORD = "run.json"
WEIGHTS = "weights"
Record = dict[str, Any]
"""Follows `schemas/run.json`."""


@dataclass(frozen=True)
class Run:
    task: str
    model: str
    options: Mapping[str, Any]
    settings: Mapping[str, Any]
    """The options that are not at their defaults."""
    seed: int
    path: Path
    scores: dict[str, Scores]
    """Fractions, by split and metric."""


def read_record(folder: Path) -> Record:
    if not (folder / RECORD).is_file():
        raise HarnessError(f"{folder} is not a run: it has no {RECORD}. Give the path that `harness run` printed.")
    return read_checked(folder / RECORD, "run")


def require_full(folder: Path, record: Record) -> None:
    if record["limit"] is not None:
        raise HarnessError(f"{folder} was run with --limit, so it cannot be ranked. Run it again without.")


def read_answers(folder: Path, record: Record, data: TaskData, split: str) -> dict[str, Answer]:
    if (record["task_version"], record["splits"][split]["content"]) != (
        data.task.version,
        data[split].content_digest,
    ):
        raise HarnessError(f"The task's data is not what {folder} was run on. Run it again.")
    return read_predictions(folder / data.task.file_name(split), data, split)[1]


def seconds(record: Record) -> float:
    """What the run cost, its parts included."""
    steps = [record["training"], *record["splits"].values(), *record["parts"]]
    return round(float(sum(step["seconds"] for step in steps)), 1)


def argument(record: Record, flag: str) -> str:
    """What `--model` or `--task` takes to find this run's again."""
    return str(record.get("arguments", record)[flag])


def command(record: Record, seeds: Sequence[int]) -> str:
    words = ["harness", "run", "--model", argument(record, "model"), "--task", argument(record, "task")]
    for key, value in record["settings"].items():
        words += ["--set", f"{key}={as_text(value)}"]
    if list(seeds) != [0]:
        words += [word for seed in seeds for word in ("--seed", str(seed))]
    return shlex.join(words)


def versions() -> dict[str, str]:
    packages = ["idiom-harness", "torch", "transformers", "tokenizers", "numpy", "simplemma"]
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in packages}


def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{name[1] if name else platform.processor() or platform.machine()}, {cores} cores"
