"""Time the headline command beside the paper's recipe under stock `Trainer`, on an idle machine.

The command runs whole, from an empty cache. The paper's recipe takes over a day on a CPU, so some of its steps are
timed and the rest extrapolated; its loading and prediction are not counted.
"""

import argparse
import math
import os
import resource
import subprocess
import sys
import tempfile
import time

import transformers

from harness import Context, plugins, runs
from harness.examples import LABELS
from harness.models import parse_models
from harness.task import TaskData

TASK = "semeval_oneshot"


def ours(folder):
    command = [sys.executable, "-m", "harness", "run", "--model", "defbert", "--task", TASK, "--runs", f"{folder}/runs"]
    start = time.perf_counter()
    subprocess.run(command, check=True, env=os.environ | {"HARNESS_CACHE": f"{folder}/cache"})
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"peak memory: {peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.2f} GB")
    return seconds


def stock(folder, steps):
    """Seconds for a step, and the steps of the whole recipe."""
    paper, train = parse_models(["defbert"], {"recipe": "paper"})[0][0].adapter, TaskData(plugins.task(TASK))["train"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(paper.encoder)
    padded = {"padding": "max_length", "truncation": True, "max_length": paper.max_tokens}
    rows = [
        {
            **tokenizer(given.text, f"{given.second} {tokenizer.sep_token} {given.glosses}", **padded),
            "labels": LABELS.index(train.gold(example)),
        }
        for example, given in zip(train.examples, paper.inputs(train.examples, Context()), strict=True)
    ]
    ends = []

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *arguments, **keywords):
            ends.append(time.perf_counter())

    arguments = transformers.TrainingArguments(
        folder,
        max_steps=steps + 1,  # The first step allocates, so it is not timed.
        learning_rate=paper.learning_rate,
        per_device_train_batch_size=paper.batch_size,
        save_strategy="no",
        report_to="none",
    )
    model = transformers.AutoModelForSequenceClassification.from_pretrained(paper.encoder)
    transformers.Trainer(model, arguments, train_dataset=rows, callbacks=[Clock()]).train()
    return (ends[-1] - ends[0]) / steps, paper.epochs * math.ceil(len(rows) / paper.batch_size)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20, help="how many of Trainer's steps to time")
    parser.add_argument("--seconds", type=float, help="the command's time, if you have just measured it")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        seconds = given.seconds or ours(folder)
        step, total = stock(folder, given.steps)
    print(runs.processor())
    print(f"harness:       {seconds / 60:.1f} min")
    print(f"stock Trainer: {step:.1f} s a step, {total} steps, {step * total / 3600:.1f} h")
    print(f"ratio:         {step * total / seconds:.0f}x")


if __name__ == "__main__":
    main()
