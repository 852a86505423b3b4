"""Queries on a cluster give the local answers."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import striate
from distributed import get_task_stream
from pyarrow import csv, feather
from striate import _tree

ROOT = Path(__file__).parents[3]


def rows(sql, parameters=None, **keywords):
    return pa.table(striate.query(sql, parameters, **keywords)).to_pylist()


def tasks_of(client, sql, **tables):
    """How many tasks of each kind gave the answer, which is checked."""
    with get_task_stream(client) as stream:
        assert rows(sql, client=client, **tables) == rows(sql, **tables)
    return Counter(task["key"][0].split("-")[1] for task in stream.data)


QUERIES = [
    "SELECT COUNT(*), SUM(item.qty), MIN(item.price) FROM t",
    "SELECT year, country, SUM(item.qty * item.price) AS s FROM t GROUP BY 1, 2 HAVING s > 0 ORDER BY s DESC LIMIT 7",
    "SELECT country, COUNT(DISTINCT shop), MEDIAN(id), MAX_BY(id, shop) FROM t GROUP BY 1 ORDER BY 1",
    "SELECT shop, STRING_AGG(country, ',') FROM t GROUP BY 1 ORDER BY 1",
    "SELECT COUNT(*), SUM(id) FROM t WHERE id < 0",
    "SELECT id, country, item.qty FROM t WHERE item.qty > 2",
    "SELECT * FROM t WHERE id < 0",
    "SELECT name, SUM(item.qty) FROM t JOIN s USING (shop) GROUP BY 1 ORDER BY 1",
    "SELECT id, s.* FROM t LEFT JOIN s USING (shop)",
    "SELECT COUNT(*) FROM t JOIN (SELECT shop FROM s WHERE shop < 0) AS none USING (shop)",
    "SELECT COUNT(*) FROM t JOIN s USING (shop) WHERE id IN (SELECT MAX(id) FROM t GROUP BY shop)",
    "SELECT COUNT(*) FROM t WHERE country NOT IN (SELECT country FROM t WHERE id < 3)",
    "SELECT SUM(cost) FROM t JOIN (SELECT shop, shop * 1.25 AS cost FROM s) AS costs USING (shop)",
    # Shop 50 has no orders, so nothing consumes its failure.
    "SELECT SUM(x) FROM t JOIN (SELECT shop, 100 % (shop - 50) AS x FROM s) AS xs USING (shop)",
    "SELECT name, n FROM (SELECT shop, COUNT(*) AS n FROM t GROUP BY 1) AS c LEFT JOIN s USING (shop) ORDER BY shop",
]


@pytest.mark.parametrize("sql", QUERIES)
@pytest.mark.parametrize(
    "shape", [{}, {"FAN_IN": 3}, {"EXCHANGE_BYTES": 0, "WIDEST_EXCHANGE": 4, "FAN_IN": 4}], ids=str
)
def test_every_shape_of_tree_gives_the_local_answer(client, orders, shops, sql, shape, monkeypatch):
    for name, value in shape.items():
        monkeypatch.setattr(_tree, name, value)
    local, spread = (pa.table(striate.query(sql, t=orders, s=shops, client=each)) for each in (None, client))
    assert spread.schema == local.schema and spread.to_pylist() == local.to_pylist()


def test_paths_and_parameters_reach_the_workers(client, orders, monkeypatch):
    monkeypatch.chdir(orders / "year=2021")
    sql = "SELECT COUNT(*) AS n, $tax::DECIMAL(3, 2) AS tax FROM 'part.parquet' WHERE id >= $least"
    assert rows(sql, {"least": 900, "tax": "0.19"}, client=client) == [{"n": 100, "tax": Decimal("0.19")}]
    assert rows("SELECT COUNT(*) AS n FROM t", t=striate.Table("../*/*.parquet"), client=client) == [{"n": 2000}]


def test_a_folder_may_mix_formats_and_schemas(client, tmp_path):
    for part in range(2):
        pq.write_table(pa.table({"x": [1, 2]}), tmp_path / f"{part}.parquet")
        csv.write_csv(pa.table({"x": [10], "y": ["a"]}), tmp_path / f"{part}.csv")
        feather.write_feather(pa.table({"x": [100, 200]}), tmp_path / f"{part}.arrow", chunksize=1)
    assert rows("SELECT SUM(x) AS x, COUNT(y) AS y FROM t", t=tmp_path, client=client) == [{"x": 626, "y": 2}]


def test_a_table_may_have_no_tablets(client, tmp_path):
    pq.ParquetWriter(path := tmp_path / "empty.parquet", pa.schema({"x": pa.int64()})).close()
    assert rows("SELECT COUNT(*) AS n FROM t", t=path, client=client) == [{"n": 0}]
    assert rows("SELECT x FROM t", t=path, client=client) == []


@pytest.mark.parametrize(
    ("tablets", "threads", "leaves"), [(3, 2, 3), (40, 2, 16), (3000, 2, 24), (10**6, 100, 4000), (10**6, 8000, 8000)]
)
def test_leaves_cover_each_tablet_once(tablets, threads, leaves):
    stretches = _tree.divide(tablets, threads)
    assert len(stretches) == leaves and [tablet for each in stretches for tablet in each] == [*range(tablets)]


def test_many_tablets_get_inner_tasks(client, tmp_path):
    pq.write_table(pa.table({"x": range(2200)}), path := tmp_path / "t.parquet", row_group_size=1)
    assert {"start", "scan", "merge"} <= set(tasks := tasks_of(client, "SELECT SUM(x) FROM t", t=path))
    assert "partition" not in tasks


def test_many_groups_go_through_the_exchange(client, tmp_path):
    table = pa.table({"x": [f"{n * 7919 % 30_000:060}" for n in range(60_000)]})
    pq.write_table(table, path := tmp_path / "t.parquet", row_group_size=20_000)
    for sql in ["SELECT COUNT(DISTINCT x) FROM t", "SELECT x, COUNT(*) FROM t GROUP BY 1 ORDER BY 1 DESC LIMIT 5"]:
        assert {"partition", "merge"} <= set(tasks_of(client, sql, t=path))


def after_stage(monkeypatch, function, action):
    """Calls `action` just before the client submits the first tasks of `function`."""
    submit, actions = _tree.Dispatcher.submit, [action]

    def watched(self, tasks, workers):
        if actions and any(task.function is function for task in tasks):
            actions.pop()()
        submit(self, tasks, workers)

    monkeypatch.setattr(_tree.Dispatcher, "submit", watched)


def test_a_build_side_is_read_only_once(client, orders, shops, tmp_path, monkeypatch):
    """The side's second file is gone before any leaf starts. Workers open the first, to learn the schema."""
    for name in "ab":
        shutil.copy(shops, tmp_path / f"{name}.parquet")
    sql = "SELECT COUNT(name) FROM t JOIN s USING (shop)"
    want = rows(sql, t=orders, s=tmp_path)
    after_stage(monkeypatch, _tree.scan, (tmp_path / "b.parquet").unlink)
    assert rows(sql, t=orders, s=tmp_path, client=client) == want


