"""Submitting tasks to Dask, and submitting them again when a worker holds them up.

Dask places tasks, moves their results, and repeats the work of a worker that has died. It waits for a worker that is
only slow, and for minutes for one that is frozen. So a task here has copies, and the first to finish counts.
"""

import asyncio
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import count
from typing import Any, Self, cast

from distributed import Client, Future
from distributed.scheduler import heartbeat_interval

# The seconds with no task finishing after which we look at the workers. No task is copied sooner.
PATIENCE = 1.0
# A worker that has missed this many heartbeats is taken to be frozen.
MISSED_HEARTBEATS = 4
# The workers that may run one task at once.
MOST_COPIES = 3


class Task:
    """A call, in which other tasks stand for their results."""

    def __init__(self, function: Callable[..., object], *args: object) -> None:
        self.function, self.args = function, args
        self.inputs = [arg for arg in args if isinstance(arg, Task)]
        # Each copy, from the oldest, with the results that it was given.
        self.copies: dict[Future, list[Future]] = {}
        # The workers that had it when it was last copied.
        self.runners: set[str] = set()


class Dispatcher:
    """One query's use of a cluster. Leaving it releases every task."""

    def __init__(self, client: Client) -> None:
        if client.asynchronous:
            raise ValueError("the client must not be asynchronous, since a query blocks")
        self.client, self.begun = client, time.monotonic()
        self.token, self.numbers = uuid.uuid4().hex, count()
        self.submitted: set[Task] = set()
        self.changed = threading.Event()
        # The threads of each worker that answers, and the workers that get no more of this query's tasks.
        self.workers: dict[str, int] = {}
        self.avoided: set[str] = set()
        # Those that a later copy has beaten since the last survey.
        self.outrun: set[str] = set()
        self.survey()
        self.threads = max(1, sum(self.workers.values()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.drop(self.submitted)

    def complete(self, tasks: Sequence[Task], is_enough: Callable[[list[Task]], bool] | None = None) -> list[Task]:
        """Runs the tasks and what they need, until all are done or enough are. Gives those that are done, in order."""
        began = progressed = time.monotonic()
        patience, before = PATIENCE, None
        while True:
            self.changed.clear()
            done = [task for task in tasks if self.result(task)]
            if len(done) == len(tasks) or is_enough and is_enough(done):
                self.drop(set(tasks) - set(done))
                return done
            if self.outrun:
                self.survey()
            ready, now = self.ready(tasks), time.monotonic()
            self.submit([task for task in ready if not task.copies], self.trusted(self.workers) if self.avoided else [])
            if ready != before:
                # Until some task shows how long they take, they may take as long as the query has so far.
                usual = (now - began) * min(1, self.threads / len(done)) if done else (began - self.begun) / 2
                progressed, patience, before = now, max(PATIENCE, 2 * usual), ready
            if not self.changed.wait(PATIENCE):
                self.survey()
                if time.monotonic() - progressed >= patience and self.back_up(self.ready(tasks)):
                    progressed, patience = time.monotonic(), 2 * patience

    def fetch(self, tasks: Sequence[Task]) -> list[bytes]:
        """Runs the tasks, and brings their results here. A worker can freeze during that too."""
        while True:
            results = [self.result(task) for task in self.complete(tasks)]
            if not all(results):
                continue
            gathering = self.client.gather(results, asynchronous=True)
            arrival = asyncio.run_coroutine_threadsafe(gathering, cast(Any, self.client.loop).asyncio_loop)
            try:
                while results == [self.result(task) for task in tasks]:
                    try:
                        return arrival.result(PATIENCE)
                    except TimeoutError:
                        if arrival.done():
                            return arrival.result()
                        self.survey()
            finally:
                arrival.cancel()

    def size(self, tasks: Iterable[Task]) -> int:
        """The bytes of their results."""
        keys = [result.key for task in tasks if (result := self.result(task))]
        return sum(self.client.nbytes(keys, summary=False).values())

    def result(self, task: Task) -> Future | None:
        """The copy that has finished, if one has. The others are then dropped. If one has failed, so does this."""
        for place, copy in enumerate(task.copies):
            if copy.status in ("error", "cancelled"):
                copy.result()
            elif copy.status == "finished":
                if place > 0:
                    self.outrun |= task.runners
                self.drop([task], keep=[copy])
                return copy
        return None

    def ready(self, tasks: Sequence[Task]) -> list[Task]:
        """The unfinished tasks, among these and what they need, whose inputs are all there."""
        ready, seen, waiting = [], set(tasks), [task for task in tasks if not self.result(task)]
        for task in waiting:
            missing = [needed for needed in task.inputs if not self.result(needed)]
            if not missing:
                ready.append(task)
            waiting += [needed for needed in missing if needed not in seen]
            seen.update(missing)
        return ready

    def submit(self, tasks: Iterable[Task], workers: list[str]) -> None:
        """Starts a copy of each task, on one of `workers`, or on any if there are none."""
        calls: dict[str, dict[Task, list[Any]]] = defaultdict(dict)
        for task in tasks:
            results = {needed: self.result(needed) for needed in task.inputs}
            # An input may have been lost just now.
            if all(results.values()):
                args = [results[arg] if isinstance(arg, Task) else arg for arg in task.args]
                calls[task.function.__name__][task] = [task.function, *args]
        for name, alike in calls.items():
            keys = [(f"striate-{name}-{self.token}", next(self.numbers)) for _ in alike]
            copies = self.client.map(call, list(alike.values()), key=keys, workers=workers or None, pure=False)
            for (task, args), copy in zip(alike.items(), copies, strict=True):
                task.copies[copy] = [arg for arg in args if isinstance(arg, Future)]
                self.submitted.add(task)
                copy.add_done_callback(lambda _: self.changed.set())

    def drop(self, tasks: Iterable[Task], keep: Container[Future] = ()) -> None:
        for task in tasks:
            for copy in [copy for copy in task.copies if copy not in keep]:
                del task.copies[copy]
                copy.release()

    def trusted(self, workers: Iterable[str]) -> list[str]:
        """Those of `workers` that are not avoided, or else all of them."""
        return [worker for worker in workers if worker not in self.avoided] or list(workers)

    def survey(self) -> None:
        """Finds the workers that answer. Drops what the others hold, and the tasks that they or the outrun have."""
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        # Going by the latest heartbeat needs no clock of ours, and excuses a pause of the scheduler's.
        latest = max((worker["last_seen"] for worker in workers.values()), default=0)
        earliest = latest - MISSED_HEARTBEATS * heartbeat_interval(len(workers))
        self.workers = {name: worker["nthreads"] for name, worker in workers.items() if worker["last_seen"] >= earliest}
        frozen = workers.keys() - self.workers.keys()
        laggards, self.outrun = frozen | self.outrun, set()
        self.avoided |= laggards
        if not laggards or not self.submitted:
            return
        processing, holding = self.client.processing(), self.client.has_what()
        stuck = {key for worker in laggards for key in processing.get(worker, ())}
        lost = {key for worker in frozen for key in holding.get(worker, ())}
        sound = {
            copy
            for task in self.submitted
            for copy, inputs in task.copies.items()
            if copy.key not in stuck and copy.key not in lost
            if copy.done() or not any(each.key in lost for each in inputs)
        }
        self.drop(self.submitted, keep=sound)

    def back_up(self, tasks: Iterable[Task]) -> bool:
        """Gives a copy of one of these tasks to each idle thread, and says whether there was any."""
        processing = self.client.processing()
        runners = {key: worker for worker, keys in processing.items() for key in keys}
        idle = {worker: threads - len(processing.get(worker, ())) for worker, threads in self.workers.items()}
        has_copied = False
        for task in sorted((task for task in tasks if task.copies), key=lambda task: len(task.copies)):
            running = {runners[copy.key] for copy in task.copies if copy.key in runners}
            free = self.trusted([worker for worker, threads in idle.items() if threads > 0 and worker not in running])
            if free and len(running) < MOST_COPIES:
                task.runners, has_copied = running, True
                idle[free[0]] -= 1
                self.avoided.discard(free[0])
                self.submit([task], free[:1])
        return has_copied


def call(function_and_args: list[Any]) -> object:
    function, *args = function_and_args
    return function(*args)
