#!/usr/bin/env python3
"""Check the answers in flat.slt against DuckDB, once its test has written the tables."""

import json
import re
import sys
from pathlib import Path

import duckdb

SCRIPT = Path(__file__).with_name("flat.slt")
TABLES = Path(__file__).parents[2] / "target/tmp/sql/flat"


def answer(sql: str) -> list[object]:
    bound = re.sub(r"\$(\w+)", rf"'{TABLES}/\1.parquet'", sql)
    result = duckdb.execute(bound)
    names = [column[0] for column in result.description]
    return [json.loads(json.dumps(dict(zip(names, row, strict=True)), default=str)) for row in result.fetchall()]


def main() -> int:
    queries = re.findall(r"^query T\n(.*?)\n----\n((?:\{[^\n]*\n)*)", SCRIPT.read_text(), re.MULTILINE | re.DOTALL)
    wrong = [sql for sql, rows in queries if answer(sql) != [json.loads(row) for row in rows.splitlines()]]
    for sql in wrong:
        print(f"{sql}\n    DuckDB gives {answer(sql)}")
    print(f"DuckDB {duckdb.__version__} agrees on {len(queries) - len(wrong)} of {len(queries)} queries")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
