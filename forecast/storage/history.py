"""One election's records on disk. Each file is added atomically, and none is ever replaced or deleted."""

import datetime as dt
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from forecast.elections.calendar import get_today
from forecast.errors import InputError
from forecast.log import logger
from forecast.reports import schema
from forecast.storage.blobs import hash_text
from forecast.storage.integrity import serialize_with_checksum, verify_fields
from forecast.storage.migrations import RECORD_VERSION, migrate_record
from forecast.storage.record import Record
lazy from forecast.io.atomic import write_atomically
lazy from forecast.io.locks import acquire_lock

HISTORY_LOCK_NAME = ".two-seventy.history.lock"
MAX_UNREADABLE_NAMED = 3
_DATE_GLOB, _HASH_GLOB = "[0-9]" * 4 + "-[0-9][0-9]" * 2, "[0-9a-f]" * 16


class Correction(schema.Document):
    """`<cycle>/corrections/<date>.<hash>.json`"""

    record_version: int
    date: dt.date
    """The date of the record that it corrects."""
    made_on: dt.date
    text: str


@dataclass(frozen=True)
class HistoryEntry:
    """The part of a day's last record that the forecast over time needs."""

    day: schema.RunDay
    model_changes: list[str]
    feed_id: str | None


@dataclass
class HistoryIndex:
    """The result of reading every day's last record and every correction."""

    entries: dict[dt.date, HistoryEntry] = field(default_factory=dict)
    """Oldest first."""
    corrections: list[Correction] = field(default_factory=list)
    errors: dict[Path, str] = field(default_factory=dict)
    """The error message of each unreadable file."""

    @property
    def feed_id(self) -> str | None:
        """The Atom id that the first record to have one fixed."""
        return next((entry.feed_id for entry in self.entries.values() if entry.feed_id), None)

    def describe_errors(self) -> list[str]:
        """Return a note for readers that names the unreadable files, if there are any."""
        names = [path.name for path in self.errors]
        unnamed_count = len(names) - MAX_UNREADABLE_NAMED
        listed = ", ".join(names[:MAX_UNREADABLE_NAMED])
        if unnamed_count > 0:
            listed += f" and {unnamed_count} more"
        return [f"Left out, as they could not be read: the records {listed}."] if names else []

    @contextmanager
    def collect_error(self, path: Path) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.errors[path] = str(error)
            logger.warning("%s It is left as it is, and is not shown.", error)


