"""What every group of queries is built from."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct, structs

PAGE = 500

Row = TypeVar("Row", bound=Struct)


class Connection(Protocol):
    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Any: ...


class Table(Generic[Row]):
    def __init__(self, name: str, row: type[Row]) -> None:
        self.row: Callable[..., Row] = row
        self.names = row.__struct_fields__
        columns = ", ".join(self.names)
        self.values: Callable[[Row], Sequence[Any]] = structs.astuple
        self.select = f"SELECT {columns} FROM {name}"
        self.insert = f"INSERT INTO {name} ({columns}) VALUES ({', '.join('?' * len(self.names))})"

    def upsert(self, *changing: str, key: str = "") -> str:
        changes = ", ".join(f"{name} = excluded.{name}" for name in changing)
        return f"{self.insert} ON CONFLICT ({key or self.names[0]}) DO UPDATE SET {changes}"


class Queries:
    _ROW_ID = "rowid"

    def __init__(self, connection: Connection) -> None:
        self._execute = connection.execute

    def _hold(self, session: str, key: str) -> None:
        """Keep other writers out of the session whose id the SQL `session` gives for `key`.

        Only a writer on a database that runs several at once has anything to do here.
        """

    def _hold_counter(self, name: str) -> None:
        """Likewise for a count that several sessions share."""

    def _delete_some(self, table: str, where: str, *parameters: Any, most: int = PAGE) -> int:
        """Gives how many rows went. There is a limit, so that no transaction grows with the store."""
        chosen = f"SELECT {self._ROW_ID} FROM {table} WHERE {where} LIMIT {most}"
        return int(self._execute(f"DELETE FROM {table} WHERE {self._ROW_ID} IN ({chosen})", parameters).rowcount)

    def _all(self, table: Table[Row], rest: str, *parameters: Any) -> list[Row]:
        return [table.row(*row) for row in self._execute(f"{table.select} {rest}", parameters)]

    def _one(self, table: Table[Row], rest: str, *parameters: Any) -> Row | None:
        row = self._execute(f"{table.select} {rest}", parameters).fetchone()
        return table.row(*row) if row else None

    def _pages(
        self, query: str, order: Sequence[str], *parameters: Any, newest_first: bool = False, after: Sequence[Any] = ()
    ) -> Iterator[Any]:
        """Stream a query that ends in a WHERE clause, and whose last columns are the unique key `order`."""
        ordering = ", ".join(f"{name} {'DESC' if newest_first else 'ASC'}" for name in order)
        beyond = f"AND ({', '.join(order)}) {'<' if newest_first else '>'} ({', '.join('?' * len(order))})"
        last = after
        while True:
            page = f"{query} {beyond if last else ''} ORDER BY {ordering} LIMIT {PAGE}"
            rows = self._execute(page, [*parameters, *last]).fetchall()
            yield from (row[: -len(order)] for row in rows)
            if len(rows) < PAGE:
                return
            last = rows[-1][-len(order) :]


def is_id(value: object) -> bool:
    """Anything else names nothing, and some of it a database would choke on."""
    return isinstance(value, str) and value.isascii() and value.isprintable()


def started(session_id: str) -> str:
    """The LIKE pattern for a stored answer that started this session."""
    return f'%"started":"{session_id}"%'
