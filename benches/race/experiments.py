#!/usr/bin/env python3
"""Repeat two published experiments on striate: Dremel's time by number of fields, and Greenplum's rows and columns.

The row formats are JSON Lines and CSV, which are large: make the tables with --scale 0.1.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import flat
from command import command, milliseconds

# Each leaf of `orders`, and an aggregate that has to decode its values.
LEAVES = {
    "item.amount": "SUM({})",
    "item.qty": "SUM({})",
    "item.price": "SUM({})",
    "item.category": "SUM(LENGTH({}))",
    "shop": "SUM({})",
    "country": "SUM(LENGTH({}))",
    "id": "SUM({})",
    "domain": "SUM(LENGTH({}))",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="written by make_tables.py")
    parser.add_argument("--striate", required=True)
    args = parser.parse_args()

    def time(sql: str, runs: int = 5) -> str:
        return f"{milliseconds(command(args.striate, sql, args.folder, '--format', 'arrow'), runs):.0f}"

    with tempfile.TemporaryDirectory() as scratch:
        lines, csv = f"{scratch}/orders.jsonl", f"{scratch}/wide.csv"
        for table, rows in [("$orders", lines), ("$wide", csv)]:
            subprocess.run(command(args.striate, f"SELECT * FROM {table}", args.folder, "--output", rows), check=True)

        print("| fields | columns | assembled records | JSON Lines |\n|--:|--:|--:|--:|")
        for count in (1, 2, 4, 8):
            leaves = list(LEAVES)[:count]
            totals = "SELECT " + ", ".join(LEAVES[leaf].format(leaf) for leaf in leaves)
            columns, records = time(f"{totals} FROM $orders"), time(f"SELECT {', '.join(leaves)} FROM $orders")
            by_rows = time(f"{totals} FROM '{lines}'", runs=1)
            print(f"| {count} | {columns} | {records} | {by_rows} |")

        sql = next(query.striate for query in flat.QUERIES if query.name == "greenplum")
        by_rows = time(sql.replace("$wide", f"'{csv}'"), runs=1)
        print(f"\nTwo of 400 columns: {time(sql)} ms from Parquet, {by_rows} ms from CSV")


if __name__ == "__main__":
    main()