@dataclass
class History:
    """The records of one cycle. Reading needs no lock; to write, use `lock_history`."""

    root: Path
    cycle: int
    _blob_texts: dict[str, str] = field(default_factory=dict)

    @property
    def directory(self) -> Path:
        return self.root / str(self.cycle)

    @cached_property
    def revisions(self) -> dict[dt.date, list[int]]:
        """The revision numbers of each stored day, readable or not, in ascending order."""
        numbers = defaultdict(list)
        for pattern in (f"{_DATE_GLOB}.json", f"revisions/{_DATE_GLOB}.*.json"):
            for path in self.directory.glob(pattern):
                if match := re.fullmatch(r"(.{10})(?:\.([0-9]+))?", path.stem):
                    with suppress(ValueError):
                        numbers[dt.date.fromisoformat(match[1])].append(int(match[2] or 1))
        return {day: sorted(numbers[day]) for day in sorted(numbers)}

    @cached_property
    def index(self) -> HistoryIndex:
        index = HistoryIndex()
        for day, numbers in self.revisions.items():
            with index.collect_error(self.get_record_path(day, numbers[-1])):
                record = self.load_record(day)
                index.entries[day] = HistoryEntry(record.load_day(), record.model_changes, record.feed_id)
        for path in sorted(self.directory.glob(f"corrections/{_DATE_GLOB}.{_HASH_GLOB}.json")):
            with index.collect_error(path):
                index.corrections.append(_read_correction(path))
        return index

    def get_record_path(self, day: dt.date, revision: int = 1) -> Path:
        return self.directory / (f"{day}.json" if revision == 1 else f"revisions/{day}.{revision}.json")

    def load_record(self, day: dt.date, revision: int | None = None) -> Record:
        """Return a revision of `day`, by default the last. Raise `InputError` if it is missing or corrupt."""
        if day not in self.revisions:
            days = list(self.revisions)
            extent = f"They run from {days[0]} to {days[-1]}." if days else "It has none."
            raise InputError(f"There is no record of {day} in {self.directory}. {extent}")
        numbers = self.revisions[day]
        if (revision := revision or numbers[-1]) not in numbers:
            raise InputError(f"{day} has no revision {revision}. It has {', '.join(map(str, numbers))}.")
        record = _read_record(path := self.get_record_path(day, revision))
        if (record.date, record.revision, record.settings["cycle"]) != (day, revision, self.cycle):
            raise InputError(
                f"{path} holds revision {record.revision} of {record.date}. Restore its original name."
            )
        for name in sorted(record.blob_names - self._blob_texts.keys()):
            self.read_blob(name, day)
        return record

    def load_latest(self, until: dt.date = dt.date.max) -> Record | None:
        """Return the last readable record dated `until` or earlier."""
        for day in reversed(self.revisions):
            if day <= until:
                with suppress(InputError):
                    return self.load_record(day)
        return None

    def load_last_published(self) -> Record | None:
        """Return the last record that was made on its own date. Raise if that, or a later one, is corrupt."""
        records = (self.load_record(day) for day in reversed(self.revisions))
        return next((record for record in records if record.made_on == record.date), None)

    def read_blob(self, name: str, record_date: dt.date | None = None) -> str:
        """Return a blob's verified text. `record_date` is for the error message."""
        if name not in self._blob_texts:
            path, text = self._get_blob_path(name), ""
            with suppress(FileNotFoundError, UnicodeDecodeError):
                text = path.read_text(encoding="utf-8")
            if hash_text(text) != name:
                raise InputError(
                    f"{path} is missing or corrupt, and the record of {record_date} needs it. Restore it from git."
                )
            self._blob_texts[name] = text
        return self._blob_texts[name]

    def store_record(self, record: Record, blobs: Mapping[str, str]) -> None:
        """Write the new blobs and then the record, unless that revision is already stored."""
        if record.revision in self.revisions.get(record.date, ()):
            logger.info("Nothing differs from the stored record of %s", record.date)
            return
        if record.revision > 1 and get_today() > record.date:
            raise InputError(f"The record of {record.date} closed at midnight, during this run. Run again.")
        for name in blobs.keys() - self._blob_texts.keys():
            self._write_file(self._get_blob_path(name), blobs[name])
            self._blob_texts[name] = blobs[name]
        path = self.get_record_path(record.date, record.revision)
        self._write_file(path, serialize_with_checksum(record.model_dump(mode="json")))
        for cached_name in ("revisions", "index"):
            vars(self).pop(cached_name, None)
        logger.info("Stored the record %s", path)

    def store_correction(self, day: dt.date, text: str) -> Path:
        """Attach a note, dated today, to the record of `day`, and return the note's path."""
        self.load_record(day)
        note = Correction(record_version=RECORD_VERSION, date=day, made_on=get_today(), text=text)
        content = note.model_dump_json(indent=1) + "\n"
        self._write_file(path := self.directory / "corrections" / f"{day}.{hash_text(content)}.json", content)
        return path

    def _get_blob_path(self, name: str) -> Path:
        return self.directory / "inputs" / f"{name}.jsonl"

    def _write_file(self, path: Path, text: str) -> None:
        write_atomically(path, text.encode(), staging_directory=self.root)


@contextmanager
def lock_history(root: Path, cycle: int) -> Iterator[History]:
    """Yield the history of `cycle`, holding the lock that every writer takes."""
    with acquire_lock(root / HISTORY_LOCK_NAME):
        yield History(root, cycle)


def list_stored_cycles(root: Path) -> list[int]:
    """Return the elections that have records under `root`, in ascending order."""
    return sorted({int(path.parent.name) for path in root.glob(f"{'[0-9]' * 4}/{_DATE_GLOB}.json")})


def _read_record(path: Path) -> Record:
    with _convert_parse_errors(path):
        text = path.read_text(encoding="utf-8-sig")
        _validate_version(path, fields := json.loads(text))
        return Record.model_validate(migrate_record(verify_fields(fields, text)))


def _read_correction(path: Path) -> Correction:
    with _convert_parse_errors(path):
        text = path.read_text(encoding="utf-8-sig")
        _validate_version(path, fields := json.loads(text))
        if not path.stem.endswith(hash_text(text)):
            raise ValueError("the hash in the name does not match")
        return Correction.model_validate(fields)


def _validate_version(path: Path, fields: dict) -> None:
    if fields["record_version"] > RECORD_VERSION:
        code = fields.get("code")
        version = f" ({code['version']})" if isinstance(code, dict) and "version" in code else ""
        raise InputError(f"{path} is from a newer version of Two Seventy{version}. Upgrade to read it.")


@contextmanager
def _convert_parse_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError, LookupError, TypeError, AttributeError:
        raise InputError(f"{path} is corrupt: it is invalid, or was edited. Restore it from git.") from None
