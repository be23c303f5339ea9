"""Time the commands that need no model beside `import torch`, and the board beside SciPy's bootstrap."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.stats
from sklearn.metrics import f1_score

import harness
from harness import plugins, runs, statistics
from harness.examples import LABELS
from harness.predictions import format_predictions
from harness.task import TaskData

TASK = "semeval_oneshot"
HARNESS = [sys.executable, "-m", "harness"]


def seconds(*command, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def make_entries(folder, data, numbers):
    """Copies of one real entry, each with its own random answers for dev, eval and test."""
    (run,) = harness.run("random", TASK, runs=folder / "runs")
    metadata = (harness.submit(run.path, submissions=folder / "model", replace=True) / "submission.json").read_text()
    for number in numbers:
        entry, generator = folder / "submissions" / TASK / f"entry-{number}", np.random.default_rng(number)
        (entry / "seed-0").mkdir(parents=True)
        (entry / "submission.json").write_text(metadata.replace('"name": "random"', f'"name": "{entry.name}"'))
        for split in data.task.splits:
            draws = generator.integers(2, size=len(data[split].examples)).tolist()
            answers = {e.id: LABELS[draw] for e, draw in zip(data[split].examples, draws, strict=True)}
            (entry / "seed-0" / f"{split}.csv").write_text(format_predictions(data.task, data[split], answers))


def one_scipy_interval(data):
    gold = np.array([LABELS.index(label) for label in data["eval"].answers.values()])
    start = time.perf_counter()
    scipy.stats.bootstrap(
        (gold, np.random.default_rng(0).permutation(gold)),
        lambda gold, predicted: f1_score(gold, predicted, average="macro"),
        paired=True,
        vectorized=False,
        n_resamples=statistics.RESAMPLES,
        method="percentile",
    )
    return time.perf_counter() - start


def main(folder):
    print(runs.processor())
    data = TaskData(plugins.task(TASK))
    peer = one_scipy_interval(data)
    print(f"SciPy over scikit-learn: {peer:.2f} s for one interval of one entry")
    for start, count in [(0, 100), (100, 1000)]:
        make_entries(folder, data, range(start, count))
        ours = seconds(*HARNESS, "leaderboard", "--submissions", folder / "submissions", "--out", folder / "board")
        print(f"leaderboard, {count} entries: {ours:.1f} s, {count * peer / ours:.0f}x one SciPy interval each")

    torch = seconds(sys.executable, "-c", "import torch", repeats=3)
    print(f"import torch: {torch:.2f} s")
    file = [folder / "submissions" / TASK / "entry-0" / "seed-0" / "eval.csv", "--task", TASK]
    magpie = [harness.run("random", "magpie", runs=folder / "runs")[0].path / "test.jsonl", "--task", "magpie"]
    for arguments in (["list"], ["validate", *file], ["score", *file], ["score", *magpie]):
        ours = seconds(*HARNESS, *arguments, repeats=3)
        print(f"{' '.join([arguments[0], *arguments[3:]])}: {ours:.2f} s, {ours / torch:.2f} of import torch")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
