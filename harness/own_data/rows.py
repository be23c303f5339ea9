"""From a user's rows to examples and labels."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from harness.errors import HarnessError
from harness.examples import Example, Label, Span
from harness.files import digest
from harness.own_data.settings import Settings, label_text
from harness.own_data.storage import Row
from harness.spans import find_spans


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _composed(value: object) -> str:
    """A tokenizer or a lexicon takes a letter followed by a separate accent for another word."""
    return unicodedata.normalize("NFC", _text(value))


def read_examples(rows: Sequence[Row], settings: Settings) -> list[Example]:
    """Without an id column, ids follow the content, so a prediction file still fits after the rows are sorted."""
    examples, seen = [], Counter[str]()
    for row in rows:
        sentence, expression = _composed(row.values["sentence"]), " ".join(_composed(row.values["expression"]).split())
        if not sentence.strip() or not expression:
            raise HarnessError(f"{row.place}: the {'sentence' if expression else 'expression'} is empty. Fill it in.")
        if not all(isinstance(row.values[name], str) for name in ("sentence", "expression")):
            raise HarnessError(f"{row.place}: the sentence and the expression must be text, not lists or numbers.")
        language = _language(_text(row.values["language"]).strip() or settings.language, row)
        spans = _given_spans(row) or find_spans(sentence, expression, language)
        if not (id_ := _text(row.values["id"]).strip()):
            seen[key := f"r{digest([sentence, expression, spans if _has_offsets(row) else None])[:12]}"] += 1
            id_ = key if seen[key] == 1 else f"{key}-{seen[key]}"
        previous, following = (_composed(row.values[name]).strip() for name in ("previous", "next"))
        examples.append(Example(id_, sentence, spans, expression, language, previous, following))
    return examples


def _language(text: str, row: Row) -> str:
    if not (code := re.fullmatch(r"([A-Za-z]{2,3})([-_]\w+)*", text)):
        raise HarnessError(f"{row.place}: {text[:40]!r} is not a language code. Write one such as en, de or zh.")
    return code[1].upper()


def _has_offsets(row: Row) -> bool:
    return any(_text(row.values[name]).strip() for name in ("start", "end", "spans"))


def _given_spans(row: Row) -> tuple[Span, ...]:
    """The offsets count the sentence as it is written, and the spans count it composed."""
    if not _has_offsets(row):
        return ()
    try:
        pairs: Any = row.values["spans"]
        pairs = pairs if _text(pairs).strip() else [[row.values["start"], row.values["end"]]]
        pairs = json.loads(pairs.replace("(", "[").replace(")", "]")) if isinstance(pairs, str) else pairs
        spans = sorted((int(label_text(start)), int(label_text(end))) for start, end in pairs)
    except (ValueError, TypeError, RecursionError):
        raise HarnessError(
            f"{row.place}: the offsets cannot be read. Give whole numbers as start and end, or spans such as "
            "[[4, 8], [15, 23]], or neither."
        ) from None
    written = _text(row.values["sentence"])
    edges = [0, *(edge for span in spans for edge in span), length := len(written)]
    if edges != sorted(edges) or any(start == end for start, end in spans):
        raise HarnessError(
            f"{row.place}: the offsets {spans} are empty, overlap, or do not fit a sentence of {length} characters. "
            "They count characters from 0, and the end is not included."
        )
    return tuple((len(_composed(written[:start])), len(_composed(written[:end]))) for start, end in spans)


def read_labels(rows: Sequence[Row], settings: Settings) -> list[Label | None]:
    labels: list[Label | None] = []
    for row in rows:
        text = label_text(_text(row.values["label"]))
        if text and text not in settings.labels:
            raise HarnessError(
                f"{row.place}: the label {text[:40]!r} is none of {', '.join(sorted(settings.labels))}. Say which of "
                "your values are idiomatic and which literal under [labels] in a task.toml: data sets differ in this."
            )
        labels.append(settings.labels.get(text))
    return labels
