"""A worker dies, freezes or hangs in the middle of a query. No clock decides when: a given kind of task sets it off."""

import os
import signal
import threading
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import striate
from distributed import Client, get_worker
from striate import _dispatch, _tree
from two_workers import loopback_cluster

SQL = "SELECT name, COUNT(DISTINCT id), SUM(item.qty) FROM t JOIN s USING (shop) GROUP BY 1 ORDER BY 1"

# These are a worker's own.
PLANNED, RELEASED = _tree.planned, threading.Event()

FAULTS = {
    "killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "frozen": lambda: os.kill(os.getpid(), signal.SIGSTOP),
    # The worker still answers, as one does whose disk has hung.
    "hung": RELEASED.wait,
}


def arm(fault, kind, spared, marker):
    """The first worker to start more than `spared` tasks of this kind writes its pid in `marker`, and suffers."""
    turns = iter(range(spared))
    RELEASED.clear()

    def planned(job):
        if get_worker().get_current_task()[0].startswith(f"striate-{kind}-") and next(turns, None) is None:
            with suppress(FileExistsError):
                with open(marker, "x") as file:
                    file.write(str(os.getpid()))
                FAULTS[fault]()
        return PLANNED(job)

    _tree.planned = planned


def disarm():
    _tree.planned = PLANNED
    RELEASED.set()


@pytest.fixture(scope="module")
def client():
    with loopback_cluster() as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@contextmanager
def suffering(client, fault, kind, spared, marker):
    client.wait_for_workers(2)
    client.run(arm, fault, kind, spared, marker)
    try:
        yield
    finally:
        if fault == "frozen" and marker.exists():
            os.kill(int(marker.read_text()), signal.SIGCONT)
        client.run(disarm)
    assert marker.exists()


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("kind", "spared"), [("start", 0), ("scan", 3), ("partition", 2), ("merge", 0), ("finish", 0)])
def test_the_answer_is_exact_and_arrives(client, orders, shops, tmp_path, monkeypatch, fault, kind, spared):
    monkeypatch.setattr(_tree, "EXCHANGE_BYTES", 0)
    with suffering(client, fault, kind, spared, tmp_path / "pid"):
        assert pa.table(striate.query(SQL, t=orders, s=shops, client=client)) == pa.table(
            striate.query(SQL, t=orders, s=shops)
        )


def test_rows_that_a_frozen_worker_holds_are_made_again(client, orders, monkeypatch):
    """It freezes when every task is done, and only the fetch is left."""
    pids, gather, frozen = client.run(os.getpid), client.gather, []

    def freeze_and_gather(futures, **keywords):
        if not frozen:
            frozen.append(pids[client.who_has(futures)[futures[0].key][0]])
            os.kill(frozen[0], signal.SIGSTOP)
        return gather(futures, **keywords)

    monkeypatch.setattr(client, "gather", freeze_and_gather)
    try:
        assert pa.table(striate.query("SELECT id FROM t", t=orders, client=client))["id"].to_pylist() == [*range(2000)]
    finally:
        os.kill(frozen[0], signal.SIGCONT)


def test_a_share_does_not_wait_for_a_straggler(client, orders, tmp_path, monkeypatch):
    """With no second copy of the hung leaf, only the others can make the answer."""
    back_up = _dispatch.Dispatcher.back_up
    monkeypatch.setattr(
        _dispatch.Dispatcher,
        "back_up",
        lambda self, tasks: back_up(self, [task for task in tasks if task.function is not _tree.scan]),
    )
    with suffering(client, "hung", "scan", 0, tmp_path / "pid"):
        result = striate.query("SELECT COUNT(*) AS n FROM t", t=orders, client=client, share=0.6)
    assert 0.6 <= result.share < 1 and pa.table(result).to_pylist() == [{"n": round(2000 * result.share)}]


def test_an_interrupt_stops_the_leaves(client, tmp_path, monkeypatch):
    """Each leaf would go through 10^11 pairs, and no other task could run meanwhile."""
    pq.write_table(pa.table({"x": range(450_000)}), path := tmp_path / "t.parquet", row_group_size=225_000)

    def interrupt(self, tasks):
        if any(task.function is _tree.scan for task in tasks):
            raise KeyboardInterrupt

    monkeypatch.setattr(_dispatch.Dispatcher, "back_up", interrupt)
    with pytest.raises(KeyboardInterrupt):
        striate.query("SELECT MAX(t.x + u.x) FROM t JOIN t AS u ON t.x >= 0", t=path, client=client)
    workers = list(client.nthreads())
    assert client.gather([client.submit(str, name, workers=name) for name in workers]) == workers
