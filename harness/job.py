"""One model on one task with one seed: its identity, and the steps that fill its folder."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from harness import options, runs
from harness.adapter import Context, Dev, Labels, Training, call_optional
from harness.answers import ask, details, to_answers
from harness.errors import HarnessError
from harness.examples import Example, Label, Split
from harness.files import digest, json_lines, locked, remove_drafts, whole, write_json, write_text
from harness.metrics import score_answers
from harness.model_files import code_hash
from harness.models import Model
from harness.predictions import format_predictions, read_predictions
from harness.progress import say
from harness.schema import current_format
from harness.task import DEV, TRAIN, TaskData


@dataclass
class Stored:
    """A part's predictions as a labeller. Whole examples are the keys, since ids can repeat across splits."""

    labels: dict[Example, Any] = field(default_factory=dict)

    def label(self, examples: Sequence[Example]) -> Labels:
        return [self.labels[example] for example in examples]


class Job:
    def __init__(self, model: Model, data: TaskData, context: Context, parts: Sequence["Job"], root: Path) -> None:
        self.model, self.data, self.context, self.parts = model, data, context, parts
        self.task, self.adapter = data.task, model.adapter
        self.train = data[TRAIN] if self.task.kind == "label" else Split([], {})
        self.has_dev = DEV in self.task.splits and self.task.ranked != DEV
        self.path = root / self.task.name / f"{model.name}-{self.id[:10]}"
        context.checkpoints = self.path.with_name(f".{self.path.name}.checkpoints")

    @cached_property
    def identity(self) -> dict[str, Any]:
        own, code = call_optional(self.adapter, "identity", self.context, default={}), code_hash(self.adapter.__class__)
        return dict(own) | ({"code": code} if code else {})

    @cached_property
    def id(self) -> str:
        return self.id_with(self.identity)

    def id_with(self, identity: dict[str, Any]) -> str:
        """Covers all that decides the fitted model. Each predicted split has its own digest in the record."""
        return digest(
            {
                "task": [self.task.name, self.task.version, self.data.limit],
                "data": [self.train.content_digest, self.has_dev and self.data[DEV].content_digest],
                "model": [self.model.name, getattr(self.adapter, "version", 1), identity],
                "options": options.identifying(self.adapter),
                "seed": self.context.seed,
                "parts": [part.id for part in self.parts],
            }
        )

    def walk(self) -> Iterator["Job"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def lacking(self, folder: Path, splits: Sequence[str], id: str | None = None) -> list[str]:
        """The splits for which `folder` has no predictions of this very run (or of run `id`) on today's data."""
        record = runs.read_record(folder) if (folder / runs.RECORD).exists() else None
        done = record["splits"] if record and record["id"] == (id or self.id) else {}
        return [
            name
            for name in splits
            if done.get(name, {}).get("content") != self.data[name].content_digest
            or not (folder / self.task.file_name(name)).exists()
        ]

    def splits_of_parts(self, splits: Sequence[str]) -> list[str]:
        """A combination may choose on dev, so its parts predict dev too."""
        return [name for name in self.task.splits if name in splits or (name == DEV and self.has_dev)]

    def check(self, splits: Sequence[str]) -> None:
        if (
            self.task.kind == "label"
            and not (self.train.examples or self.parts)
            and getattr(self.adapter, "learns", True)
        ):
            raise HarnessError(
                f"{self.task.name} has no training rows, and {self.model.name} learns from them. Add a train split, "
                "or use a model that needs none: llm, capitals, or an adapter with `learns = False`."
            )
        examples = [example for name in splits for example in self.data[name].examples]
        call_optional(self.adapter, "check", list(self.train.examples), examples, self.context)

    def complete(self, splits: Sequence[str], part_folders: Sequence[Path]) -> None:
        """Do what is still to do. Each finished step is kept, so an interrupted run continues."""
        with locked(self.path):
            if not (lacking := self.lacking(self.path, splits)):
                return
            remove_drafts(self.path)
            self.context.parts = [self.stored(folder, self.splits_of_parts(splits)) for folder in part_folders]
            record, fitted = self._fitted()
            if self.context.checkpoints:
                shutil.rmtree(self.context.checkpoints, ignore_errors=True)
            self._credit_parts(record, [runs.read_record(folder) for folder in part_folders])
            for name in lacking:
                record["splits"][name] = self._predict(fitted, name)
                self._write(record)

    def stored(self, folder: Path, splits: Sequence[str]) -> Stored:
        stored = Stored()
        for name in splits:
            _, answers = read_predictions(folder / self.task.file_name(name), self.data, name)
            stored.labels |= {example: answers[example.id] for example in self.data[name].examples}
        return stored

    def _fitted(self) -> tuple[runs.Record, Any]:
        weights = self.path / runs.WEIGHTS
        earlier = runs.read_record(self.path) if (self.path / runs.RECORD).exists() else None
        if earlier and weights.exists() and hasattr(self.adapter, "load"):
            say("Using the run's saved weights")
            return earlier, self.adapter.load(weights, self.context)
        start = time.monotonic()
        if self.parts and not self.model.parts:  # The adapter is the same as another, whose predictions serve.
            return self._new_record(self._step(self.train, start)), self.context.parts[0]
        fitted = self.adapter.fit(self.training(), self.context)
        record = self._new_record(self._step(self.train, start))
        if earlier:
            record |= {"splits": earlier["splits"], "sources": earlier["sources"]}
        if hasattr(fitted, "save"):
            with whole(weights) as draft:
                draft.mkdir()
                fitted.save(draft)
            self._write(record)
        return record, fitted

    def training(self) -> Training:
        labels = [cast(Label, self.train.gold(example)) for example in self.train.examples]
        return Training(self.task.kind, list(self.train.examples), labels, self._dev())

    def _dev(self) -> Dev | None:
        if not self.has_dev:
            return None
        dev, kind, metric, seed = self.data[DEV], self.task.kind, self.task.metric, self.context.seed

        def score(output: Any) -> float:
            return score_answers(kind, dev, to_answers(kind, dev, output, seed), metric)[metric]

        return Dev(list(dev.examples), list(dev.candidates.values()), score)

    def _predict(self, fitted: Any, name: str) -> dict[str, Any]:
        say(f"Predicting {name}")
        split, kind, start = self.data[name], self.task.kind, time.monotonic()
        output = ask(fitted, kind, split)
        answers = to_answers(kind, split, output, self.context.seed)
        if rows := details(kind, split, output):
            write_text(self.path / f"{name}.details.jsonl", json_lines(rows))
        write_text(self.path / self.task.file_name(name), format_predictions(self.task, split, answers))
        return self._step(split, start)

    def _step(self, split: Split, start: float) -> dict[str, Any]:
        if unplaced := Counter(example.language for example in split.examples if not example.spans):
            self.context.note("rows_with_no_span", dict(unplaced))
        notes, self.context.notes = self.context.notes, {}
        return {
            "rows": len(split.examples),
            "unplaced": unplaced.total(),
            "content": split.content_digest,
            "seconds": round(time.monotonic() - start, 2),
            "notes": notes,
        }

    def _new_record(self, training: dict[str, Any]) -> runs.Record:
        descriptions = (call_optional(node.adapter, "describe") for node in self.model.walk())
        device = training["notes"].pop("device", None)
        return {
            "format": current_format("run"),
            "id": self.id,
            "task": self.task.name,
            "task_version": self.task.version,
            "model": self.model.name,
            "description": " ".join(dict.fromkeys(filter(None, descriptions))),
            "options": self.model.options(),
            "settings": self.model.settings(),
            "arguments": {"model": self.model.given or self.model.name, "task": self.task.location or self.task.name},
            "identity": self.identity,
            "seed": self.context.seed,
            "limit": self.data.limit,
            "parts": [],
            "sources": {},
            "versions": runs.versions(),
            "hardware": runs.processor() + (f"; {device}" if device else ""),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "training": training,
            "splits": {},
        }

    def _credit_parts(self, record: runs.Record, parts: Sequence[runs.Record]) -> None:
        """A combination's time, files and hardware are mostly those of its parts."""
        record["parts"] = [{"model": part["model"], "id": part["id"], "seconds": runs.seconds(part)} for part in parts]
        for part in sorted(parts, key=runs.seconds):
            record["sources"] |= part["sources"]
            record["hardware"] = part["hardware"]

    def _write(self, record: runs.Record) -> None:
        record["sources"] = dict(sorted((record["sources"] | self.data.folder.used | self.context.data.used).items()))
        write_json(self.path / runs.RECORD, record)
