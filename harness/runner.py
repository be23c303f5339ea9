"""Expanding a command into jobs, checking them all, then running them one by one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness import options as adapter_options
from harness import plugins
from harness.adapter import Context, call_optional, kinds
from harness.errors import UsageError, unknown
from harness.files import StrPath
from harness.job import Job
from harness.models import Model, parse_models
from harness.progress import say
from harness.runs import Run
from harness.scoring import score_folder
from harness.submissions import seed_folder
from harness.task import Task, TaskData

MAX_SEED = 2**32 - 1


def run(
    model: str | Sequence[str],
    task: str | Sequence[str],
    options: Mapping[str, object] | None = None,
    *,
    seed: int | Sequence[int] = 0,
    split: str | Sequence[str] = (),
    limit: int | None = None,
    device: str = "auto",
    runs: StrPath = "runs",
    submissions: StrPath = "submissions",
) -> list[Run]:
    """Run each model on each task, for each seed and listed option value. Finished work is not done again."""
    seeds = [seed] if isinstance(seed, int) else seed
    jobs = plan(_many(model), _many(task), options or {}, seeds, _many(split), limit, device, Path(runs))
    return list(execute(jobs, Path(submissions)))


def _many(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def plan(
    models: Sequence[str],
    patterns: Sequence[str],
    settings: Mapping[str, object],
    seeds: Sequence[int],
    splits: Sequence[str],
    limit: int | None,
    device: str,
    root: Path,
) -> list[tuple[Job, list[str]]]:
    """Each job, with the splits that it is to predict."""
    if limit is not None and limit < 1:
        raise UsageError(f"--limit must be at least 1, not {limit}.")
    if not all(0 <= seed <= MAX_SEED for seed in seeds):
        raise UsageError(f"--seed must be from 0 to {MAX_SEED}.")
    tasks = plugins.tasks(patterns)
    chosen = _choose_splits(tasks, splits)
    _check_device(device)
    pairs = _pair(tasks, parse_models(models, settings))
    data = {task.name: TaskData(task, limit) for task in tasks}

    def job(model: Model, task: Task, seed: int, sweep: Sequence[Model]) -> Job:
        adapters = [node.adapter for tree in sweep for node in tree.walk() if node.name == model.name]
        context = Context(
            seed, device, glossary=task.glossary, one_shot=task.one_shot, smoke_test=limit is not None, sweep=adapters
        )
        twin = call_optional(model.adapter, "same_as", context)
        parts = [Model(*twin)] if twin else model.parts
        return Job(model, data[task.name], context, [job(part, task, seed, sweep) for part in parts], root)

    return [
        (job(model, task, seed, sweep), chosen[task.name])
        for task, sweep in pairs
        for model in sweep
        for seed in dict.fromkeys(seeds)
    ]


def _choose_splits(tasks: Sequence[Task], splits: Sequence[str]) -> dict[str, list[str]]:
    known = {name for task in tasks for name in task.splits}
    for name in splits:
        if name not in known:
            raise unknown("split", name, known)
    chosen = {task.name: [name for name in task.splits if name in splits or not splits] for task in tasks}
    for task in tasks:
        if not chosen[task.name]:
            task.check_split(splits[0])
    return chosen


def _check_device(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise unknown("device", device, ["auto", "cpu", "cuda", "cuda:N", "mps"])
    if device not in ("auto", "cpu"):
        from harness.neural.devices import find_device

        find_device(device)


def _pair(tasks: Sequence[Task], sweeps: Sequence[list[Model]]) -> list[tuple[Task, list[Model]]]:
    """Every task with every model of its kind. One that is left with no partner is a mistake."""
    pairs = [(task, sweep) for task in tasks for sweep in sweeps if task.kind in kinds(sweep[0].adapter)]
    for task in tasks:
        for sweep in sweeps:
            if task.kind not in kinds(sweep[0].adapter):
                message = f"{sweep[0].name} does not {task.kind}, which {task.name} needs."
                if all(t is not task for t, _ in pairs) or all(s is not sweep for _, s in pairs):
                    raise UsageError(f"{message} `harness list` shows the kind of each model and task.")
                say(f"Skipped: {message}")
    return pairs


def execute(jobs: Sequence[tuple[Job, list[str]]], submissions: Path) -> Iterator[Run]:
    for job, splits in jobs:
        _check(job, splits, submissions)
    for job, splits in jobs:
        _complete(job, splits, submissions)
        scores = score_folder(job.path, job.data, splits)
        settings = job.model.options(adapter_options.changed)
        yield Run(job.task.name, job.model.name, job.model.options(), settings, job.context.seed, job.path, scores)


def _finished(part: Job, splits: Sequence[str], submissions: Path) -> Path | None:
    """A run or a submission that already has this part's predictions."""
    entries = sorted((submissions / part.task.name).glob(f"[!.]*/{seed_folder(part.context.seed)}"))
    return next((folder for folder in [part.path, *entries] if not part.lacking(folder, splits)), None)


def _check(job: Job, splits: Sequence[str], submissions: Path) -> None:
    if job.lacking(job.path, splits):
        job.check(splits)
        for part in job.parts:
            if not _finished(part, job.splits_of_parts(splits), submissions):
                _check(part, job.splits_of_parts(splits), submissions)


def _complete(job: Job, splits: Sequence[str], submissions: Path) -> Path:
    if not job.lacking(job.path, splits):
        say(f"Reusing {job.path}")
        return job.path
    folders = []
    for part in job.parts:
        if folder := _finished(part, job.splits_of_parts(splits), submissions):
            say(f"Reusing {folder}")
        folders.append(folder or _complete(part, job.splits_of_parts(splits), submissions))
    say(f"Running {job.model.name} on {job.task.name}, seed {job.context.seed}, in {job.path}")
    job.complete(splits, folders)
    return job.path
