"""Placing an expression whose words the sentence inflects, reorders or pulls apart."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher

from harness.examples import Span
from harness.lemmas import lemma

MIN_LETTERS_TO_GUESS = 6
MAX_CHARACTERS_BETWEEN = 8
"""In a script without spaces, between two of the expression's characters."""

_OPEN_SLOTS = {
    "EN": "one ones oneself someone somebody something sb sth s your yourself",
    "DE": "jemand jemanden jemandem jemandes jdm jdn jds jmd jmdm jmdn etwas etw sich",
    "PT": "alguém algo se",
}
_DETERMINERS = {
    "EN": "a an the to",
    "DE": "der die das dem den des ein eine einem einen einer seine seinem seinen seiner",
    "PT": "o a os as um uma",
}
_SPLIT_VERBS = {"DE", "NL"}
_WORD = re.compile(r"[\w\u0300-\u036f]+")


def find_characters(sentence: str, expression: str) -> tuple[Span, ...]:
    """The expression whole, or else its characters in order and closest together: 吃醋 in 吃他的醋."""
    characters = "".join(_WORD.findall(expression))
    candidates = []
    for start in (match.start() for match in re.finditer(re.escape(characters[0]), sentence)):
        places = [start]
        for character in characters[1:]:
            place = sentence.find(character, places[-1] + 1, places[-1] + 2 + MAX_CHARACTERS_BETWEEN)
            if place < 0 or re.search(r"[。！？；]", sentence[places[-1] : place]):
                break
            places.append(place)
        else:
            candidates.append(places)
    best = min(candidates, key=lambda places: places[-1] - places[0], default=[])
    return _joined(sentence, [(place, place + 1) for place in best])


def find_words(sentence: str, expression: str, language: str) -> tuple[Span, ...]:
    """Every word in any form and order, closest together: `ins Gras beißen` in `Er biss gestern ins Gras`."""
    tokens = list(_WORD.finditer(sentence))
    forms = [_forms(token[0], language) for token in tokens]
    slots, determiners = (set(words.get(language, "").split()) for words in (_OPEN_SLOTS, _DETERMINERS))
    words = [word for word in _WORD.findall(expression) if word.lower() not in slots]

    def places(word: str) -> list[int]:
        wanted = _forms(word, language)
        return [i for i, own in enumerate(forms) if own & wanted]

    def needs(word: str) -> list[list[int]]:
        """The places of the word or, for a verb that the sentence splits, of its particle and its stem."""
        if not (whole := places(word)) and language in _SPLIT_VERBS and word.islower():
            for cut in range(2, len(word) - 2):
                particle = [i for i, token in enumerate(tokens) if token[0].lower() == word[:cut]]
                if particle and (stem := places(word[cut:])):
                    return [stem, [i for i in particle if i > stem[0]]]
        if not whole and len(word) >= MIN_LETTERS_TO_GUESS:  # A form that the lemmatiser does not know.
            alike = (i for i, token in enumerate(tokens) if token[0][:3].lower() == word[:3].lower())
            whole = [i for i in alike if SequenceMatcher(None, tokens[i][0].lower(), word.lower()).ratio() >= 0.75]
        return [whole]

    chosen = _closest([own for word in words if word.lower() not in determiners for own in needs(word)])
    optional = {i for word in words if word.lower() in determiners for i in places(word) if i + 1 in chosen}
    return _joined(sentence, [tokens[i].span() for i in sorted({*chosen, *optional})])


def _forms(word: str, language: str) -> set[str]:
    word = unicodedata.normalize("NFC", word)
    return {form.casefold() for form in (word, lemma(word, language), lemma(word.lower(), language))}


def _closest(needed: Sequence[list[int]]) -> list[int]:
    """A different place from each list, in the narrowest window that a search around the rarest word finds."""
    options = []
    for anchor in min(needed, key=len, default=[]):
        taken: list[int] = []
        for own in sorted(needed, key=len):
            if free := [(abs(place - anchor), place) for place in own if place not in taken]:
                taken.append(min(free)[1])
        if len(taken) == len(needed):
            options.append(taken)
    return min(options, key=lambda taken: max(taken) - min(taken), default=[])


def _joined(sentence: str, spans: Sequence[Span]) -> tuple[Span, ...]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and not sentence[joined[-1][1] : start].strip():
            start = joined.pop()[0]
        joined.append((start, end))
    return tuple(joined)
