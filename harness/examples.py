"""The values that flow from a task to an adapter and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Final, Literal

from harness.errors import HarnessError, some
from harness.files import digest

Kind = Literal["label", "rank"]
Label = Literal["idiomatic", "literal"]
IDIOMATIC: Final = "idiomatic"
LITERAL: Final = "literal"
LABELS: Final[tuple[Label, Label]] = (IDIOMATIC, LITERAL)
UNKNOWN_LANGUAGE: Final = "UND"

Span = tuple[int, int]
Answer = str | tuple[str, ...] | None
"""A label or candidate ids. `None` abstains."""


@dataclass(frozen=True)
class Example:
    """An expression in its sentence. `spans` are its character ranges, in order; empty if it could not be placed."""

    id: str
    sentence: str
    spans: tuple[Span, ...]
    expression: str
    language: str
    previous: str = ""
    next: str = ""

    def __post_init__(self) -> None:
        reached = 0
        for start, end in self.spans:
            if not reached <= start < end <= len(self.sentence):
                raise HarnessError(
                    f"Example {self.id}: the span {start}:{end} is empty, out of order or outside its sentence "
                    f"of {len(self.sentence)} characters. Correct its offsets."
                )
            reached = end

    @property
    def text(self) -> str:
        """The expression as the sentence has it."""
        return " ".join(self.sentence[start:end] for start, end in self.spans)


@dataclass(frozen=True)
class Prediction:
    """A label with what led to it. `probability` is that of `idiomatic`; `evidence` is anything that JSON can hold."""

    label: Label | None
    probability: float | None = None
    evidence: Mapping[str, object] | None = None


def label_of(given: Label | Prediction | None) -> Label | None:
    return given.label if isinstance(given, Prediction) else given


@dataclass(frozen=True)
class Split:
    """Examples with their gold answers by id: a label, or the ids of all right candidates. `None` if withheld."""

    examples: Sequence[Example]
    answers: Mapping[str, Answer] | None
    candidates: Mapping[str, str] = field(default_factory=dict)
    unanimous: Mapping[str, bool] = field(default_factory=dict)
    """By id, whether the annotators agreed, where the data says."""
    respellings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By id, the candidates that are the example's own expression, spelled another way."""

    def __post_init__(self) -> None:
        if len(self.ids) < len(self.examples):
            raise HarnessError("Two examples of one split share an id. Give each its own.")
        if self.answers is not None and (lacking := self.ids - self.answers.keys()):
            raise HarnessError(f"The data has no gold answer for {some(sorted(lacking))}. Check its files.")

    @cached_property
    def ids(self) -> frozenset[str]:
        return frozenset(example.id for example in self.examples)

    @cached_property
    def expressions(self) -> list[tuple[str, str]]:
        """Each (language, expression), sorted."""
        return sorted({(example.language, example.expression) for example in self.examples})

    @cached_property
    def expression_of_row(self) -> list[int]:
        place = {key: i for i, key in enumerate(self.expressions)}
        return [place[example.language, example.expression] for example in self.examples]

    def limited(self, limit: int | None) -> "Split":
        """Evenly spaced rows: files are sorted by language and expression, so the first ones are all alike."""
        size = len(self.examples)
        if limit is None or limit >= size:
            return self
        return replace(self, examples=[self.examples[i * size // limit] for i in range(limit)])

    def gold(self, example: Example) -> Answer:
        return None if self.answers is None else self.answers[example.id]

    @cached_property
    def content_digest(self) -> str:
        """Changes with anything that an adapter can see or be scored on."""
        return digest([[(vars(e), self.gold(e)) for e in self.examples], self.candidates])

    @cached_property
    def gold_digest(self) -> str:
        """Equal for two copies of a split on which every prediction file gets the same score."""
        return digest([sorted((e.id, e.expression, self.gold(e)) for e in self.examples), self.candidates])

    def is_itself(self, example: Example, candidate: str) -> bool:
        same = self.candidates[candidate].casefold() == example.expression.casefold()
        return same or candidate in self.respellings.get(example.id, ())
