"""A store of answers that are slow, paid for or rationed. Each is kept as it arrives, and processes can share it."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import HarnessError

SECONDS_TO_WAIT_FOR_A_WRITER = 60


@dataclass(frozen=True)
class Replies:
    path: Path

    def get(self, questions: Iterable[str]) -> dict[str, Any]:
        """The replies that are stored, by question."""
        with self._open() as store:
            found = (store.execute("SELECT * FROM replies WHERE question = ?", [q]).fetchone() for q in questions)
            return {question: json.loads(reply) for question, reply in filter(None, found)}

    def put(self, replies: Mapping[str, object]) -> None:
        with self._open() as store:
            rows = [(question, json.dumps(reply)) for question, reply in replies.items()]
            store.executemany("INSERT OR IGNORE INTO replies VALUES (?, ?)", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, SECONDS_TO_WAIT_FOR_A_WRITER)) as store, store:
                store.execute("CREATE TABLE IF NOT EXISTS replies (question TEXT PRIMARY KEY, reply TEXT)")
                yield store
        except sqlite3.Error as error:
            raise HarnessError(f"Could not use {self.path}: {error}. Check the free disk space, or move it.") from None
