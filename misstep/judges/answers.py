"""Judges' answers, kept as they return, so that none is paid for twice."""

import sqlite3
import threading
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from misstep.llm.errors import Failure

SEVERITIES = ("minor", "major", "critical")


class StepAnswer(BaseModel):
    verdict: str
    explanation: str | None
    category: str | None = None
    sub_flag: str | None = None
    severity: str | None = None


class Answer(BaseModel):
    """What one call gave, or the reason why it gave nothing."""

    steps: list[StepAnswer | None] = []  # a critique; None for a step that was not judged
    reply: dict[str, Any] = {}  # any other reply
    failure: Failure | None = None
    error: str | None = None
    tries: int = 0  # how often it has been asked for


class Answers:
    """A thread-safe SQLite cache of answers. With no path, it is in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(
            path or ":memory:", check_same_thread=False, isolation_level=None
        )
        self._db.execute(
            "CREATE TABLE IF NOT EXISTS answers "
            "(judge TEXT, question TEXT, answer TEXT, PRIMARY KEY (judge, question))"
        )

    def get(self, judge: str, question: str) -> Answer | None:
        with self._lock:
            row = self._db.execute(
                "SELECT answer FROM answers WHERE judge = ? AND question = ?", (judge, question)
            ).fetchone()
        return Answer.model_validate_json(row[0]) if row else None

    def put(self, judge: str, question: str, answer: Answer) -> None:
        with self._lock:
            self._db.execute(
                "REPLACE INTO answers VALUES (?, ?, ?)", (judge, question, answer.model_dump_json())
            )

    def close(self) -> None:
        self._db.close()
