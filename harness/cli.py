"""The command line. It only parses and prints."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from tabulate import tabulate

import harness
from harness import plugins, runner
from harness.comparison import Format
from harness.errors import HarnessError, UsageError
from harness.metrics import Scores, show
from harness.options import as_text
from harness.progress import say

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
data_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Fetch, inspect and export the data.")
app.add_typer(data_app, name="data")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
File = Annotated[Path, typer.Argument(help="A prediction file.")]
OneTask = Annotated[str, typer.Option("--task", help="The task's name.")]
SomeTasks = Annotated[list[str] | None, typer.Option("--task", help="A name or glob. Repeats. Default: all.")]
OneSplit = Annotated[str | None, typer.Option("--split", help="Default: the split whose ids the file has.")]
Submissions = Annotated[Path, typer.Option(help="The folder of submissions.")]


class Listing(StrEnum):
    tasks = "tasks"
    models = "models"


def _print_json(value: object) -> None:
    print(json.dumps(value, default=str), flush=True)


def _print_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(tabulate(rows, headers, disable_numparse=True), flush=True)


def _print_scores(scores: Mapping[str, Scores]) -> None:
    """Splits down, metrics across. Scores for each label are left to --json."""
    names = [name for split in scores.values() for name in split]
    shown = [name for name in dict.fromkeys(names) if not name.startswith(("precision", "recall", "f1", "accuracy/"))]
    rows = [[split, *(show(name, own[name]) if name in own else "" for name in shown)] for split, own in scores.items()]
    if rows:
        _print_table(["split", *shown], rows)


@app.callback()
def _about() -> None:
    """Evaluate how models understand idioms."""


@app.command("list")
def list_(what: Annotated[Listing | None, typer.Argument()] = None, as_json: AsJson = False) -> None:
    """Show the tasks and models. `list models` adds their options."""
    tasks, models = harness.list_tasks(), harness.list_models()
    if as_json:
        both = {"tasks": tasks, "models": models}
        _print_json(both[what] if what else both)
    elif what == Listing.models:
        for model in models:
            print(f"{model['name']} ({', '.join(model['kinds'])}): {model['description']}")
            for key, option in model["options"].items():
                print(f"    {key}={as_text(option['default'])}  ({option['takes']})  {option['help']}".rstrip())
    else:
        rows = [[t["name"], t["kind"], " ".join(t["splits"]), t["metric"], t["description"]] for t in tasks]
        _print_table(["task", "kind", "splits", "metric", ""], rows)
        if what is None:
            print()
            _print_table(["model", "kind", ""], [[m["name"], " ".join(m["kinds"]), m["description"]] for m in models])
            print("\nModels join with '+': unatt+X falls back on X; X+Y answers where both agree.")


@app.command()
def run(
    model: Annotated[list[str], typer.Option(help="A model's name, or names joined with '+'. Repeats.")],
    task: Annotated[list[str], typer.Option(help="A task's name or a glob. Repeats.")],
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A model's option. Repeats.")
    ] = None,
    seed: Annotated[list[int] | None, typer.Option(help="Repeats. Default: 0.")] = None,
    split: Annotated[list[str] | None, typer.Option(help="Predict only this split. Repeats.")] = None,
    limit: Annotated[int | None, typer.Option(help="Keep this many rows of every split: a smoke test.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    runs: Annotated[Path, typer.Option(help="The folder of runs.")] = Path("runs"),
    submissions: Submissions = Path("submissions"),
    as_json: AsJson = False,
) -> None:
    """Fit models, predict and score. Finished work is not done again."""
    options: dict[str, str] = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, not {setting!r}.")
        if options.setdefault(key, value) != value:
            raise UsageError(f"--set gives {key} twice. Give it once; numbers can be listed with commas.")
    jobs = runner.plan(model, task, options, seed or [0], split or [], limit, device, runs)
    for done in runner.execute(jobs, submissions):
        if as_json:
            _print_json(asdict(done))
        else:
            changed = "".join(f" {key}={as_text(value)}" for key, value in done.settings.items())
            print(f"{done.model}{changed} on {done.task}, seed {done.seed}: {done.path}", flush=True)
            _print_scores(done.scores)


@app.command()
def validate(file: File, task: OneTask, split: OneSplit = None) -> None:
    """Check a prediction file without scoring it."""
    found = harness.validate(file, task, split)
    print(f"Valid for {found.task} {found.split}: {found.rows:,} rows, {found.abstentions:,} abstentions.")


@app.command()
def score(file: File, task: OneTask, split: OneSplit = None, as_json: AsJson = False) -> None:
    """Score a prediction file."""
    result = harness.score(file, task, split)
    if as_json:
        _print_json(asdict(result))
    else:
        _print_scores(result.scores)


@app.command()
def submit(
    paths: Annotated[list[Path], typer.Argument(help="Run folders (one for each seed), or prediction files.")],
    name: Annotated[
        str | None, typer.Option(help="The entry's name. Default: the model's, if at its defaults.")
    ] = None,
    task: Annotated[str | None, typer.Option(help="For prediction files that fit several.")] = None,
    split: OneSplit = None,
    description: Annotated[str, typer.Option(help="What the board says about the system.")] = "",
    trained_on: Annotated[list[str] | None, typer.Option(help="A split that it trained on. Repeats.")] = None,
    outside_data: Annotated[list[str] | None, typer.Option(help="Other data or a model that it used. Repeats.")] = None,
    hosted: Annotated[list[str] | None, typer.Option(help="A hosted model or service that it used. Repeats.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite an entry of that name.")] = False,
    submissions: Submissions = Path("submissions"),
) -> None:
    """Make a leaderboard entry."""
    entry = harness.submit(
        paths,
        name,
        task=task,
        split=split,
        description=description,
        trained_on=trained_on,
        outside_data=outside_data or (),
        hosted=hosted or (),
        replace=replace,
        submissions=submissions,
    )
    print(entry)


@app.command()
def export(
    systems: Annotated[list[str], typer.Argument(help="For each --task in turn, an entry, run folder or file.")],
    task: Annotated[list[str], typer.Option(help="Repeats, for each of the benchmark's settings.")],
    split: Annotated[str, typer.Option(help="The split's name.")] = "test",
    out: Annotated[Path | None, typer.Option(help="Default: the name that the organisers ask for.")] = None,
    submissions: Submissions = Path("submissions"),
) -> None:
    """Write the file that a shared task's organisers take."""
    if not len(systems) == len(task) == len(set(task)):
        raise UsageError("Give one entry, run or file for each --task, and each task once.")
    print(harness.export(dict(zip(task, systems, strict=True)), split, out, submissions=submissions))


