"""A query of the race: ours, then every spelling worth trying on each peer.

A peer's time is that of its fastest spelling. DuckDB's first spelling gives the right answer.
`$name` stands for the table's file. Polars spellings take a function that scans a table.
"""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
from polars import col, element

Plan = Callable[[Callable[[str], pl.LazyFrame]], pl.LazyFrame]


@dataclass
class Query:
    name: str
    striate: str
    duckdb: list[str]
    datafusion: list[str]
    clickhouse: list[str]
    polars: list[Plan]


def field(name: str) -> pl.Expr:
    """A field of the element that `list.eval` is at."""
    return element().struct.field(name)


def leaf(lists: str, name: str) -> pl.Expr:
    return col(lists).list.eval(field(name))


def top(frame: pl.LazyFrame, count: str, key: str, k: int) -> pl.LazyFrame:
    return frame.sort([count, key], descending=[True, False], nulls_last=True).head(k)


def items(frame: pl.LazyFrame, lists: str = "item") -> pl.LazyFrame:
    return frame.explode(lists).drop_nulls(lists).unnest(lists)
