"""Apertium, the rule-based translator, as a local program."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.adapter import Context
from harness.errors import HarnessError
from harness.files import digest
from harness.pretrained import content_hash
from harness.progress import track

# By language pair, Apertium's directions in turn, each with its Debian package. Some pairs go through Spanish.
ROUTES = {
    ("EN", "IT"): {"eng-spa": "apertium-eng-spa", "spa-ita": "apertium-spa-ita"},
    ("PT", "EN"): {"pt-es": "apertium-es-pt", "spa-eng": "apertium-eng-spa"},
    ("GL", "EN"): {"gl-en": "apertium-en-gl"},
    ("ES", "EN"): {"spa-eng": "apertium-eng-spa"},
}
BATCH_SIZE = 500


def _install(packages: Sequence[str]) -> str:
    return f"On Debian or Ubuntu: sudo apt-get install {' '.join(dict.fromkeys(packages))}"


class Apertium:
    def __init__(self, context: Context) -> None:
        program = shutil.which("apertium")
        if program is None:
            packages = [package for route in ROUTES.values() for package in route.values()]
            raise HarnessError(f"The program apertium is not installed. {_install(['apertium', *packages])}")
        self._program = program
        shared = os.environ.get("APERTIUM_DATADIR") or Path(program).resolve().parents[1] / "share" / "apertium"
        self._modes = Path(shared) / "modes"

    def identity(self) -> str:
        """Apertium gives no version for a direction, so the dictionaries and rules that it names are hashed."""
        modes = [self._modes / f"{direction}.mode" for route in ROUTES.values() for direction in route]
        words = {Path(word) for mode in modes if mode.exists() for word in shlex.split(mode.read_text())}
        return digest(sorted(content_hash(path) for path in words if path.is_absolute() and path.is_file()))

    def check(self, sentences: Sequence[str], source: str, target: str) -> None:
        if (route := ROUTES.get((source, target))) is None:
            raise HarnessError(f"The apertium translator has no route from {source} to {target}. Use another.")
        if absent := [package for mode, package in route.items() if not (self._modes / f"{mode}.mode").exists()]:
            raise HarnessError(f"Apertium lacks the language pair for {source} to {target}. {_install(absent)}")

    def translate(self, sentences: Sequence[str], source: str, target: str) -> Iterator[dict[str, str]]:
        for start in track(range(0, len(sentences), BATCH_SIZE), f"Translating {source}"):
            batch = texts = sentences[start : start + BATCH_SIZE]
            for direction in ROUTES[source, target]:
                texts = self._run(direction, texts)
            yield dict(zip(batch, texts, strict=True))

    def _run(self, direction: str, texts: Sequence[str]) -> list[str]:
        """A null character ends each text, so that none is read as the context of the next."""
        stream = "".join(
            re.sub(r"[][\\^$/<>@{}]", r"\\\g<0>", " ".join(t.replace("\0", " ").split())) + " .[]\0" for t in texts
        )
        command = [self._program, "-z", "-u", "-f", "none", direction]
        done = subprocess.run(
            command, input=stream, capture_output=True, encoding="utf-8", env=os.environ | {"LC_ALL": "C.UTF-8"}
        )
        outputs = [output for output in done.stdout.split("\0") if output.strip()]
        if done.returncode or len(outputs) != len(texts):
            raise HarnessError(
                f"apertium {direction} failed: {done.stderr.strip()[-200:] or 'it lost sentences'}. Reinstall it."
            )
        return [" ".join(re.sub(r"\\(.)", r"\1", re.sub(r"\.?\s*\[\]\s*$", "", output)).split()) for output in outputs]
