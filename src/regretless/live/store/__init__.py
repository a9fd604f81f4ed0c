"""Where experiments are kept: a SQLite file or a PostgreSQL database."""

from regretless.live.store.session import Session
from regretless.live.store.store import Store

__all__ = ["Session", "Store"]
