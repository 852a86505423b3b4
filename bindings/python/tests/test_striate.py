"""The wheel, as its users see it."""

import _thread
import itertools
import signal
import subprocess
import sys
import threading
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import striate
from pyarrow import orc

ROOT = Path(__file__).parents[3]
ORDERS = ROOT / "samples/orders.parquet"
UNITS = "SELECT country, SUM(item.qty) AS units FROM t GROUP BY country ORDER BY country"


def rows(result):
    return pa.table(result).to_pylist()


def expected_units():
    sql = f"SELECT country, SUM(list_sum([i.qty FOR i IN item]))::BIGINT FROM '{ORDERS}' GROUP BY 1 ORDER BY 1"
    return [{"country": country, "units": units} for country, units in duckdb.sql(sql).fetchall()]


SOURCES = {
    "text": lambda: str(ORDERS),
    "path": lambda: ORDERS,
    "bytes": ORDERS.read_bytes,
    "opened": lambda: striate.Table(ORDERS),
    "pyarrow": lambda: pq.read_table(ORDERS),
    "sliced": lambda: pa.concat_tables([pq.read_table(ORDERS).slice(0, 2), pq.read_table(ORDERS).slice(2)]),
    "stream": lambda: pq.read_table(ORDERS).to_reader(max_chunksize=2),
    "polars": lambda: pl.read_parquet(ORDERS),
    "pandas": lambda: pd.read_parquet(ORDERS, dtype_backend="pyarrow"),
    "duckdb": lambda: duckdb.connect().read_parquet(str(ORDERS)),
    "result": lambda: striate.query("SELECT * FROM t", t=ORDERS),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_kind_of_table_gives_the_same_answer(source):
    assert rows(striate.query(UNITS, t=SOURCES[source]())) == expected_units()


def test_every_library_takes_one_result():
    result, want = striate.query(UNITS, t=ORDERS), expected_units()
    assert len(result) == len(want) and pa.schema(result).names == ["country", "units"]
    assert pl.DataFrame(result).to_dicts() == want
    assert rows(duckdb.sql("SELECT * FROM result")) == want
    assert pa.Table.from_pandas(pd.DataFrame.from_arrow(result)).to_pylist() == want
    assert rows(striate.query("SELECT * FROM t", t=ORDERS)) == pq.read_table(ORDERS).to_pylist()


def test_numbers_go_in_and_come_out_with_no_copy():
    table = pa.table({"x": [0.5, 1.5, 2.5]})
    back = pa.table(striate.query("SELECT x FROM t", t=table))
    assert back["x"].chunk(0).buffers()[1].address == table["x"].chunk(0).buffers()[1].address


def test_a_plan_runs_with_other_values_and_tables():
    plan = striate.prepare("SELECT SUM(x) AS s FROM t WHERE x > $least", {"least": int}, t=pa.table({"x": [1, 2, 3]}))
    assert [rows(plan.run({"least": least})) for least in (1, 2, None)] == [[{"s": 5}], [{"s": 3}], [{"s": None}]]
    assert rows(plan.run({"least": 0}, t=pa.table({"y": ["a"], "x": pa.array([7], pa.int8())}))) == [{"s": 7}]
    values = {"a": True, "b": -1, "c": 0.5, "d": "it's", "e": b"\0", "f": None}
    assert rows(striate.query("SELECT " + ", ".join(f"${name} AS {name}" for name in values), values)) == [values]


def test_orc_comes_in_through_pyarrow(tmp_path):
    path, table = tmp_path / "orders.orc", pq.read_table(ORDERS, columns=["country", "item"])
    orc.write_table(pa.concat_tables([table] * 3000), path, stripe_size=1024)
    assert orc.ORCFile(path).nstripes > 1
    example = ROOT / "bindings/python/examples/orc_file.py"
    printed = subprocess.run([sys.executable, example, path, UNITS], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == [
        str(row | {"units": row["units"] and 3000 * row["units"]}) for row in expected_units()
    ]


def stream(batches):
    return pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches)


def test_other_threads_run_during_a_query(tmp_path):
    """The query waits on a pipe that only another Python thread can open."""
    script = f"""
import os, threading, time, striate
os.mkfifo(path := {str(tmp_path / "pipe.parquet")!r})
threading.Thread(target=lambda: (time.sleep(0.2), open(path, "w").close())).start()
try:
    striate.query(f"SELECT 1 FROM '{{path}}'")
except striate.Error:
    print("woken")
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60).stdout == "woken\n"
    )


def test_an_interrupt_stops_a_query():
    """One batch of this stream makes a billion pairs."""
    # A shell starts background jobs with SIGINT ignored, and the query would then never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    endless = stream(itertools.repeat(pa.record_batch({"x": range(30_000)})))
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, _thread.interrupt_main).start()
        striate.query("SELECT MAX(x + y) FROM t JOIN u ON x >= 0", t=endless, u=pa.table({"y": range(40_000)}))


def test_a_stream_is_read_only_as_far_as_needed():
    batches = itertools.repeat(pa.record_batch({"x": [1, 2]}))
    assert rows(striate.query("SELECT x FROM t LIMIT 3", t=stream(batches))) == [{"x": 1}, {"x": 2}, {"x": 1}]


def test_the_memory_limit_holds():
    table = pa.table({"x": range(400_000)})
    assert rows(striate.query("SELECT COUNT(DISTINCT x) AS n FROM t", t=table, memory_limit="4MB")) == [{"n": 400_000}]
    with pytest.raises(striate.Error, match="ORDER BY does not fit in the memory limit"):
        striate.query("SELECT x FROM t ORDER BY -x", t=table, memory_limit=4 << 20)


def failing():
    yield pa.record_batch({"x": [1]})
    raise OSError("the source broke")


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda: striate.query("SELECT item.qtx FROM t", t=ORDERS), striate.Error, "qtx"),
        (lambda: striate.query("SELECT 1 FROM t", t="missing.parquet"), striate.Error, "missing.parquet"),
        (lambda: striate.query("SELECT 1 FROM t", t=b"PAR"), striate.Error, "not a Parquet file"),
        (lambda: striate.query("SELECT 1 FROM t", t=[1]), TypeError, "not list"),
        (lambda: striate.query("SELECT 1 FROM t", t=pa.chunked_array([[1]])), striate.Error, "Schema"),
        (lambda: striate.query("SELECT SUM(x) FROM t", t=stream(failing())), striate.Error, "the source broke"),
        (lambda: striate.query("SELECT x FROM t UNION ALL SELECT x FROM t", t=stream([])), striate.Error, "only once"),
        (lambda: striate.query("SELECT x::INT FROM t", t=pa.table({"x": ["\x1b[2J"]})), striate.Error, r"\\u\{1b\}"),
        (lambda: striate.query("SELECT $a", {"a": [1]}), TypeError, "a parameter is None"),
        (lambda: striate.query("SELECT $a"), striate.Error, "has no value"),
        (lambda: striate.query("SELECT 1", threads=0), ValueError, "at least 1"),
        (lambda: striate.query("SELECT 1", memory_limit="lots"), ValueError, "memory_limit"),
        (lambda: striate.query('SELECT 1 AS "\0"').__arrow_c_stream__(), striate.Error, "(?i)nul"),
    ],
)
def test_a_mistake_raises_and_names_its_cause(call, kind, cause):
    with pytest.raises(kind, match=cause):
        call()
