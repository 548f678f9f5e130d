"""One `apc serve`, with the OPA that it starts, and what its log shows."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path

from benchmarks.soak import processes
from benchmarks.soak.launcher import SETBACK
from benchmarks.soak.waiting import PATIENCE_SECONDS, Stalled, until

_REPOSITORY = Path(__file__).parents[2]


class Replica:
    def __init__(self, setback_file: Path, words: list[str], environment: Mapping[str, str]) -> None:
        self._port = processes.ReservedPort()
        self.url = f"http://127.0.0.1:{self._port.number}"
        self._setback_file, self._environment = setback_file, environment
        self._words = ["serve", *words, f"--port={self._port.number}"]
        setback_file.write_bytes(SETBACK.pack(0))
        self.opa_restarts = 0
        self._setback = 0.0
        # How far the time on the log's latest line was behind the machine's.
        self._logged_setback = 0.0
        self.tracebacks: list[str] = []
        self.launch()

    @property
    def pid(self) -> int:
        return self._process.pid

    def launch(self) -> None:
        self._is_listening, self._last_line = False, ""
        # The log is a pipe, which no limit on files reaches.
        self._process = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.soak.launcher", str(self._setback_file), *self._words],
            stderr=subprocess.PIPE,
            text=True,
            cwd=_REPOSITORY,
            env=self._environment,
        )
        self._reader = threading.Thread(target=self._read, args=[self._process.stderr], daemon=True)
        self._reader.start()

    def await_listening(self) -> None:
        until("a sidecar to listen", lambda: self._is_listening or not self._reader.is_alive())
        if not self._is_listening:
            raise Stalled(f"a sidecar did not start: {self._last_line}")

    def opa(self) -> list[int]:
        """Its children are OPA and a shell that watches over it."""
        return [pid for pid, name in processes.children(self.pid).items() if name != "sh"]

    def set_clock_back(self, seconds: float) -> None:
        self._setback += seconds
        with self._setback_file.open("r+b") as file:
            file.write(SETBACK.pack(int(self._setback * 1e9)))

    def logs_its_setback(self) -> bool:
        return self._logged_setback >= self._setback

    def kill(self) -> None:
        self._process.kill()
        self._reap()

    def stop(self) -> int:
        """Its exit status."""
        self._process.terminate()
        try:
            self._process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
        return self._reap()

    def close(self) -> None:
        self.kill()
        self._port.close()

    def _reap(self) -> int:
        status = self._process.wait()
        self._reader.join()
        if self._process.stderr:
            self._process.stderr.close()
        return status

    def _read(self, log: Iterable[str]) -> None:
        for self._last_line in log:
            try:
                line = json.loads(self._last_line)
            except ValueError:
                continue
            self._logged_setback = time.time() - datetime.fromisoformat(line["time"]).timestamp()
            self._is_listening |= "url" in line
            self.opa_restarts += line["message"].endswith("starting it again")
            if "traceback" in line:
                self.tracebacks.append(line["traceback"])
