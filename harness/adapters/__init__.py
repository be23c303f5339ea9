"""The built-in adapters."""

from collections.abc import Mapping

from harness.adapter import Adapter
from harness.adapters.baselines import Capitals, Majority, Random
from harness.adapters.defbert import DefBERT
from harness.adapters.mbert import MBERT
from harness.adapters.unatt import Unatt
from harness.plugins import hookimpl


@hookimpl
def harness_adapters() -> Mapping[str, type[Adapter]]:
    return {
        "majority": Majority,
        "random": Random,
        "capitals": Capitals,
        "unatt": Unatt,
        "mbert": MBERT,
        "defbert": DefBERT,
    }
