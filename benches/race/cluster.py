#!/usr/bin/env python3
"""Check and time the serving tree on loopback. Install the wheel first: pip install './bindings/python[distributed]'

answers   every query of the race on two workers, against its local answer
scaling   a long job on one worker and on two
faults    that job, with one of two workers killed or frozen a third of the way through
costs     what a tablet, a file, a task and a partial state cost
"""

import argparse
import importlib
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import striate
from distributed import Client, get_task_stream
from embedded import by_name, values
from race import SUITES, same

sys.path.append(str(Path(__file__).parents[2] / "bindings/python/examples"))
from two_workers import loopback_cluster  # noqa: E402

JOB = "SELECT country, SUM(item.amount) FROM orders GROUP BY 1 ORDER BY 1"


@contextmanager
def workers(count: int) -> Iterator[Client]:
    with loopback_cluster(count) as cluster, Client(cluster) as client:
        yield client


@contextmanager
def repeated(file: Path, times: int) -> Iterator[Path]:
    """A folder of links to one file, which makes a long job that stays in the page cache."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(times):
            Path(folder, f"{number}.parquet").symlink_to(file.resolve())
        yield Path(folder)


def timed(call: Callable[..., Any], *args: Any, **keywords: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call(*args, **keywords)
    return time.perf_counter() - start, result


def race(args: argparse.Namespace) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The name, SQL and tables of each query."""
    tables = {path.stem: striate.Table(path) for path in args.folder.glob("*.parquet")}
    for suite in args.suites:
        for query in importlib.import_module(suite).QUERIES:
            yield query.name, by_name(query.striate), tables


def answers(args: argparse.Namespace) -> None:
    print(f"{'ms':14}{'one thread':>12}{'two workers':>12}")
    with workers(2) as client:
        for name, sql, tables in race(args):
            local, want = timed(striate.query, sql, threads=1, **tables)
            spread, got = timed(striate.query, sql, client=client, **tables)
            is_equal = pa.table(got) == pa.table(want)
            assert is_equal or same(values(got), values(want), 1e-9), name
            print(f"{name:14}{local * 1e3:12.0f}{spread * 1e3:12.0f}  {'equal' if is_equal else 'equal to 1e-9'}")


def long_job(args: argparse.Namespace, client: Client | None, orders: Path) -> float:
    """The seconds that it takes. Its answer is checked against that of one file."""
    one = values(striate.query(JOB, orders=args.folder / "orders.parquet"))
    seconds, got = timed(striate.query, JOB, orders=orders, client=client, threads=1)
    assert values(got) == [[country, total * args.copies] for country, total in one]
    return seconds


def scaling(args: argparse.Namespace) -> None:
    with repeated(args.folder / "orders.parquet", args.copies) as orders:
        print(f"one thread, no cluster: {long_job(args, None, orders):.2f} s")
        best = {}
        for count in (1, 2):
            with workers(count) as client:
                times = [long_job(args, client, orders) for _ in range(args.runs)]
            best[count] = min(times)
            print(f"workers: {count}, seconds: {', '.join(f'{each:.2f}' for each in times)}", flush=True)
        print(f"two workers are {best[1] / best[2]:.2f}x as fast as one")


def faults(args: argparse.Namespace) -> None:
    with repeated(args.folder / "orders.parquet", args.copies) as orders, workers(2) as client:
        usual = long_job(args, client, orders)
        print(f"no fault: {usual:.2f} s")
        for name, fault in [("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP)]:
            client.wait_for_workers(2)
            victim = min(client.run(os.getpid).values())
            (timer := threading.Timer(usual / 3, os.kill, [victim, fault])).start()
            try:
                print(f"one worker {name}: {long_job(args, client, orders):.2f} s, exact", flush=True)
            finally:
                timer.join()
                if fault == signal.SIGSTOP:
                    os.kill(victim, signal.SIGCONT)


def costs(args: argparse.Namespace) -> None:
    print(f"{'':14}{'leaves':>8}{'leaf ms':>10}{'state bytes':>14}{'merge ms':>10}{'root bytes':>12}{'root ms':>10}")
    with workers(2) as client:
        for name, sql, tables in race(args):
            with get_task_stream(client) as stream:
                striate.query(sql, client=client, **tables)
            work: dict[str, list[tuple[float, int]]] = {"scan": [], "merge": [], "finish": []}
            for task in stream.data:
                seconds = sum(
                    each["stop"] - each["start"] for each in task["startstops"] if each["action"] == "compute"
                )
                work.get(task["key"][0].split("-")[1], []).append((seconds, task["nbytes"]))
            ms, size = ({kind: sum(each[at] for each in done) for kind, done in work.items()} for at in (0, 1))
            leaves = len(work["scan"])
            print(
                f"{name:14}{leaves:8}{1e3 * ms['scan'] / leaves:10.1f}{size['scan'] / leaves:14.0f}"
                f"{1e3 * ms['merge']:10.1f}{size['merge'] or size['scan']:12.0f}{1e3 * ms['finish']:10.1f}"
            )

        files = 2000
        with repeated(args.folder / "orders.parquet", files) as orders:
            seconds, table = timed(striate.Table, orders)
        print(f"opening a file of orders: {1e6 * seconds / files:.0f} µs")

        # With nothing to scan, what is left is the tree. Scheduler, client and workers share the cores.
        with tempfile.TemporaryDirectory() as folder:
            pq.write_table(pa.table({"x": range(1000)}), path := Path(folder, "t.parquet"), row_group_size=1)
            table, tree = striate.Table(path), importlib.import_module("striate._tree")
            for leaves in (2, 1000):
                vars(tree).update(LEAVES_PER_THREAD=leaves // 2, TABLETS_PER_LEAF=1000)
                runs = [timed(striate.query, "SELECT SUM(x) FROM t", t=table, client=client) for _ in range(args.runs)]
                print(f"a tree of {leaves} leaves over 1,000 records: {1e3 * min(each for each, _ in runs):.0f} ms")


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (answers, scaling, faults, costs)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folder", type=Path, help="written by make_tables.py")
    parser.add_argument("--suites", nargs="*", default=SUITES, help="modules that have QUERIES")
    parser.add_argument("--copies", type=int, default=300, help="of orders.parquet in the long job")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    measures[arguments.measure](arguments)
