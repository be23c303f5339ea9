"""What the Markdown board and the page both say. All of it is plain text, which each escapes."""

from collections.abc import Sequence

from harness.board.entries import Board, Entry
from harness.metrics import show
from harness.task import Reported, Task

INTRODUCTION = [
    "Every score is computed anew from the submitted prediction files. The ranked splits' labels are public, so the "
    "board proves that a score belongs to its file, and not how the file was made.",
    "Scores are percentages (MRR is a fraction) and means over an entry's seeds. The 95% intervals resample "
    "expressions and seeds. ≈ marks the best entry and those that cannot be told from it: the interval of their "
    "paired difference holds zero. Figures marked as reported are their authors' own and were not recomputed.",
    "An entry's time is the wall time of its run and its parts, without work that the cache already held.",
]
Table = tuple[str, list[str], list[list[str]]]
"""A title, headers and rows."""


def summary(task: Task) -> str:
    return f"{task.description} Metric: {task.metric}, ranked on {task.ranked}. {task.caveat}".strip()


def unranked(board: Board) -> str:
    names = ", ".join(entry.name for entry in board.entries if not entry.scores)
    return names and f"Not ranked, because made for another version of the task or its data: {names}."


def duration(entry: Entry) -> str:
    if not entry.metadata["run"]:
        return ""
    seconds = entry.metadata["run"]["seconds"]
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"


def about(entry: Entry) -> str:
    """All from the submission, and none from the local files."""
    metadata, run = entry.metadata, entry.metadata["run"]
    trained = "not stated" if metadata["trained_on"] is None else ", ".join(metadata["trained_on"]) or "none"
    rows = f" ({run['training_rows']:,} rows)" if run and run["training_rows"] else ""
    sentences = [metadata["description"], f"Training splits: {trained}{rows}."]
    for title, names in [
        ("Not the pinned file", run["unpinned"] if run else []),
        ("Outside data and models", metadata["outside_data"]),
        ("Hosted", metadata["hosted"]),
    ]:
        sentences += [f"{title}: {', '.join(names)}."] * bool(names)
    sentences.append(f"Run on {run['hardware']}." if run else "Submitted as prediction files.")
    return " ".join(filter(None, sentences))


def reported_tables(board: Board) -> list[Table]:
    tables = [
        ("Reported in the papers, beside ours", board.task.reported),
        ("Reported by the organisers: the official ranking", board.official),
    ]
    return [(title, *_reported(rows, board.entries)) for title, rows in tables if rows]


def _reported(reported: Sequence[Reported], entries: Sequence[Entry]) -> tuple[list[str], list[list[str]]]:
    ours = {entry.name: entry.scores for entry in entries if entry.scores}
    columns = {"system": [row.system for row in reported], "source": [row.source for row in reported]}
    columns["our entry"] = [row.entry if row.entry and row.entry in ours else "" for row in reported]
    for split, metric in dict.fromkeys((s, m) for row in reported for s, scores in row.scores.items() for m in scores):
        theirs = [row.scores.get(split, {}).get(metric) for row in reported]
        own = [ours.get(row.entry or "", {}).get(split, {}).get(metric) for row in reported]
        heading = f"{split} {metric.partition('/')[2]}".strip()
        cells = ["" if figure is None else show(metric, figure) for figure in theirs]
        coarse = all(cell.endswith("0") for cell in cells if cell)  # As many digits as the source gives.
        columns[f"{heading}, reported"] = [cell[:-1] if coarse else cell for cell in cells]
        columns[f"{heading}, ours"] = ["" if figure is None else show(metric, figure) for figure in own]
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    return list(filled), [list(row) for row in zip(*filled.values(), strict=True)]
