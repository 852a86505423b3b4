#!/usr/bin/env python3
"""Time the wheel and the memory limit, and check the answers. Install the wheel first: pip install ./bindings/python

files     the nested suite through Python, beside the command
memory    the nested suite on Arrow tables that are in memory already, beside DuckDB and Polars
prepared  a prepared plan on a file of 1,000 records, beside a prepared DuckDB statement
groups    many distinct groups under the command's memory limit, with its peak resident memory
"""

import argparse
import functools
import importlib
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any

from race import Rows, Runner, best_time, runners, same


def values(result: Any) -> Rows:
    import pyarrow as pa

    return [list(row.values()) for row in pa.table(result).to_pylist()]


def by_name(sql: str) -> str:
    """The query, with `$name` as a table's name."""
    return Template(sql).substitute({name: name for name in Template(sql).get_identifiers()})


def compare(engines: dict[str, Callable[[Any], tuple[list[Runner], list[object]]]], args: argparse.Namespace) -> None:
    """Prints each engine's time on each nested query, and the lead of the last over the fastest of the rest."""
    reference, leads = runners(args.folder, args.threads, args.striate)["duckdb"][0], []
    print(f"{'ms':14}" + "".join(f"{engine:>12}" for engine in engines) + f"{'lead':>8}")
    for query in importlib.import_module("nested").QUERIES:
        if args.only and query.name not in args.only:
            continue
        want = reference(query.duckdb[0])
        times = [best_time(engine, *ways(query), want, args.runs) for engine, ways in engines.items()]
        leads.append(min(times[:-1]) / times[-1])
        print(f"{query.name:14}" + "".join(f"{each * 1e3:12.1f}" for each in times) + f"{leads[-1]:8.2f}", flush=True)
    print(f"geometric mean {math.prod(leads) ** (1 / len(leads)):.2f}x, worst {min(leads):.2f}x")


def through_python(sql: str, table: Callable[[str], Any], threads: int) -> tuple[list[Runner], list[object]]:
    import striate

    tables = {name: table(name) for name in Template(sql).get_identifiers()}
    return [lambda sql: values(striate.query(sql, threads=threads, **tables))], [by_name(sql)]


def files(args: argparse.Namespace) -> None:
    command = runners(args.folder, args.threads, args.striate)["striate"]

    def python(query: Any) -> tuple[list[Runner], list[object]]:
        return through_python(query.striate, lambda name: args.folder / f"{name}.parquet", args.threads)

    compare({"command": lambda query: (command, [query.striate]), "striate": python}, args)


def memory(args: argparse.Namespace) -> None:
    """Polars gets its own frames, made beforehand, so that it is not charged for converting."""
    import duckdb
    import polars
    import pyarrow.parquet

    duck = duckdb.connect(config={"threads": args.threads})

    @functools.cache
    def table(name: str) -> Any:
        loaded = pyarrow.parquet.read_table(args.folder / f"{name}.parquet")
        duck.register(name, loaded)
        return loaded

    @functools.cache
    def frame(name: str) -> Any:
        return polars.DataFrame(table(name)).lazy()

    def duckdb_ways(query: Any) -> tuple[list[Runner], list[object]]:
        for name in Template(query.striate).get_identifiers():
            frame(name)
        return [lambda sql: duck.execute(by_name(sql)).fetchall()], query.duckdb

    def frames(engine: Any) -> Runner:
        return lambda plan: plan(frame).collect(engine=engine).rows()

    engines = {
        "duckdb": duckdb_ways,
        "polars": lambda query: ([frames("streaming"), frames("in-memory")], query.polars),
        "striate": lambda query: through_python(query.striate, table, args.threads),
    }
    compare(engines, args)


