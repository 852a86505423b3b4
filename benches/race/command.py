"""Running the striate command on the race's tables."""

import subprocess
import time
from pathlib import Path
from string import Template


def command(striate: str, sql: str, folder: Path, *options: str) -> list[str]:
    """The command line for one thread, where `$name` in `sql` is a Parquet file in `folder`."""
    files = {path.stem: f"'{path}'" for path in folder.glob("*.parquet")}
    return [striate, "query", "--threads", "1", *options, Template(sql).substitute(files)]


def milliseconds(line: list[str], runs: int = 3) -> float:
    """The best time of a whole process."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(line, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return min(times) * 1e3
