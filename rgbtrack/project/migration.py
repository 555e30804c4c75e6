"""Brings a project file of an earlier format up to this one."""

import json
import sqlite3
from base64 import urlsafe_b64decode
from typing import Any

FINDINGS_SCHEMA = """
CREATE TABLE findings (
    key TEXT NOT NULL, frame INTEGER NOT NULL, run INTEGER NOT NULL, finding TEXT NOT NULL, PRIMARY KEY (key, frame)
)"""

_REPLACED_SETTINGS = ("keep_confidence", "confirm_confidence", "candidate_confidence", "registration_margin")
"""Format 1's confidence was no probability, so its thresholds mean nothing to the verifier."""
_DEFAULT_FPS = 30


def migrate_from_1(database: sqlite3.Connection) -> None:
    """Results stay as they are, and are marked as unchecked. Call it inside a transaction."""
    database.execute(FINDINGS_SCHEMA)
    first_seen: dict[tuple[int, str, str], object] = {}
    for step, text in database.execute("SELECT step, document FROM history ORDER BY step").fetchall():
        document = json.loads(text)
        settings = document["settings"]
        for name in _REPLACED_SETTINGS:
            del settings[name]
        if settings["mask_tracker"] == "fast":  # it was the default
            settings["mask_tracker"] = "auto"
        for thing in document["objects"]:
            coverage = thing["coverage"]
            coverage["unsettled"], coverage["unchecked"] = coverage.pop("unjoined"), _unchecked(thing, document)
            for frame, seed in thing["seeds"].items():
                verdict = seed["confidence"], seed["doubt"]
                as_registered = first_seen.setdefault((thing["id"], frame, seed["packed_mask"]), verdict) == verdict
                seed["kind"] = _kind(database, thing["id"], int(frame), seed, as_registered)
        database.execute("UPDATE history SET document = ? WHERE step = ?", (json.dumps(document), step))


def migrate_from_2(database: sqlite3.Connection) -> None:
    """What needs the project's files is left to `rgbtrack.project.rereading`."""
    for step, text in database.execute("SELECT step, document FROM history").fetchall():
        document = json.loads(text) | {"is_read_the_old_way": True}
        if document["fps"] == _DEFAULT_FPS:  # it was stored even if it had not been given
            document["fps"] = None
        database.execute("UPDATE history SET document = ? WHERE step = ?", (json.dumps(document), step))
    database.execute("DELETE FROM findings")


def migrate_from_3(database: sqlite3.Connection) -> None:
    """Its results have no error bounds."""
    for column in ("error_mm", "error_deg"):
        database.execute(f"ALTER TABLE results ADD COLUMN {column} REAL")


def migrate_from_4(database: sqlite3.Connection) -> None:
    """Its results do not say which findings they came from."""
    for column in ("origin TEXT", "origin_focal REAL"):
        database.execute(f"ALTER TABLE results ADD COLUMN {column}")


def migrate_from_5(_: sqlite3.Connection) -> None:
    """Its documents only lack keys that have defaults."""


MIGRATIONS = (migrate_from_1, migrate_from_2, migrate_from_3, migrate_from_4, migrate_from_5)


def _unchecked(thing: dict[str, Any], document: dict[str, Any]) -> list[list[int]]:
    return [[0, document["frame_count"]]] if thing["coverage"]["runs"] else []


def _kind(database: sqlite3.Connection, id: int, frame: int, seed: dict[str, Any], as_registered: bool) -> str:
    """Format 1 did not say. Confirming gave a seed the tracked mask, or lifted a registered one's doubt."""
    if not seed["packed_mask"]:
        return "placed"
    query = "SELECT 1 FROM results WHERE object = ? AND frame = ? AND mask = ?"
    tracked = database.execute(query, (id, frame, urlsafe_b64decode(seed["packed_mask"]))).fetchone()
    if as_registered and not tracked:
        return "marked"
    return "confirmed" if seed["confidence"] == 1 and not seed["doubt"] else "placed"
