"""A word's dictionary form, and the scripts that do not mark where words end."""

import re
from functools import lru_cache

UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]")
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese."""


@lru_cache(maxsize=2**18)
def lemma(word: str, language: str) -> str:
    """In lower case."""
    import simplemma

    try:
        return simplemma.lemmatize(word, language.lower()).lower()
    except ValueError:  # A language that simplemma lacks.
        return word.lower()
