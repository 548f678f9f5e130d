"""A real OPA that serves one bundle with switches, and says which of them each query read."""

import io
import json
import re
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apc.bundle.build import Bundle
from apc.errors import OpaUnavailable
from apc.opa.client import OpaClient
from apc.opa.endpoint import Endpoint
from benchmarks.mutants.removals import Mutant
from benchmarks.mutants.switches import with_switches

_PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Exchange:
    """Input and answer are JSON text, so that a test cannot change them afterwards."""

    rule: str
    document: str
    answer: str
    switches_read: frozenset[int]


class SwitchedOpa:
    def __init__(self, program: Path, archive: bytes, others: Sequence[bytes], mutants: Mapping[int, Mutant]) -> None:
        self._exchanges: dict[tuple[str, str], Exchange] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="apc-mutants-")
        bundle, socket, log = (Path(self._folder.name, name) for name in ("bundle.tar.gz", "opa.sock", "opa.log"))
        bundle.write_bytes(Bundle(with_switches(_files_in(archive), mutants), "", {}, ()).archive())
        command = [str(program), "run", "--server", "--disable-telemetry", f"--addr=unix://{socket}", "-b", str(bundle)]
        for number, other in enumerate(others):
            (path := bundle.with_name(f"other-{number}.tar.gz")).write_bytes(other)
            command += ["-b", str(path)]
        with log.open("wb") as output:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        self._log = log.open("rb")
        self._client = OpaClient(Endpoint(socket_path=socket), timeout=_PATIENCE_SECONDS)
        while not self._is_up():
            if self._process.poll() is not None:
                raise SystemExit(f"OPA refuses the library with switches: {log.read_text()}")
            time.sleep(0.02)

    def unmutated(self, rule: str, document: str) -> Exchange:
        if (rule, document) not in self._exchanges:
            self._log.seek(0, io.SEEK_END)
            answer = json.dumps(self._client.query(rule, json.loads(document)))
            read = frozenset(map(int, re.findall(rb'"switch (\d+)"', self._log.read())))
            self._exchanges[rule, document] = Exchange(rule, document, answer, read)
        return self._exchanges[rule, document]

    def mutated(self, rule: str, document: str, number: int) -> Any:
        known = self._exchanges.get((rule, document))
        if known and number not in known.switches_read:
            return json.loads(known.answer)
        return self._client.query(rule, json.loads(document) | {"removed": number})

    def changes(self, exchange: Exchange, number: int) -> bool:
        try:
            return bool(self.mutated(exchange.rule, exchange.document, number) != json.loads(exchange.answer))
        except OpaUnavailable:
            return True

    def close(self) -> None:
        self._client.close()
        self._process.kill()
        self._process.wait()
        self._log.close()
        self._folder.cleanup()

    def _is_up(self) -> bool:
        try:
            self._client.get("/health")
        except OpaUnavailable:
            return False
        return True


def _files_in(archive: bytes) -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        return {member.name: content.read() for member in members if (content := members.extractfile(member))}