def median_time(call: Callable[[], object]) -> float:
    """Seconds a call, over half a second of calls."""
    times: list[float] = []
    end = time.perf_counter() + 0.5
    while (start := time.perf_counter()) < end:
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def prepared(args: argparse.Namespace) -> None:
    """DuckDB's file is on tmpfs, and it caches the footer. We are timed both reading it anew, and keeping it."""
    import duckdb
    import pyarrow.parquet
    import striate

    records = next(pyarrow.parquet.ParquetFile(args.folder / "orders.parquet").iter_batches(1000))
    amounts = "list_sum([i.amount FOR i IN item])"
    queries = {
        "sum": ("SELECT SUM(item.amount) FROM t WHERE shop > $1", f"SELECT SUM({amounts}) FROM t WHERE shop > $1"),
        "by country": (
            "SELECT country, SUM(item.amount) FROM t WHERE shop > $1 GROUP BY 1 ORDER BY 1",
            f"SELECT country, SUM({amounts}) FROM t WHERE shop > $1 GROUP BY 1 ORDER BY 1",
        ),
    }
    print(f"{'us':14}{'duckdb':>12}{'striate':>12}{'lead':>8}{'footer kept':>14}{'lead':>8}")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        path = Path(folder) / "t.parquet"
        pyarrow.parquet.write_table(pyarrow.table(records), path)
        file, duck = path.read_bytes(), duckdb.connect(config={"threads": 1})
        duck.execute(f"SET parquet_metadata_cache = true; CREATE VIEW t AS FROM '{path}'")

        def race(name: str, ours: str, theirs: str) -> None:
            plan = striate.prepare(ours, {"1": int}, t=file, threads=1)
            duck.execute(f"PREPARE statement AS {theirs}")
            (execute,) = duck.extract_statements("EXECUTE statement(10)")
            if not same(values(plan.run({"1": 10})), duck.execute(execute).fetchall(), 1e-9):
                sys.exit(f"{name}: wrong answer")
            peer = median_time(lambda: duck.execute(execute).fetchall())
            anew, kept = median_time(lambda: plan.run({"1": 10}, t=file)), median_time(lambda: plan.run({"1": 10}))
            print(
                f"{name:14}{peer * 1e6:12.0f}{anew * 1e6:12.0f}{peer / anew:8.1f}{kept * 1e6:14.0f}{peer / kept:8.1f}"
            )

        for name, (ours, theirs) in queries.items():
            race(name, ours, theirs)


def groups(args: argparse.Namespace) -> None:
    """Keys are scattered over 63 bits. Those of the first fifth come a second time, at the end of the file."""
    count, path = args.groups, args.folder / "groups" / f"{args.groups}.parquet"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        key = f"((i % {count})::HUGEINT * 6364136223846793005 % 9223372036854775808)::BIGINT"
        rows = f"SELECT {key} AS k, i % {count} AS v FROM range({count + count // 5}) AS t(i)"
        # In another process, since a child's peak memory starts from its parent's.
        script = "import sys, duckdb; duckdb.sql('SET enable_progress_bar = false'); duckdb.sql(sys.argv[1])"
        subprocess.run([sys.executable, "-c", script, f"COPY ({rows}) TO '{path}'"], check=True)
    twice = count // 5
    weighted = count * (count - 1) // 2 + 3 * (twice * (twice - 1) // 2)
    each = "SELECT {key} AS key, COUNT(*) AS n, SUM(v) AS s FROM '{path}' GROUP BY 1"
    checked = "SELECT COUNT(*), SUM(n), SUM(n * s) FROM ({each})"
    queries = {
        "integer keys": (checked.format(each=each.format(key="k", path=path)), [count, count + twice, weighted]),
        "text keys": (checked.format(each=each.format(key="k::TEXT", path=path)), [count, count + twice, weighted]),
        "distinct": (f"SELECT COUNT(DISTINCT k) FROM '{path}'", [count]),
    }
    for name, (sql, want) in queries.items():
        if args.only and name not in args.only:
            continue
        limits = ["--threads", str(args.threads), "--memory-limit", args.memory_limit]
        start = time.perf_counter()
        child = subprocess.Popen([args.striate, "query", *limits, "--format", "csv", sql], stdout=subprocess.PIPE)
        _, status, usage = os.wait4(child.pid, 0)
        if status or not child.stdout or [int(value) for value in child.stdout.readlines()[1].split(b",")] != want:
            sys.exit(f"{name}: wrong answer")
        print(
            f"{name:14}{time.perf_counter() - start:6.1f} s, at most {usage.ru_maxrss * 1024 / 1e6:.0f} MB", flush=True
        )


def main() -> None:
    modes = {mode.__name__: mode for mode in (files, memory, prepared, groups)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("folder", type=Path, help="written by make_tables.py")
    parser.add_argument("--striate", default="target/release/striate", help="the release binary")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="*", help="names of queries")
    parser.add_argument("--groups", type=int, default=50_000_000)
    parser.add_argument("--memory-limit", default="256MB")
    args = parser.parse_args()
    os.environ["POLARS_MAX_THREADS"] = str(args.threads)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-args.threads :])
    modes[args.mode](args)


if __name__ == "__main__":
    main()
