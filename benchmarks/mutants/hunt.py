"""Runs a test once as it is, and again for each living mutant that changes one of its answers."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from apc.ir.node import encode
from apc.opa.binary import find_opa
from apc.opa.process import ManagedOpa
from benchmarks.mutants.engine import Exchange, SwitchedOpa
from benchmarks.mutants.removals import Mutant

_IDLE_ENGINES = 4

# The program, the bundle and a company's bundles.
_Setup = tuple[Path, bytes, tuple[bytes, ...]]


class Hunt:
    def __init__(self, mutants: Mapping[int, Mutant]) -> None:
        self.living = dict(mutants)
        self.killers: dict[int, str] = {}
        self.tests_run = 0
        self._engines: dict[_Setup, SwitchedOpa] = {}
        self._removed: int | None = None
        self._asked: dict[tuple[SwitchedOpa, Exchange], None] = {}

    def try_test(self, name: str, passes: Callable[[], bool]) -> None:
        self._asked.clear()
        if not passes():
            raise SystemExit(f"{name} fails with nothing removed")
        self.tests_run += 1
        reached = defaultdict(list)
        for engine, exchange in self._asked:
            for number in exchange.switches_read & self.living.keys():
                reached[number].append((engine, exchange))
        for number, asked in reached.items():
            if any(engine.changes(exchange, number) for engine, exchange in asked):
                self._removed = number
                if not passes():
                    del self.living[number]
                    self.killers[number] = name
                self._removed = None
        self._close_engines(keep=_IDLE_ENGINES)

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Meanwhile, whoever starts an OPA in this process gets one with switches."""

        def start(managed: Any, archive: bytes, others: Sequence[bytes] = (), *, timeout: float) -> None:
            managed.timeout, managed.setup = timeout, (find_opa(), archive, tuple(others))

        def query(managed: Any, rule: str, document: Any) -> Any:
            return self._answer(managed.setup, rule, encode(document).decode())

        try:
            with mock.patch.multiple(ManagedOpa, __init__=start, query=query, close=lambda _: None):
                yield
        finally:
            self._close_engines(keep=0)

    def _answer(self, setup: _Setup, rule: str, document: str) -> Any:
        # The last to be used is the last to be closed.
        engine = self._engines.pop(setup) if setup in self._engines else SwitchedOpa(*setup, self.living)
        self._engines[setup] = engine
        if self._removed is not None:
            return engine.mutated(rule, document, self._removed)
        exchange = engine.unmutated(rule, document)
        self._asked[engine, exchange] = None
        return json.loads(exchange.answer)

    def _close_engines(self, keep: int) -> None:
        while len(self._engines) > keep:
            self._engines.pop(next(iter(self._engines))).close()
