"""Dremel's serving tree as Dask tasks. Each is one call into Rust, and what passes between them is bytes."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

from distributed import Client, Reschedule, get_worker

from ._dispatch import Dispatcher, Task
from ._native import Job, Spread

# More leaves keep every thread busy to the end, and fewer leave less to merge.
LEAVES_PER_THREAD = 8
# A leaf is what gets done again after a failure, so it stays within seconds.
TABLETS_PER_LEAF = 128
# But each task takes milliseconds of the one scheduler. Past this many, there is just one leaf for each thread.
MOST_LEAVES = 4096
# The states that one task merges.
FAN_IN = 16
# States of this mean size take far longer to merge than the exchange's tasks take to schedule.
EXCHANGE_BYTES = 1 << 20
# The exchange has a task for each sender and partition, so it has no more than this many of either.
WIDEST_EXCHANGE = 128
# Dask pauses a worker at 80% of its memory limit, and the states that it holds need room too.
SHARE_OF_WORKER_MEMORY = 0.6

# The job, and the build sides of its joins.
Started = tuple[Job, bytes]


def run(client: Client, job: Job, plan: Spread) -> tuple[list[bytes], float]:
    """The pieces of the result in order, and the share of the tablets that they cover."""
    with Dispatcher(client) as cluster:
        started = Task(start, job)
        stretches = {
            Task(scan, started, each.start, each.stop): len(each) for each in divide(plan.tablets, cluster.threads)
        }
        leaves = cluster.complete(list(stretches), lambda done: sum(map(stretches.__getitem__, done)) >= plan.enough)
        share = sum(map(stretches.__getitem__, leaves)) / plan.tablets if plan.tablets else 1.0
        if not plan.has_groups:
            return cluster.fetch(leaves), share
        return cluster.fetch([Task(finish, started, *reduce(cluster, started, leaves))]), share


def divide(tablets: int, threads: int) -> list[range]:
    turns = max(LEAVES_PER_THREAD, ceil(tablets / TABLETS_PER_LEAF / threads))
    return stretches_of(tablets, min(tablets, threads * max(1, min(turns, MOST_LEAVES // threads))))


def stretches_of(length: int, count: int) -> list[range]:
    """`count` ranges of nearly one size. Only neighbours go together, as some aggregates depend on order."""
    return [range(start, stop) for start, stop in pairwise(length * end // max(count, 1) for end in range(count + 1))]


def reduce(cluster: Dispatcher, started: Task, states: Sequence[Task]) -> Sequence[Task]:
    """Merges a level at a time, until the root can take what is left."""
    while len(states) > 1:
        if (
            cluster.threads > 1
            and len(states) <= WIDEST_EXCHANGE
            and cluster.size(states) >= EXCHANGE_BYTES * len(states)
        ):
            return exchange(started, states, min(cluster.threads, WIDEST_EXCHANGE))
        if len(states) <= FAN_IN:
            break
        families = stretches_of(len(states), ceil(len(states) / FAN_IN))
        states = cluster.complete([Task(merge, started, *states[each.start : each.stop]) for each in families])
    return states


def exchange(started: Task, states: Sequence[Task], count: int) -> list[Task]:
    """A task for each hash partition, which merges that partition of every state."""
    divided = [Task(partition, started, state, count) for state in states]
    return [Task(merge, started, *(Task(pick, parts, index) for parts in divided)) for index in range(count)]


def planned(job: Job) -> Spread:
    """The job on this worker. It is planned once, and the plan goes when Dask drops the job."""
    worker = get_worker()
    memory = worker.memory_manager.memory_limit
    return job.plan(worker.state.nthreads, int(memory * SHARE_OF_WORKER_MEMORY) if memory else None)


def stop_if_abandoned() -> None:
    """Dask cannot stop a task that is running, so a leaf looks whether anybody still waits for it."""
    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    if task is None or task.state == "cancelled":
        raise Reschedule


def start(job: Job) -> Started:
    return job, planned(job).broadcast()


def scan(started: Started, first: int, stop: int) -> bytes:
    job, sides = started
    return planned(job).scan(sides, first, stop, stop_if_abandoned)


def partition(started: Started, state: bytes, count: int) -> list[bytes]:
    return planned(started[0]).partition(state, count)


def pick(parts: list[bytes], index: int) -> bytes:
    """Dask moves a result whole, so each partition must be a result of its own."""
    return parts[index]


def merge(started: Started, *states: bytes) -> bytes:
    return planned(started[0]).merge(states)


def finish(started: Started, *states: bytes) -> bytes:
    return planned(started[0]).finish(states)
