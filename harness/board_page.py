"""The leaderboard as a Markdown page."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import plugins
from harness.board import Entry, read_entries
from harness.errors import HarnessError
from harness.files import StrPath, read_text, write_text
from harness.markdown import plain, table
from harness.metrics import show
from harness.task import Task

INTRODUCTION = """# Leaderboard

`harness leaderboard` writes this page, and computes every score anew from the prediction files in `submissions/`.
The ranked splits' labels are public, so the page proves that a score belongs to its file, and not how the file
was made. Scores are percentages (MRR is a fraction) and means over an entry's seeds. Figures marked *reported* are
their authors' own and were not recomputed."""


def leaderboard(submissions: StrPath = "submissions", out: StrPath = "leaderboard", check: bool = False) -> list[Entry]:
    """Score every submission and write `OUT/README.md`. With `check`, write nothing and fail if it is out of date."""
    entries = read_entries(Path(submissions))
    sections = [
        block
        for task, group in itertools.groupby(entries, key=lambda entry: entry.task)
        for block in _section(plugins.task(task), list(group))
    ]
    page, path = "\n\n".join([INTRODUCTION, *sections]) + "\n", Path(out) / "README.md"
    if not check:
        write_text(path, page)
    elif not path.exists() or read_text(path) != page:
        raise HarnessError(f"{path} is not what the submissions give. Run `harness leaderboard` and commit the page.")
    return entries


def _heading(split: str, metric: str) -> str:
    return f"{split} {metric.partition('/')[2]}".strip()


def _cell(entry: Entry | None, split: str, metric: str) -> str:
    scores = entry.scores.get(split, {}) if entry else {}
    return show(metric, scores[metric]) if metric in scores else ""


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"


def _section(task: Task, entries: Sequence[Entry]) -> Iterator[str]:
    yield f"## {task.name}"
    yield f"{task.description} Metric: `{task.metric}`, ranked on {task.ranked}. {task.caveat}".strip()
    ranked = [entry for entry in entries if entry.scores]
    if ranked:
        yield _ranking(task, ranked)
    if others := [f"`{entry.name}`" for entry in entries if not entry.scores]:
        yield f"Not ranked, because made for another version of the task or its data: {', '.join(others)}."
    if task.reported:
        yield "### Beside the published figures"
        yield _reported(task, ranked)
    yield "### How the entries were made"
    yield "\n".join(map(_about, entries))


def _ranking(task: Task, entries: Sequence[Entry]) -> str:
    found = {(split, metric) for entry in entries for split, scores in entry.scores.items() for metric in scores}
    columns = sorted(
        ((split, metric) for split, metric in found if metric.partition("/")[0] == task.metric),
        key=lambda column: (column[0] != task.ranked, column),
    )
    headline = [entry.scores[task.ranked][task.metric] for entry in entries]
    rows = [
        [
            headline.index(score) + 1,
            f"`{entry.name}`",
            *(_cell(entry, *column) for column in columns),
            _cell(entry, task.ranked, "coverage"),
            len(entry.metadata["seeds"]),
            _duration(entry.metadata["run"]["seconds"]) if entry.metadata["run"] else "",
        ]
        for entry, score in zip(entries, headline, strict=True)
    ]
    return table(["#", "entry", *(_heading(*column) for column in columns), "coverage", "seeds", "time"], rows)


def _reported(task: Task, entries: Sequence[Entry]) -> str:
    by_name = {entry.name: entry for entry in entries}
    columns = list(dict.fromkeys((s, m) for row in task.reported for s, scores in row.scores.items() for m in scores))
    shared = [column for column in columns if any(_cell(entry, *column) for entry in entries)]
    rows = []
    for row in task.reported:
        entry = by_name.get(row.entry or "")
        cells = [row.system, row.source, f"`{entry.name}`" if entry else ""]
        for split, metric in columns:
            figure = row.scores.get(split, {}).get(metric)
            cells.append("" if figure is None else show(metric, figure).removesuffix("0"))
            cells += [_cell(entry, split, metric)] * ((split, metric) in shared)
        rows.append(cells)
    headers = [f"{_heading(*c)}, {whose}" for c in columns for whose in ["*reported*", "ours"][: 1 + (c in shared)]]
    return table(["system", "source", "our entry", *headers], rows)


def _about(entry: Entry) -> str:
    sentences = [plain(entry.metadata["description"])]
    if run := entry.metadata["run"]:
        if run["unpinned"]:
            sentences.append(
                f"**Not the pinned file:** {plain(', '.join(run['unpinned']))} "
                f"({run['training_rows']:,} training rows)."
            )
        sentences.append(f"Run on {plain(run['hardware'])}: <code>{plain(run['command'])}</code>")
    else:
        sentences.append("Submitted as prediction files.")
    return f"- `{entry.name}`: {' '.join(filter(None, sentences))}"
