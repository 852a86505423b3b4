"""Dremel's SQL over nested Parquet and Arrow."""

from ._native import Error, Plan, Result, Table, prepare, query

__all__ = ["Error", "Plan", "Result", "Table", "prepare", "query"]
