"""From a model's name and settings to trees of adapters."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness import options, plugins
from harness.adapter import call_optional, kinds
from harness.combinations import Agreement, Fallback
from harness.errors import UsageError, unknown


@dataclass(frozen=True)
class Model:
    name: str
    adapter: Any
    parts: tuple["Model", ...] = ()

    def walk(self) -> Iterator["Model"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def options(self, select: Callable[[Any], dict[str, Any]] = options.values) -> dict[str, Any]:
        """The options of the whole tree, keyed as `--set` takes them."""
        return {
            f"{node.name}.{key}" if self.parts and not node.parts else key: value
            for node in self.walk()
            for key, value in select(node.adapter).items()
        }


def parse_models(names: Sequence[str], settings: Mapping[str, object]) -> list[list[Model]]:
    """For each name, its sweep: a model for each combination of the listed option values."""
    keys = {key for name in names for key in _keys(name)}
    for key in settings:
        if key not in keys:
            raise unknown(f"option of {' or '.join(names)}", key, [k for k in keys if ("." in k) == ("." in key)])
    return [_sweep(name, settings) for name in dict.fromkeys(names)]


def _node(name: str) -> tuple[type, list[str]]:
    """The adapter class at the root of a name, and the names of its parts."""
    first, plus, rest = name.partition("+")
    cls = plugins.find("model", first)
    if not plus:
        return cls, []
    for part in name.split("+"):
        if "label" not in kinds(plugins.find("model", part)):
            raise UsageError(f"{part} does not label, so it cannot be joined with '+'.")
    if getattr(cls, "defers", False):
        return Fallback, [first, rest]
    if "+" in rest:
        raise UsageError(f"{name} joins more than two models. Write X+Y, unatt+X or unatt+X+Y.")
    return Agreement, [first, rest]


def _keys(name: str) -> list[str]:
    cls, parts = _node(name)
    own = list(options.fields(cls))
    return own + ([key for part in parts for key in _keys(part)] if parts else [f"{name}.{key}" for key in own])


def _sweep(name: str, settings: Mapping[str, object]) -> list[Model]:
    cls, parts = _node(name)
    # The key that names its part comes second, so it wins.
    own = {key: settings[form] for key in options.fields(cls) for form in (key, f"{name}.{key}") if form in settings}
    built: list[Any] = options.build(cls, own)
    adapters = [variant for adapter in built for variant in call_optional(adapter, "variants", default=[adapter])]
    below = list(itertools.product(*(_sweep(part, settings) for part in parts)))
    return [Model(name, adapter, chosen) for adapter in adapters for chosen in below]
