"""`apc`, in a process whose time of day is set back: python -m benchmarks.soak.launcher FILE WORDS...

FILE holds the nanoseconds to take off, and may change at any moment. The machine's clock is never touched.
"""

import mmap
import struct
import sys
import time
from pathlib import Path

SETBACK = struct.Struct("q")


def set_back_by(path: Path) -> None:
    with path.open("rb") as file:
        setback = mmap.mmap(file.fileno(), SETBACK.size, access=mmap.ACCESS_READ)
    true_time = time.time_ns
    time.time_ns = lambda: true_time() - int(SETBACK.unpack(setback)[0])
    time.time = lambda: time.time_ns() / 1e9


if __name__ == "__main__":
    set_back_by(Path(sys.argv.pop(1)))
    from apc.cli import main

    main(prog_name="apc")