@app.command()
def compare(
    systems: Annotated[list[str], typer.Argument(help="Entries, run folders or files.")],
    task: OneTask,
    split: Annotated[str | None, typer.Option(help="Default: the ranked split.")] = None,
    format: Annotated[Format, typer.Option(help="The table's.")] = "markdown",
    submissions: Submissions = Path("submissions"),
    as_json: AsJson = False,
) -> None:
    """Set systems against the first: the paired difference, its interval and a p-value."""
    comparison = harness.compare(systems, task, split, submissions=submissions)
    if as_json:
        _print_json(asdict(comparison))
    else:
        print(comparison.table(format))


@app.command()
def leaderboard(
    check: Annotated[bool, typer.Option("--check", help="Write nothing; fail if the page is out of date.")] = False,
    submissions: Submissions = Path("submissions"),
    out: Annotated[Path, typer.Option("--out", "--leaderboard", help="The page's folder.")] = Path("leaderboard"),
    as_json: AsJson = False,
) -> None:
    """Score every submission again and write the board."""
    entries = harness.leaderboard(submissions, out, check)
    if as_json:
        _print_json([asdict(entry) for entry in entries])
    else:
        rows = []
        for entry in entries:
            task = plugins.task(entry.task)
            figure = show(task.metric, entry.scores[task.ranked][task.metric]) if entry.scores else "not ranked"
            rows.append([entry.task, entry.name, f"{task.ranked} {task.metric}", figure])
        _print_table(["task", "entry", "metric", "score"], rows)
    say(f"The board in {out} is up to date.")


@app.command()
def report(
    runs: Annotated[list[Path], typer.Argument(help="Run folders.")],
    out: Annotated[Path, typer.Option(help="The files go to OUT/TASK/.")] = Path("report"),
    split: Annotated[str | None, typer.Option(help="For the detailed analyses. Default: the ranked split.")] = None,
) -> None:
    """Draw scores by layer, confusions and other analyses, and list the hardest expressions."""
    for page in harness.report(runs, out, split):
        print(page)


@data_app.command()
def fetch(task: SomeTasks = None) -> None:
    """Download the tasks' files and the default lexicon now."""
    for path in harness.data.fetch(task or ()):
        print(path)


@data_app.command()
def status(task: SomeTasks = None) -> None:
    """Show the folders, the cache's size and the state of each file."""
    found = harness.data.status(task or ())
    print(f"Data:  {found['data']}\nCache: {found['cache']} ({found['cache_bytes'] / 1e6:,.0f} MB)\n")
    rows = [[f["path"], f["state"], "" if f["state"] == "pinned" else f["url"]] for f in found["files"]]
    _print_table(["file", "state", "get it from"], rows)


@data_app.command("export")
def export_examples(
    task: OneTask,
    split: Annotated[str, typer.Option(help="The split's name.")],
    out: Annotated[Path, typer.Option(help="The files go to OUT/TASK/.")] = Path("export"),
) -> None:
    """Write a split's unlabelled examples and a prediction file to fill in."""
    for path in harness.data.export(task, split, out):
        print(path)


@data_app.command()
def check(task: SomeTasks = None) -> None:
    """Count each split's rows, unplaced spans and expressions."""
    rows = [[*(row | {"languages": " ".join(row["languages"])}).values()] for row in harness.data.check(task or ())]
    _print_table(["task", "split", "rows", "unplaced", "expressions", "also in training", "languages"], rows)


@data_app.command()
def clear() -> None:
    """Empty the cache. Replies of paid or rationed services stay."""
    print(f"Freed {harness.data.clear() / 1e6:,.0f} MB.")


def main() -> None:
    try:
        app(prog_name="harness")
    except HarnessError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        say(f"Error: {error}. Check the path, its permissions and the free disk space.")
        sys.exit(1)
