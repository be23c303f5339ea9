"""The sections that need no model."""

import time
from types import SimpleNamespace as Result

import numpy as np
from measure import command, process, row

import harness
from harness import plugins, statistics
from harness.examples import LABELS
from harness.predictions import format_predictions
from harness.task import TaskData

TASK = "semeval_oneshot"


def fastest(measure, *arguments):
    return min((measure(*arguments) for _ in range(3)), key=lambda result: result.seconds)


def call(function, *arguments, **keywords):
    start = time.perf_counter()
    function(*arguments, **keywords)
    return Result(seconds=time.perf_counter() - start)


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
    import scipy.stats
    from sklearn.metrics import f1_score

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


def board(given, folder):
    """The peer gives each entry just one interval. It is timed on one entry and multiplied."""
    data = TaskData(plugins.task(TASK))
    peer = one_scipy_interval(data)
    for start, count in [(0, 100), (100, 1000)]:
        make_entries(folder, data, range(start, count))
        ours = command("leaderboard", "--submissions", folder / "submissions", "--out", folder / "board")
        yield row(f"`leaderboard`, {count:,} entries; SciPy's bootstrap", ours, Result(seconds=count * peer))


def commands(given, folder):
    """Each beside `import torch`, with the Python call's time in brackets."""
    torch = fastest(process, "-c", "import torch")
    yield row(f"`list` ({call(harness.list_models).seconds:.2f} s); `import torch`", fastest(command, "list"), torch)
    for task, file in [(TASK, "eval.csv"), ("magpie", "test.jsonl")]:
        first, second = (run.path for run in harness.run("random", task, seed=[0, 1], runs=folder / "runs"))
        named, out = ["--task", task], folder / "out"
        cases = {
            "validate": ([first / file, *named], call(harness.validate, first / file, task)),
            "score": ([first / file, *named], call(harness.score, first / file, task)),
            "compare": ([first, second, *named], call(harness.compare, [first, second], task)),
            "submit": ([first, "--replace", "--submissions", out], call(harness.submit, first, submissions=out)),
            "report": ([first, "--out", out], call(harness.report, [first], out)),
            "data check": (named, call(harness.data.check, task)),
            "data status": (named, call(harness.data.status, task)),
            "data export": ([*named, "--split", "dev", "--out", out], call(harness.data.export, task, "dev", out)),
        }
        for name, (arguments, in_python) in cases.items():
            ours = (fastest if name in ("validate", "score") else lambda f, *a: f(*a))(
                command, *name.split(), *arguments
            )
            yield row(f"`{name}`, {task} ({in_python.seconds:.2f} s)", ours, torch)
