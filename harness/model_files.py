"""A user's adapter code: loading a file with no package around it, and telling when it has changed."""

import ast
import dataclasses
import re
import sys
import traceback
import types
from functools import cache
from pathlib import Path

from harness.errors import HarnessError, UsageError
from harness.files import digest

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<cls>\w+))?")


def is_model_file(name: str) -> bool:
    return bool(_FILE.fullmatch(name))


def load_model_file(name: str) -> tuple[str, type]:
    """The model's name and class, for `FILE.py` or `FILE.py:CLASS`."""
    parts = _FILE.fullmatch(name)
    assert parts
    path = Path(parts["path"]).expanduser()
    module = _load(path.resolve())
    found = {
        cls.__name__: cls
        for cls in vars(module).values()
        if isinstance(cls, type) and cls.__module__ == module.__name__ and hasattr(cls, "fit")
    }
    chosen = [cls for key, cls in found.items() if parts["cls"] in (None, key) and dataclasses.is_dataclass(cls)]
    if len(chosen) != 1:
        if len(chosen) > 1 or (found and parts["cls"] not in (None, *found)):
            raise UsageError(f"{path} has the models {', '.join(found)}. Name one: {path}:{next(iter(found))}.")
        raise UsageError(f"{path} has no model: a class under @dataclass with a `fit` method. Add one.")
    return re.sub(r"[^\w.-]", "_", "-".join(filter(None, [path.stem, parts["cls"]]))), chosen[0]


@cache
def code_hash(cls: type) -> str | None:
    """Of the file that defines an adapter, so that an edit makes a new run. Built-in ones have a `version` instead."""
    module = sys.modules.get(cls.__module__)
    file = Path(getattr(module, "__file__", None) or "")
    if cls.__module__.partition(".")[0] == "harness" or file.suffix != ".py" or not file.is_file():
        return None
    return getattr(module, "__harness_code__", None) or digest(sorted(_code(file, {}).values()))


def _code(file: Path, found: dict[Path, str]) -> dict[Path, str]:
    """The file's code and that of the modules beside it that it imports, without comments or layout."""
    tree = ast.parse(file.read_bytes(), file)
    found[file] = ast.unparse(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name in [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]:
                beside = file.with_name(f"{name.rpartition('.')[2]}.py")
                if beside not in found and beside.is_file():
                    _code(beside, found)
    return found


@cache
def _execute(path: Path, code: str) -> types.ModuleType:
    """Once for each state of the code. An import would keep the first, and could take stale bytecode."""
    module = types.ModuleType(f"_harness_model_{digest([str(path), code])[:16]}")
    vars(module).update(__file__=str(path), __harness_code__=code)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # As for a script, the modules beside it can be imported.
    for beside in _code(path, {}).keys() - {path}:
        if getattr(sys.modules.get(beside.stem), "__file__", None) == str(beside):
            del sys.modules[beside.stem]
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _load(path: Path) -> types.ModuleType:
    if not path.is_file():
        raise HarnessError(f"{path} does not exist. Check the path.")
    try:
        return _execute(path, digest(sorted(_code(path, {}).values())))
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f", line {lines[-1]}" if lines else ""
        raise HarnessError(f"Could not load {path}{where}: {type(error).__name__}: {error}") from error
