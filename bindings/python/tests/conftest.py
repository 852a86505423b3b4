"""A real scheduler and two worker processes on loopback, and tables for them."""

import os
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client
from two_workers import loopback_cluster

# No test may pick up the credentials or endpoints of whoever runs it.
for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_"))]:
    del os.environ[name]


@pytest.fixture(scope="session")
def client():
    with loopback_cluster() as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="session")
def orders(tmp_path_factory):
    """A folder of 4 files, each of 10 row groups, under `year=` folders."""
    folder, dice = tmp_path_factory.mktemp("orders"), random.Random(1)
    for part in range(4):
        records = [
            {
                "id": 500 * part + row,
                "shop": dice.randrange(40),
                "country": dice.choice(["DE", "JP", "US", "a name too long for a view", None]),
                "item": [
                    {"qty": dice.choice([None, 1, 2, 9]), "price": dice.randrange(800) / 8} for _ in range(row % 4)
                ],
            }
            for row in range(500)
        ]
        (folder / f"year={2020 + part}").mkdir()
        pq.write_table(pa.Table.from_pylist(records), folder / f"year={2020 + part}/part.parquet", row_group_size=50)
    return folder


@pytest.fixture(scope="session")
def shops(tmp_path_factory):
    path = tmp_path_factory.mktemp("shops") / "shops.parquet"
    records = [
        {
            "shop": shop,
            "name": f"the shop with number {shop}",
            "staff": [{"age": 20 + each} for each in range(shop % 3)] if shop % 5 else None,
            "site": {"floor": shop % 4} if shop % 7 else None,
        }
        for shop in range(10, 60)
    ]
    pq.write_table(pa.Table.from_pylist(records), path, row_group_size=20)
    return path
