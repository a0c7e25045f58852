"""Fresh connections to a SQLite registry: a pooled one keeps reading a file that was replaced."""

import sqlite3

from sqlalchemy import event
from sqlalchemy.pool import ConnectionPoolEntry, Pool


def stop_pooling_sqlite() -> None:
    """Unlike MLflow's setting for the pool's class, this reaches engines that exist already."""
    event.listen(Pool, "checkin", _close_sqlite)


def _close_sqlite(connection: object, entry: ConnectionPoolEntry) -> None:
    if isinstance(connection, sqlite3.Connection):
        entry.close()
