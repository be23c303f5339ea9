"""`harness report`: Tan and Jiang's analyses for any runs, as images with their numbers beside them."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from harness.files import StrPath, as_paths, whole, write_text
from harness.markdown import plain, table
from harness.reporting import analyses
from harness.reporting.results import Result, read_results


def report(runs: StrPath | Sequence[StrPath], out: StrPath = "report", split: str | None = None) -> list[Path]:
    """For each task of the runs, write `OUT/TASK/README.md` with its images and CSV files. Return those pages.

    Scores by layer cover every scored split. The rest is for `split`: by default the ranked one, if the runs have it.
    """
    from harness.reporting import figures

    pages = []
    for task, results in read_results(as_paths(runs), split).items():
        folder, chosen = Path(out) / task, [result for result in results if result.chosen]
        page = [f"# {task}"]
        for name, (title, analyse) in analyses.BY_KIND[results[0].task.kind].items():
            if rows := analyse(results if name == "score_by_layer" else chosen):
                write_text(folder / f"{name}.csv", _as_csv(rows))
                with whole(folder / f"{name}.png") as draft:
                    figures.draw(name, rows, task).savefig(draft, dpi=110)
                page += [f"## {title}", f"![{title}]({name}.png)", f"Numbers: [{name}.csv]({name}.csv)"]
        write_text(folder / "README.md", "\n\n".join([*page, *_hardest(chosen)]) + "\n")
        pages.append(folder / "README.md")
    return pages


def _as_csv(rows: analyses.Rows) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: round(v, 6) if isinstance(v, float) else v for key, v in row.items()} for row in rows)
    return text.getvalue()


def _hardest(results: Sequence[Result]) -> list[str]:
    rows = analyses.hardest(results)
    if not rows:
        return []
    cells = [[plain(value) if isinstance(value, str) else value for value in row.values()] for row in rows]
    return [f"## The hardest expressions of {results[0].split}, over all the runs", table(list(rows[0]), cells)]
