"""Queries that are built and planned once, for the paths that a rush repeats. Their results are never kept.

Django takes longer to write a small query than the database takes to answer it, and offers no way to keep
one. So this leans on its query compiler: read that again before moving to another version of Django.
"""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from inspect import signature
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, QuerySet, Value
from django.db.transaction import TransactionManagementError

Row = TypeVar("Row")


class Slot(Expression):
    """Stands for an argument while a query is built."""

    def __init__(self, place: int) -> None:
        super().__init__()
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class Prepared(Generic[Row]):
    """Decorates a function that makes a query from its arguments alone. It runs once, on slots."""

    def __init__(self, build: Callable[..., "QuerySet[Any, Row]"]) -> None:
        self._build = build

    def __call__(self, *values: object) -> list[Row]:
        """A value is a number, a text, a time or a UUID, as its column holds it: not None, nor a model."""
        connection = connections[DEFAULT_DB_ALIAS]
        kept, kept_compiler, sql, parameters = self._compiled
        if kept.query.select_for_update and not connection.in_atomic_block:
            raise TransactionManagementError("A lock needs a transaction.")
        stored = [_stored(value, connection) for value in values]
        rows = _fetch(connection, sql, [stored[p.place] if isinstance(p, Slot) else p for p in parameters])
        # Django turns the rows into values or models as usual. On copies, since threads share the rest.
        compiler, queryset = copy(kept_compiler), kept.all()
        compiler.connection, compiler.execute_sql = connection, lambda *_, **__: [rows]
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    def first(self, *values: object) -> Row | None:
        return next(iter(self(*values)), None)

    def get(self, *values: object) -> Row:
        if rows := self(*values):
            return rows[0]
        raise self._compiled[0].model.DoesNotExist

    @cached_property
    def _compiled(self) -> tuple[Any, ...]:
        queryset = self._build(*map(Slot, range(len(signature(self._build).parameters))))
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        return queryset, compiler, *compiler.as_sql()


def _stored(value: object, connection: Any) -> object:
    if isinstance(value, int):
        return value  # Django would take it for 32 bits, and keys have 64.
    return Value(value).output_field.get_db_prep_value(value, connection)


def _fetch(connection: Any, sql: str, parameters: list[object]) -> list[Any]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            from psycopg import Cursor

            # Only this kind has the server keep its plans. As a setting for all queries, it would limit
            # each to 65,535 values, which Django exceeds in a large deletion.
            cursor.cursor = Cursor(connection.connection)
        cursor.execute(sql, parameters)
        return cursor.fetchall()
