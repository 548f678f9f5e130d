"""What is soaked: a store, and two replicas on it."""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from apc.opa.binary import find_opa
from apc.sidecar.access import tokens
from apc.sidecar.clock import system_clock
from apc.sidecar.stores import open_store
from benchmarks.soak.postgres import Postgres
from benchmarks.soak.replica import Replica


@dataclass
class Deployment:
    store: str
    postgres: Postgres | None
    replicas: list[Replica]
    # By role.
    tokens: dict[str, str]
    environment: dict[str, str]

    def apc(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "apc", *words]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)


@contextmanager
def deployed(kind: str, manifests: Sequence[Any], replicas: int = 2) -> Iterator[Deployment]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="apc-soak-", ignore_cleanup_errors=True)))
        (folder / "policies").mkdir()
        (folder / "policies" / "soak.yaml").write_text(yaml.safe_dump_all(manifests))
        postgres = stack.enter_context(closing(Postgres(fsync=True))) if kind == "postgresql" else None
        store = postgres.url() if postgres else str(folder / "state.db")
        with closing(open_store(store)) as opened, opened.write() as writer:
            issued = {
                role: tokens.create(writer, role, f"a-{role}", (), by="soak", now=system_clock())[1]
                for role in ("host", "reviewer")
            }
        # Of the user's own settings, a webhook above all must not hear of this.
        environment = {name: text for name, text in os.environ.items() if name == "APC_CLOCK" or name[:4] != "APC_"}
        environment |= {"APC_STORE": store, "APC_KEY": secrets.token_hex(32), "APC_OPA": str(find_opa())}
        started = [
            stack.enter_context(closing(Replica(folder / f"setback-{number}", [str(folder / "policies")], environment)))
            for number in range(replicas)
        ]
        for replica in started:
            replica.await_listening()
        yield Deployment(store, postgres, started, issued, environment)
