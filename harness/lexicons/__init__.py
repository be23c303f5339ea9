"""The built-in lexicons."""

from collections.abc import Mapping

from harness.lexicon import LexiconFactory
from harness.lexicons.babelnet import BabelNet
from harness.lexicons.omw import OpenMultilingualWordnet
from harness.plugins import hookimpl


@hookimpl
def harness_lexicons() -> Mapping[str, LexiconFactory]:
    return {"omw": OpenMultilingualWordnet, "babelnet": BabelNet}
