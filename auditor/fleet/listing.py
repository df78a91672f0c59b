"""Reads a fleet's list: on each line a path or URL, and perhaps a commit."""

import csv
import os
import re
from dataclasses import dataclass
from pathlib import Path

from auditor.errors import AuditError, InputError
from auditor.files import TEXT_LIMIT, decode, sha256_bytes
from auditor.repo import remote

_COMMENT = re.compile(r"(?:^|\s)#.*")
_REVISION = re.compile(r"[^\s\-,;\"'][^\s,;\"]*")
_HEADING = re.compile(r"(?:git[ _]?)?(?:repo(?:sitory|s|sitories)?|url|path|location)(?:[ _]?(?:url|path))?", re.I)
_SEPARATORS = "\t,; "  # A spreadsheet saves the first three.


@dataclass(frozen=True)
class Entry:
    line: int
    shown: str  # As written, without credentials.
    target: str  # The URL, or the absolute path.
    commit: str | None

    @property
    def name(self) -> str:
        """Of its bundle. It does not depend on the rest of the list, so that can change between runs."""
        words = re.sub(r"[^A-Za-z0-9_]+", "-", remote.repository_name(remote.shown_url(self.target))).strip("-")
        return f"{words[:60] or 'repository'}-{sha256_bytes(os.fsencode(f'{self.shown} {self.commit}'))[:10]}"


def read_list(path: Path) -> list[Entry]:
    """A line that repeats an earlier one is passed over."""
    try:
        with path.open("rb") as file:
            text = decode(file.read(TEXT_LIMIT))
    except OSError as error:
        raise AuditError(f"cannot read the list {path}: {error.strerror}") from error
    entries: dict[tuple[str, str | None], Entry] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if "\0" in line:
            raise InputError(str(path), number, "this is not a text file")
        cells = _cells(line.strip(), path.parent)
        if not cells or (not entries and _HEADING.fullmatch(cells[0]) and not _folder(cells[0], path.parent)):
            continue
        if len(cells) > 2 or not all(map(_REVISION.fullmatch, cells[1:])):
            raise InputError(
                str(path), number, "expected a path or URL, then one commit at most; quote a path with spaces"
            )
        location, commit = cells[0], cells[1] if cells[1:] else None
        folder = _folder(location, path.parent)
        if folder is None and remote.is_url(location):
            entry = Entry(number, remote.shown_url(location), location, commit)
        else:
            entry = Entry(
                number, location, folder or os.path.abspath(path.parent / os.path.expanduser(location)), commit
            )
        entries.setdefault((folder or entry.shown, commit), entry)
    if not entries:
        raise InputError(str(path), None, "the list names no repository")
    return list(entries.values())


def _cells(line: str, beside: Path) -> list[str]:
    """A folder's name may hold any separator, so a reading by which the folder exists comes first."""
    if line.startswith("#") or not line.strip(_SEPARATORS + '"'):
        return []
    bare = _COMMENT.sub("", line).replace("\N{NO-BREAK SPACE}", " ").strip()
    split = [_split(bare, separator) for separator in _SEPARATORS if separator in bare] or [_split(bare, " ")]
    for reading in ([line], [bare], *split, bare.rsplit(None, 1)):
        if reading and _folder(reading[0], beside):
            return reading
    return split[0]


def _split(line: str, separator: str) -> list[str]:
    quote = "'" if line.startswith("'") else '"'
    try:
        cells = next(csv.reader([line], delimiter=separator, quotechar=quote, skipinitialspace=True))
    except csv.Error:  # A line beyond the length of any path.
        return [line]
    return [cell.strip() for cell in cells if cell.strip()]


def _folder(location: str, beside: Path) -> str | None:
    """Beside the list, or failing that in the current folder."""
    places = (base / os.path.expanduser(location) for base in (beside, Path()))
    return next((os.path.realpath(place) for place in places if os.path.isdir(place)), None)
