"""The memory that `apc audit verify` and `export` need, as a store grows: python -m benchmarks.audit_memory"""

import argparse
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from apc.ir.registers import State
from apc.sidecar.access.keys import Key
from apc.sidecar.clock import system_clock
from apc.sidecar.records import evidence, journal
from apc.sidecar.sessions import envelopes
from apc.sidecar.stores import open_store
from benchmarks.soak.postgres import Postgres

MOST_GROWTH = 1.25
SHORT_SESSION = 5
# The peak that the kernel reports to a parent includes the parent's own memory at the fork.
_MEASURED = """
import atexit, re, sys
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr))
from apc.cli import main
main()
"""


def fill(path: Path, sessions: int, length: int) -> None:
    """Chains as the sidecar appends them, without asking OPA. One record in five is a denial with its arguments."""
    with closing(open_store(path)) as store, store.write() as writer:
        key, now = Key.load(store.key_path), system_clock() - 1000 * sessions * length
        for _ in range(sessions):
            root = envelopes.new_principal(key, {"agent": "clerk", "started_at": now})
            writer.add_session(root.id, State((), (), (), 0, 0, {}), now)
            writer.save_principal(root)
            for position in range(length):
                now += 1000
                is_denied = position % 5 == 4
                fields = {"effect": "deny" if is_denied else "allow", "principal": root.id, "resources": ["x" * 400]}
                payload = {"args": {"id": position}} if is_denied else None
                evidence.append(writer, root.id, "call" if position else "open", now, fields, payload)
                if position == 0:
                    journal.anchor(writer, [writer.head(root.id)], now)


@contextmanager
def copied(path: Path) -> Iterator[str]:
    """The same evidence in a PostgreSQL of its own."""
    with closing(Postgres()) as server:
        open_store(server.url()).close()
        with closing(sqlite3.connect(path)) as source, psycopg.connect(server.url()) as target:
            target.execute("DELETE FROM apc.sessions")
            for table in ("sessions", "principals", "records", "payloads"):
                with target.cursor().copy(f"COPY apc.{table} FROM STDIN") as copy:
                    for row in source.execute(f"SELECT * FROM {table}"):
                        copy.write_row(row)
            target.execute("ANALYZE")
        yield server.url()


def measure(store: str, command: str, records: int) -> tuple[float, float]:
    """Peak megabytes and seconds, of a command that has really gone through that many records."""
    words = ["audit", command, f"--store={store}", *(["--with-arguments"] if command == "export" else [])]
    start = time.monotonic()
    with subprocess.Popen(
        [sys.executable, "-c", _MEASURED, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout
        assert process.stderr
        if command == "export":
            seen = sum('"session":"journal"' not in line for line in process.stdout)
        else:
            seen = sum(int(line.split()[1].replace(",", "")) for line in process.stdout if line.startswith("ok:"))
        complaints = process.stderr.read()
    if process.returncode or seen != records:
        raise SystemExit(f"apc audit {command} went through {seen} of {records} records: {complaints}")
    return int(complaints.split()[-1]) / 1024, time.monotonic() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    many = parser.parse_args().records // SHORT_SESSION * SHORT_SESSION
    few = 20_000
    if many <= few:
        parser.error(f"--records must be above {few}, the size that it is held against")
    peaks: dict[tuple[str, str], list[float]] = {}
    print(f"{'records':>9}{'sessions':>10}  {'store':12}{'command':8}{'peak MB':>8}{'seconds':>9}")
    for records, length in ((few, SHORT_SESSION), (many, many), (many, SHORT_SESSION)):
        with tempfile.TemporaryDirectory(prefix="apc-") as folder:
            path = Path(folder, "state.db")
            fill(path, records // length, length)
            with copied(path) as url:
                for kind, store in (("sqlite", str(path)), ("postgresql", url)):
                    for command in ("verify", "export"):
                        peak, seconds = measure(store, command, records)
                        peaks.setdefault((kind, command), []).append(peak)
                        row = f"{records:9}{records // length:10}  {kind:12}{command:8}{peak:8.1f}{seconds:9.1f}"
                        print(row, flush=True)
    return int(any(max(found) > MOST_GROWTH * found[0] for found in peaks.values()))


if __name__ == "__main__":
    sys.exit(main())