WRITERS = {"parquet": pq.write_table, "csv": csv.write_csv}


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("victim", ["a", "b"])
@pytest.mark.parametrize("stage", [_tree.start, _tree.scan])
def test_a_file_that_changes_after_planning_is_an_error(client, tmp_path, monkeypatch, extension, victim, stage):
    def write(name, values):
        WRITERS[extension](pa.table({"x": values}), path := tmp_path / f"{name}.{extension}")
        os.utime(path, (0, 0))
        return path.stat().st_size

    sizes = {write(name, [1, 2, 9]) for name in "ab"}
    after_stage(monkeypatch, stage, lambda: sizes.add(write(victim, [1, 7, 9])))
    with pytest.raises(striate.Error, match=f"{victim}.{extension}: .*has changed"):
        striate.query("SELECT SUM(x) FROM t", t=tmp_path, client=client)
    assert len(sizes) == 1


def test_a_file_that_appears_after_planning_is_not_read(client, tmp_path, monkeypatch):
    pq.write_table(pa.table({"x": [1]}), tmp_path / "b.parquet")
    after_stage(monkeypatch, _tree.start, lambda: pq.write_table(pa.table({"x": [2]}), tmp_path / "a.parquet"))
    assert rows("SELECT SUM(x) AS x FROM t", t=tmp_path, client=client) == [{"x": 1}]


@pytest.mark.parametrize("is_spread", [False, True])
def test_an_answer_says_what_share_it_covers(client, orders, is_spread):
    result = striate.query("SELECT COUNT(*) AS n FROM t", t=orders, share=0.3, client=client if is_spread else None)
    assert 0.3 <= result.share <= 1 and pa.table(result).to_pylist() == [{"n": round(2000 * result.share)}]
    assert striate.query("SELECT COUNT(*) FROM t", t=orders, client=client).share == 1


@pytest.mark.parametrize(
    ("sql", "keywords", "cause"),
    [
        ("SELECT id FROM t UNION ALL SELECT id FROM t", {}, "UNION ALL cannot be spread"),
        ("SELECT id FROM t ORDER BY id", {}, "ORDER BY or LIMIT on a table's own records cannot be spread"),
        ("SELECT 1", {}, "a query with no FROM cannot be spread"),
        ("EXPLAIN SELECT id FROM t", {}, "EXPLAIN cannot be spread"),
        ("SELECT id FROM t", {"share": 0.5}, "no aggregate"),
        ("SELECT COUNT(*) FROM t", {"share": 0}, "above 0 and at most 1"),
        ("SELECT x FROM u", {"u": pa.table({"x": [1]})}, "an Arrow table: it has no path or URL"),
        ("SELECT SUM(100 % (id - 1234)) FROM t", {}, "zero"),
        ("SELECT SUM(x) FROM t JOIN (SELECT shop, 100 % (shop - 20) AS x FROM s) AS xs USING (shop)", {}, "zero"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(client, orders, shops, sql, keywords, cause):
    with pytest.raises(striate.Error, match=cause):
        striate.query(sql, t=orders, s=shops, client=client, **keywords)


def test_the_cluster_listens_only_on_loopback(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_the_documented_command_runs():
    [command] = [line for line in (ROOT / "docs/scaling.md").read_text().splitlines() if "two_workers.py " in line]
    command = command.replace("python ", f"'{sys.executable}' ", 1)
    printed = subprocess.run(command, shell=True, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == [str({"country": c, "units": n}) for c, n in [("DE", 3), ("JP", 5), ("US", 6)]]


def test_dask_is_optional():
    script = "import sys; sys.modules['distributed'] = None; import striate; print(len(striate.query('SELECT 1')))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "1\n"
