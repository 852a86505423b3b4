"""Dremel's SQL over nested Parquet and Arrow."""

from collections.abc import Mapping
from os import PathLike
from typing import Protocol, TypeAlias, final

__all__ = ["Error", "Plan", "Result", "Table", "prepare", "query"]

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

_Source: TypeAlias = str | PathLike[str] | bytes | _ArrowStream | Table
_Value: TypeAlias = bool | int | float | str | bytes | None

class Error(Exception): ...

@final
class Table:
    def __new__(cls, source: _Source) -> Table: ...

@final
class Result:
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...
    def __arrow_c_schema__(self) -> object: ...
    def __len__(self) -> int: ...

@final
class Plan:
    def run(self, parameters: Mapping[str, _Value] | None = None, /, **tables: _Source) -> Result: ...

def query(
    sql: str,
    parameters: Mapping[str, _Value] | None = None,
    /,
    *,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    **tables: _Source,
) -> Result: ...
def prepare(
    sql: str,
    parameters: Mapping[str, type[bool | int | float | str | bytes]] | None = None,
    /,
    *,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    **tables: _Source,
) -> Plan: ...
