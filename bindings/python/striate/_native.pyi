"""The compiled part of the package."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Protocol, TypeAlias, final

from distributed import Client

__all__ = ["Error", "Job", "Plan", "Result", "Spread", "Table", "prepare", "query"]

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

_Source: TypeAlias = str | PathLike[str] | bytes | _ArrowStream | Table
_Value: TypeAlias = bool | int | float | str | bytes | None
_Options: TypeAlias = Mapping[str, str | bool | int]

class Error(Exception): ...

@final
class Table:
    def __new__(cls, source: _Source, *, storage_options: _Options | None = None) -> Table: ...

@final
class Result:
    @property
    def share(self) -> float: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...
    def __arrow_c_schema__(self) -> object: ...
    def __len__(self) -> int: ...

@final
class Plan:
    def run(self, parameters: Mapping[str, _Value] | None = None, /, **tables: _Source) -> Result: ...

@final
class Job:
    def __new__(cls, recipe: Mapping[str, object]) -> Job: ...
    def plan(self, threads: int, memory: int | None) -> Spread: ...

@final
class Spread:
    @property
    def tablets(self) -> int: ...
    @property
    def enough(self) -> int: ...
    @property
    def has_groups(self) -> bool: ...
    def broadcast(self) -> bytes: ...
    def scan(self, sides: bytes, first: int, stop: int, check: Callable[[], None]) -> bytes: ...
    def partition(self, state: bytes, count: int) -> list[bytes]: ...
    def merge(self, states: Sequence[bytes]) -> bytes: ...
    def finish(self, states: Sequence[bytes]) -> bytes: ...

def query(
    sql: str,
    parameters: Mapping[str, _Value] | None = None,
    /,
    *,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    client: Client | None = None,
    share: float = 1.0,
    storage_options: _Options | None = None,
    **tables: _Source,
) -> Result: ...
def prepare(
    sql: str,
    parameters: Mapping[str, type[bool | int | float | str | bytes]] | None = None,
    /,
    *,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    storage_options: _Options | None = None,
    **tables: _Source,
) -> Plan: ...
