"""The built-in translators that have a name. Models and files are given by theirs."""

from collections.abc import Mapping

from harness.plugins import hookimpl
from harness.translation import TranslatorFactory
from harness.translators.apertium import Apertium
from harness.translators.google import Google


@hookimpl
def harness_translators() -> Mapping[str, TranslatorFactory]:
    return {"apertium": Apertium, "google": Google}
