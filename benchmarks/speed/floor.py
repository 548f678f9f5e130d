"""The least that a durable decision could cost: a constant policy's round trip, and one commit."""

import http.client
import json
import socket
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from apc.ir.node import to_json
from apc.language.canonical import Json
from apc.protocol.questions import Proposed
from apc.protocol.verdicts import Verdict
from apc.sidecar.service import Sidecar
from benchmarks.speed.rig import Caller

_RECORD = "x" * 1000


class Floor:
    def __init__(self, ask: Callable[[Json], Json], question: Json, database: Path) -> None:
        self._ask, self._question = ask, question
        self._connection = sqlite3.connect(database, isolation_level=None)
        for statement in (
            "PRAGMA journal_mode = WAL",
            "PRAGMA synchronous = FULL",
            "CREATE TABLE IF NOT EXISTS records (body)",
        ):
            self._connection.execute(statement)

    def __call__(self) -> float:
        start = time.perf_counter()
        answer = self._ask(self._question)
        self._connection.execute("INSERT INTO records VALUES (?)", [_RECORD])
        seconds = time.perf_counter() - start
        if answer != {"effect": "allow"}:
            raise SystemExit(f"the constant policy answered {answer}")
        return seconds

    def close(self) -> None:
        self._connection.close()


class StandardClient:
    """http.client on a connection that stays open."""

    def __init__(self, opa_socket: Path) -> None:
        self._connection = http.client.HTTPConnection("localhost")
        self._connection.sock = socket.socket(socket.AF_UNIX)
        self._connection.sock.connect(str(opa_socket))

    def __call__(self, question: Json) -> Json:
        self._connection.request("POST", "/v1/data/apc/floor/decision", json.dumps({"input": question}).encode())
        return dict(json.loads(self._connection.getresponse().read())["result"])

    def close(self) -> None:
        self._connection.close()


def real_question(caller: Caller) -> Json:
    """What the sidecar sends for the caller's next call, so that the floor carries as much."""
    questions, ask = [], Sidecar._ask

    def noted(sidecar: Sidecar, question: Proposed) -> Verdict:
        questions.append(question)
        return ask(sidecar, question)

    with mock.patch.object(Sidecar, "_ask", noted):
        caller()
    return dict(to_json(questions[-1]))
