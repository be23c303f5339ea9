"""Entries under `submissions/TASK/ENTRY/`: metadata, and a folder of prediction files for each seed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import plugins, runs
from harness.errors import HarnessError, UsageError
from harness.examples import Answer
from harness.files import StrPath, as_paths, data_folder, whole, write_json, write_text
from harness.predictions import format_predictions, read_predictions
from harness.provenance import provenance
from harness.schema import current_format, read_checked, schema
from harness.scoring import warn_if_swapped
from harness.task import TaskData

METADATA = "submission.json"


def seed_folder(seed: int) -> str:
    return f"seed-{seed}"


def read_metadata(entry: Path) -> dict[str, Any]:
    return read_checked(entry / METADATA, "submission")


@dataclass(frozen=True)
class _Seed:
    number: int
    answers: dict[str, dict[str, Answer]]
    """By split and id."""
    record: runs.Record | None = None


def submit(
    paths: StrPath | Sequence[StrPath],
    name: str | None = None,
    *,
    task: str | None = None,
    split: str | None = None,
    description: str = "",
    trained_on: Sequence[str] | None = None,
    outside_data: Sequence[str] = (),
    hosted: Sequence[str] = (),
    replace: bool = False,
    submissions: StrPath = "submissions",
) -> Path:
    """Make one entry from a system's runs (one for each seed) or prediction files, and return its folder.

    Several files for one split are its seeds, in the order given. A run says what it was trained on and what it
    used; `trained_on` (splits), `outside_data` and `hosted` (models and services) say so for files, or add to it.
    """
    given = as_paths(paths)
    for path in given:
        if not path.exists():
            raise HarnessError(f"{path} does not exist. Give a run's folder or a prediction file.")
    if not given or len({path.is_dir() for path in given}) > 1:
        raise UsageError("Give run folders or prediction files, and not both.")
    data, seeds = _from_runs(given, task, split) if given[0].is_dir() else _from_files(given, task, split)
    name = _entry_name(name, seeds[0].record)
    metadata = _metadata(name, description, data, seeds)
    metadata |= provenance(data.task, seeds[0].record, trained_on, outside_data, hosted)

    entry = Path(submissions) / data.task.name / name
    taken = HarnessError(f"{entry} exists. Choose another --name, or overwrite it with --replace.")
    if entry.exists() and not replace:
        raise taken
    try:
        with whole(entry, replace_folder=replace) as draft:
            write_json(draft / METADATA, metadata)
            for seed in seeds:
                folder = draft / seed_folder(seed.number)
                for part, answers in seed.answers.items():
                    write_text(folder / data.task.file_name(part), format_predictions(data.task, data[part], answers))
                if seed.record:
                    write_json(folder / runs.RECORD, seed.record)
    except OSError:
        if entry.exists() and not replace:  # Another process was first.
            raise taken from None
        raise
    return entry


def _from_runs(folders: Sequence[Path], task: str | None, split: str | None) -> tuple[TaskData, list[_Seed]]:
    records = [runs.read_record(folder) for folder in folders]
    first = records[0]
    data = TaskData(plugins.task(task or runs.argument(first, "task")))
    if data.task.name != first["task"]:
        raise UsageError(f"{folders[0]} is a run on {first['task']}, not on {data.task.name}. Leave out --task.")
    seeds: list[_Seed] = []
    for folder, record in zip(folders, records, strict=True):
        runs.require_full(folder, record)
        if any(record[key] != first[key] for key in ("task", "model", "options", "identity")):
            raise HarnessError(f"{folder} and {folders[0]} differ in more than their seed. Submit each on its own.")
        if record["seed"] in (seed.number for seed in seeds):
            raise HarnessError(f"Two of the runs have seed {record['seed']}. Give one run for each seed.")
        names = [name for name in record["splits"] if split in (None, name)]
        answers = {name: runs.read_answers(folder, record, data, name) for name in names}
        seeds.append(_Seed(record["seed"], answers, record))
    return data, sorted(seeds, key=lambda seed: seed.number)


def _from_files(files: Sequence[Path], task: str | None, split: str | None) -> tuple[TaskData, list[_Seed]]:
    data = TaskData(plugins.task(task)) if task else _task_of(files[0], split)
    seeds: list[_Seed] = []
    for file in files:
        name, answers = read_predictions(file, data, split)
        warn_if_swapped(file, data, name, answers)
        if all(name in seed.answers for seed in seeds):
            seeds.append(_Seed(len(seeds), {}))
        next(seed for seed in seeds if name not in seed.answers).answers[name] = answers
    return data, seeds


def _task_of(file: Path, split: str | None) -> TaskData:
    """The one task, of those whose data is here, for which the file is valid."""
    fitting = []
    for task in plugins.tasks(["*"]):
        if all((data_folder() / source.path).exists() for source in task.sources):
            with suppress(HarnessError):
                read_predictions(file, data := TaskData(task), split)
                fitting.append(data)
    if len(fitting) != 1:
        fits = " and ".join(data.task.name for data in fitting) or "no task whose data is here"
        raise UsageError(f"{file} fits {fits}. Give --task.")
    return fitting[0]


def _entry_name(name: str | None, record: runs.Record | None) -> str:
    if record and record["settings"] and name in (None, record["model"]):
        raise UsageError(
            f"{record['model']} is the name for that model at its defaults, and this run sets "
            f"{', '.join(record['settings'])}. Give --name {record['model']}-SUFFIX."
        )
    name = record["model"] if record and name is None else name
    if name is None:
        raise UsageError("Give the entry a name with --name.")
    if not re.fullmatch(schema("submission")["properties"]["name"]["pattern"], name):
        raise UsageError(
            f"{name!r} cannot name an entry. Start with a letter or digit, and use up to 80 of those and _ . + -"
        )
    return name


def _metadata(name: str, description: str, data: TaskData, seeds: Sequence[_Seed]) -> dict[str, Any]:
    task = data.task
    splits = [split for split in task.splits if split in seeds[0].answers]
    if any(seed.answers.keys() != set(splits) for seed in seeds):
        raise HarnessError("The seeds do not all have the same splits. Give every split for each, or use --split.")
    if task.ranked not in splits:
        raise HarnessError(f"An entry needs predictions for {task.ranked}, the ranked split of {task.name}. Add them.")
    records = [seed.record for seed in seeds if seed.record]
    numbers = [seed.number for seed in seeds]
    sources = [source for record in records for source in record["sources"].items()]
    return {
        "format": current_format("submission"),
        "name": name,
        "task": task.name,
        "task_version": task.version,
        "description": description or (records[0]["description"] if records else ""),
        "seeds": numbers,
        "splits": {split: data[split].gold_digest for split in splits},
        "run": {
            "command": runs.command(records[0], numbers),
            "seconds": round(sum(map(runs.seconds, records)) / len(records), 1),
            "hardware": " / ".join(sorted({record["hardware"] for record in records})),
            "training_rows": records[0]["training"]["rows"],
            "unpinned": sorted({path for path, used in sources if not used["pinned"]}),
        }
        if records
        else None,
    }
