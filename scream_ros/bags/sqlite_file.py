"""rosbag2's sqlite3 files, of every schema version.

The tables are queried directly: the reader in `rosbags` ignores the write-ahead log that a killed
recorder leaves, and refuses a file if any one topic's definition is marked unknown.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from scream_ros.bags.storage import CUT, Damage, Raw, Topic

MAGIC = b"SQLite f"


def topics(path: Path, damage: Damage) -> list[Topic]:
    """List the topics."""
    with closing(_connect(path)) as database:
        rows = database.execute(
            "SELECT id, name, type, serialization_format FROM topics"
        ).fetchall()
        definitions = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(_rows(database, query, damage))
        query = "SELECT topic_id FROM messages NOT INDEXED"
        counts = Counter(number for (number,) in _rows(database, query, damage))
    return [
        Topic(name, kind, encoding, definitions.get(kind, ""), counts[number])
        for number, name, kind, encoding in rows
    ]


def messages(path: Path, names: Collection[str], damage: Damage) -> Iterator[Raw]:
    """Yield the messages of the named topics."""
    with closing(_connect(path)) as database:
        rows = database.execute("SELECT id, name FROM topics")
        wanted = {int(number): name for number, name in rows if name in names}
        query = (
            "SELECT topic_id, timestamp, data FROM messages NOT INDEXED "
            f"WHERE topic_id IN ({','.join(map(str, wanted))}) AND data NOT NULL ORDER BY id"
        )
        for number, time, data in _rows(database, query, damage):
            yield wanted[number], time, data


def _connect(path: Path) -> sqlite3.Connection:
    # An immutable database needs no lock files beside it, but its write-ahead log is not read.
    journal = path.with_name(path.name + "-wal")
    mode = "mode=ro" if journal.exists() and journal.stat().st_size else "immutable=1"
    database = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)
    database.execute("PRAGMA writable_schema = ON")  # accept a file shorter than its header says
    return database


def _rows(database: sqlite3.Connection, query: str, damage: Damage) -> Iterator[Any]:
    cursor = database.execute(query)
    try:
        yield from cursor
    except sqlite3.DatabaseError:
        damage.add(CUT)
