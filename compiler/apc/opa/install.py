"""A script that installs one conda-forge package: install.py SPEC FOLDER."""

import asyncio
import os
import sys
from pathlib import Path


async def install(spec: str, folder: Path) -> None:
    import rattler

    gateway = rattler.Gateway(cache_dir=folder / "index")
    records = await rattler.solve(
        ["conda-forge"], [spec], gateway=gateway, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(
        records, folder / "prefix", cache_dir=folder / "packages", execute_link_scripts=False, show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], Path(sys.argv[2])))
    # The work is on disk, and rattler's worker threads need not outlive it through interpreter shutdown.
    os._exit(0)
