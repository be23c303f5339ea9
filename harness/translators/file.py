"""The user's own translations: a table with the columns `sentence` and `translation`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.errors import HarnessError, some
from harness.files import digest
from harness.tables import read_rows


def _spaced(text: object) -> str:
    return " ".join(str(text or "").split())


class FileTranslator:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._translations: dict[str, str] = {}
        for line, row in read_rows(path, ["sentence", "translation"]):
            sentence, translation = _spaced(row.get("sentence")), _spaced(row.get("translation"))
            if translation and self._translations.setdefault(sentence, translation) != translation:
                raise HarnessError(f"{path}, line {line}: an earlier row translates this sentence otherwise. Keep one.")

    def identity(self) -> str:
        return digest(self._translations)

    def check(self, sentences: Sequence[str], source: str, target: str) -> None:
        if lacking := [repr(sentence) for sentence in sentences if _spaced(sentence) not in self._translations]:
            raise HarnessError(
                f"{self._path} lacks the {target} translation of {len(lacking):,} {source} sentences: "
                f"{some(lacking, 2)}. `harness data export` writes the sentences."
            )

    def translate(self, sentences: Sequence[str], source: str, target: str) -> Iterator[dict[str, str]]:
        yield {sentence: self._translations[_spaced(sentence)] for sentence in sentences}
