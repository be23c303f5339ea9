"""What an entry was made from: the splits it trained on, outside data, and hosted models."""

from collections.abc import Sequence

from harness import plugins
from harness.errors import HarnessError, unknown
from harness.runs import Record
from harness.task import TRAIN, Task

RESOURCES = ("encoder", "lexicon", "translator")
"""The options whose values name something from outside the task."""


def provenance(
    task: Task, record: Record | None, trained_on: Sequence[str] | None, outside: Sequence[str], hosted: Sequence[str]
) -> dict[str, list[str] | None]:
    """What the submitter states, with what the run's record shows."""
    for split in trained_on or ():
        if split not in task.all_splits:
            raise unknown(f"split of {task.name}", split, task.all_splits)
        if split == task.ranked:
            raise HarnessError(f"A system that trained on {split} cannot be ranked on it. Train it without.")
    outside, hosted = list(outside), list(hosted)
    if record:
        trained_on = [*[TRAIN] * bool(record["training"]["rows"]), *(trained_on or ())]
        own = {source.path for source in task.sources}
        outside += [path.partition("/")[0] for path in record["sources"] if path not in own]
        for key, value in record["options"].items():
            if (
                key.rpartition(".")[2] == "model"
                and (server := key.removesuffix("model") + "base_url") in record["options"]
            ):
                (hosted if record["options"][server] else outside).append(str(value))
            elif (what := key.rpartition(".")[2]) in RESOURCES and value != "auto":
                for name in str(value).split("+"):
                    (hosted if getattr(plugins.registered(what).get(name), "hosted", False) else outside).append(name)
    return {
        "trained_on": None if trained_on is None else list(dict.fromkeys(trained_on)),
        "outside_data": sorted(set(outside)),
        "hosted": sorted(set(hosted)),
    }
