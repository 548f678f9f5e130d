"""Starting OPA is most of a small test's cost, so each worker keeps one real OPA that holds every test's bundle.

Bundles have the same library, and conditions are named after their meaning. So they differ only in their data, which
each query names.
"""

import io
import json
import re
import subprocess
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from apc.errors import OpaUnavailable
from apc.opa.binary import find_opa
from apc.opa.client import OpaClient
from apc.opa.endpoint import Endpoint
from apc.opa.process import ManagedOpa
from tests.support.waiting import eventually

# The modules that start an OPA for a gate or for the analysis.
STARTERS = (
    "apc.analysis.recorded.engine",
    "apc.analysis.subject",
    "apc.backends.local",
    "apc.scenarios.runner",
    "apc.scenarios.what_if",
)
CONDITIONS = "apc/conditions/conditions.rego"
RULE = """
{name} := answer if {{
	answer := data.apc.{path} with data.apc.compiled as data.bundles[input.bundle] with input as input.document
}}
"""


class SharedOpas:
    """One for each version of OPA."""

    def __init__(self):
        self._servers = {}

    def lend(self, archive, others=(), *, timeout, wait=True):
        if others:
            return ManagedOpa(archive, others, timeout=timeout)
        with tarfile.open(fileobj=io.BytesIO(archive)) as members:
            files = {member.name: members.extractfile(member).read() for member in members}
        if (program := find_opa()) not in self._servers:
            self._servers[program] = Server(program, files)
        return self._servers[program].load(files, timeout)

    def close(self):
        for server in self._servers.values():
            server.close()


class Server:
    def __init__(self, program, files):
        self._folder = tempfile.TemporaryDirectory(prefix="apc-shared-")
        folder = Path(self._folder.name)
        self._modules = {name: text for name, text in files.items() if name.endswith(".rego") and name != CONDITIONS}
        self._conditions, self._bundles, self._rules = set(), set(), set()
        for number, text in enumerate(self._modules.values()):
            (folder / f"{number}.rego").write_bytes(text)
        self.endpoint = Endpoint(socket_path=folder / "opa.sock")
        flags = ["--disable-telemetry", "--log-level=error", "--optimize-store-for-read-speed"]
        command = [program, "run", "--server", *flags, f"--addr=unix://{self.endpoint.socket_path}", *folder.iterdir()]
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self._client = OpaClient(self.endpoint, timeout=60)
        assert eventually(self._is_up)

    def load(self, files, timeout):
        for name, text in files.items():
            if name.endswith(".rego") and name not in (CONDITIONS, *self._modules):
                self._put(f"policies/{name}", text)
                self._modules[name] = text
            assert self._modules.get(name, text) == text, f"a bundle that changes {name} needs an OPA of its own"
        head, *rules = files[CONDITIONS].split(b"\n# Condition: ")
        by_name = {re.search(rb"\n(?:when|number)_\w+", rule)[0]: rule for rule in rules}
        if fresh := [rule for name, rule in by_name.items() if name not in self._conditions]:
            text = b"\n# ".join([head[head.index(b"package") :], *fresh])
            self._put(f"policies/conditions-{len(self._conditions)}", text)
            self._conditions.update(by_name)
        compiled = json.loads(files["data.json"])["apc"]["compiled"]
        if compiled["revision"] not in self._bundles:
            self._put(f"data/bundles/{compiled['revision']}", json.dumps(compiled).encode())
            self._bundles.add(compiled["revision"])
        return Loan(self, compiled["revision"], timeout)

    def wrapper_of(self, rule):
        name = rule.replace("/", "_")
        if name not in self._rules:
            text = "package shared\nimport rego.v1\n" + RULE.format(name=name, path=rule.replace("/", "."))
            self._put(f"policies/shared-{name}", text.encode())
            self._rules.add(name)
        return f"shared/{name}"

    def close(self):
        self._client.close()
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()

    def _is_up(self):
        """The socket's file is there a moment before OPA listens on it."""
        with suppress(OpaUnavailable):
            return self._client.get("/health") is not None
        return False

    def _put(self, path, body):
        status, reply = self._client._request("PUT", f"/v1/{path}", body)
        assert status < 300, reply


class Loan:
    """It offers only queries, so a test of OPA's process cannot use one by mistake."""

    def __init__(self, server, revision, timeout):
        self._server, self._revision, self.timeout = server, revision, timeout
        self._client = OpaClient(server.endpoint, timeout=timeout)

    def await_start(self):
        """It was serving before it was lent."""

    def query(self, rule, document):
        asked = {"bundle": self._revision, "document": document}
        return self._client.evaluate(self._server.wrapper_of(rule), asked).get("result")

    def close(self):
        self._client.close()
