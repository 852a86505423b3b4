#!/usr/bin/env python3
"""Divide each query's time among the stages of the work, by sampling it with Linux's perf.

Build with RUSTFLAGS="-C symbol-mangling-version=v0", so that each SIMD loop's symbol names its source.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import flat
import nested
from command import command, milliseconds

# A sample belongs to the first stage whose pattern its symbol matches. Snappy copies its literals with memmove.
STAGES = {
    "fetching": r"copy_to_iter|copy_page|filemap|xas_|pread|vfs_read",
    "system": r"kernel\.kallsyms|ld-linux",
    "decompression": r"snap|ZSTD|HUF_|memmove",
    "unpacking": r"5level(6hybrid|6unpack)|8encoding|8greatest",
    "aggregation": r"9aggregate|5group|4sort",
    "masks": r"5level|4bits",
    "moving values": r"5moves|6vector",
    "expressions": r"8function|5logic",
    "other": r"",
}
SAMPLED_MS = 500


def shares(line: list[str], runs: int) -> dict[str, float]:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        record = ["perf", "record", "--quiet", "--freq", "10000", "--output", f"{folder}/samples", "--"]
        script = ["perf", "script", "--input", f"{folder}/samples", "--fields", "ip,sym,dso", "--no-demangle"]
        # The runs follow each other closely, as the timed ones do: memory that has lain idle is slower to fault in.
        repeat = ["sh", "-c", f'for run in $(seq {runs}); do "$@" || exit; done', "sh"]
        subprocess.run(record + repeat + line, stdout=subprocess.DEVNULL, check=True)
        for sample in subprocess.run(script, capture_output=True, text=True, check=True).stdout.splitlines():
            counts[next(stage for stage, pattern in STAGES.items() if re.search(pattern, sample))] += 1
    return {stage: counts[stage] / counts.total() for stage in STAGES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="written by make_tables.py")
    parser.add_argument("--striate", required=True)
    parser.add_argument("--nested", action="store_true", help="leave the flat queries out")
    args = parser.parse_args()
    print(f"| ms | total | {' | '.join(STAGES)} |\n|---|{'--:|' * (1 + len(STAGES))}")
    for query in nested.QUERIES + ([] if args.nested else flat.QUERIES):
        line = command(args.striate, query.striate, args.folder)
        total = milliseconds(line)
        parts = shares(line, 3 + int(SAMPLED_MS / total)).values()
        print(f"| {query.name} | {total:.0f} | {' | '.join(f'{share * total:.0f}' for share in parts)} |", flush=True)


if __name__ == "__main__":
    main()
