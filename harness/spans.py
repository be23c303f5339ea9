"""Placing an expression's base form in a sentence."""

import re
import unicodedata
from functools import lru_cache

from harness.examples import Span
from harness.lemmas import UNSPACED
from harness.scattered import find_characters, find_words

_JOINT = r"[\s\-\u2010-\u2015]+"


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:['’]\w+)?", text)


@lru_cache(maxsize=8192)
def _pattern(expression: str, slack: int | None) -> re.Pattern[str]:
    """Whole words if `slack` is None. Else each word may lose that many letters, and take any ending."""
    parts = [part for part in re.split(_JOINT, expression) if part]
    if slack is None:
        forms = [re.escape(part) for part in parts]
    else:
        forms = [re.escape(part[: max(2, len(part) - slack)]) + r"\w*" for part in parts]
    return re.compile(rf"(?<!\w){_JOINT.join(forms)}(?!\w)", re.IGNORECASE)


def _unaccented(text: str) -> str:
    """One character for each of the text's, so that offsets hold."""
    return text if text.isascii() else "".join(unicodedata.normalize("NFD", character)[0] for character in text)


def find_spans(sentence: str, expression: str, language: str | None = None) -> tuple[Span, ...]:
    """The first place that has the expression, or failing that its closest inflection. Empty if there is none.

    Letter case is ignored, and a hyphen matches a space: `efeito especial` is found in `Efeitos-especiais`.
    Failing that, accents are ignored; and then, given a language, the words may stand apart, in any order and form.
    """
    if not words(expression):
        return ()
    if UNSPACED.search(expression):
        return find_characters(sentence, expression)
    for spell in (str, _unaccented):
        for slack in (None, 0, 1, 2):
            if match := _pattern(spell(expression), slack).search(spell(sentence)):
                return (match.span(),)
    return find_words(sentence, expression, language.upper()) if language else ()
