"""The JSON Schemas of stored files."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.files import read_text


@cache
def schema(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads((Path(__file__).parent / "schemas" / f"{name}.json").read_bytes())
    return loaded


def current_format(name: str) -> int:
    return int(schema(name)["properties"]["format"]["const"])


def read_checked(path: Path, name: str) -> dict[str, Any]:
    """A JSON file that follows the schema of that name."""
    try:
        value = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"{path} is not valid JSON: {error}. Restore it, or make the {name} again.") from None
    if isinstance(value, dict) and isinstance(value.get("format"), int) and value["format"] > current_format(name):
        raise HarnessError(f"{path} has format {value['format']}, from a later release. Upgrade idiom-harness.")
    check(value, name, path)
    checked: dict[str, Any] = value
    return checked


def check(value: Any, name: str, path: Path) -> None:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if problem := best_match(Draft202012Validator(schema(name)).iter_errors(value)):
        raise HarnessError(f"{path} is not a valid {name}: at {problem.json_path}, {problem.message[:200]}.")
