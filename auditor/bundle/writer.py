"""Writes a bundle so that it appears whole or not at all."""

import contextlib
import errno
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, Self

from pydantic import BaseModel

from auditor.bundle import codec, paths
from auditor.bundle.reader import Bundle, stored_name
from auditor.errors import AuditError
from auditor.files import open_inside, remove_tree
from auditor.storage.held import held_folder
from auditor.wording import printable

_OCCUPIED = (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR)


class BundleWriter:
    """A context manager. Leaving it without `publish()` leaves nothing behind."""

    def __init__(self, out: Path) -> None:
        self.out = Path(os.path.realpath(out))
        self._sealed: set[str] = set()
        with _reported(f"cannot write a bundle to {out}"):
            if objection := _objection(self.out):
                raise AuditError(f"{out} {objection}; choose another --out")

    def __enter__(self) -> Self:
        with _reported(f"cannot write a bundle to {self.out}"), contextlib.ExitStack() as held:
            self.out.parent.mkdir(parents=True, exist_ok=True)
            # A hidden sibling of `out`, which a snapshot must leave out.
            self.staging_folder = held.enter_context(held_folder(self.out.parent, ".mlaudit-staging-"))
            # It may lie in the audited work tree, which it must not make dirty.
            (self.staging_folder / ".gitignore").write_text("*\n")
            self._content = self.staging_folder / "bundle"
            self._content.mkdir()
            self._held = held.pop_all()
        self.bundle = Bundle(self._content, staged=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self._held.close()

    def write(self, path: str, content: bytes | str) -> None:
        with self._create(path) as file:
            file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)

    def write_record(self, path: str, record: BaseModel) -> None:
        """As JSON or YAML, by the suffix of `path`."""
        self.write(path, codec.encode(path, record))

    def write_records(self, path: str, records: Iterable[BaseModel]) -> None:
        """As JSON lines."""
        self.write(path, b"".join(map(codec.encode_line, records)))

    def copy(self, path: str, source: Path) -> None:
        """`source` must be a regular file, not a link to one."""
        with (
            _reported(f"cannot copy {source} into the bundle"),
            open_inside(source.parent, source.name) as original,
            self._create(path) as file,
        ):
            shutil.copyfileobj(original, file)

    def mark_sealed(self, files: Iterable[str]) -> None:
        self._sealed.update(files)

    @contextlib.contextmanager
    def trying(self, folder: Path) -> Iterator[None]:
        """Put the sealed steps in `folder` in place of all that was written, unless the block raises."""
        content, aside = self._content, self.staging_folder / "aside"
        sealed, self._sealed = self._sealed, set()
        content.rename(aside)
        try:
            shutil.copytree(folder, content, symlinks=True)
            self.mark_sealed(self.bundle.files())
            yield
        except BaseException:
            remove_tree(content)
            aside.rename(content)
            self._sealed = sealed
            raise
        remove_tree(aside)

    def unsealed(self) -> list[str]:
        return [path for path in self.bundle.files() if path not in self._sealed]

    def publish(self) -> Path | None:
        """Move the bundle to `out`. Returns where an earlier bundle was moved to, if there was one."""
        earlier = None
        with _reported(f"cannot publish the bundle at {self.out}"):
            try:
                # A rename never replaces a folder with content, so audits that race here lose nothing.
                while not _move(self._content, self.out):
                    with contextlib.suppress(FileNotFoundError):
                        earlier = self._make_room()
            except BaseException:
                if earlier:
                    _move(earlier, self.out)
                raise
        # Not opened anew: an audit that shares `out` may already have moved it aside.
        self.bundle.root = self.out
        return earlier

    def _make_room(self) -> Path:
        if objection := _objection(self.out):
            kept = self._move_aside(self._content)
            raise AuditError(f"{self.out} now {objection}; the new bundle is at {kept}")
        return self._move_aside(self.out)

    def _move_aside(self, folder: Path) -> Path:
        names = (self.out.with_name(f"{self.out.name}.{number}") for number in itertools.count(1))
        return next(name for name in names if not os.path.lexists(name) and _move(folder, name))

    @contextlib.contextmanager
    def _create(self, path: str) -> Iterator[BinaryIO]:
        path = stored_name(path)
        if "\0" in path or {"", ".", ".."} & set(path.split("/")):
            raise AuditError(f"'{printable(path)}' is not a path inside a bundle")
        if path in self._sealed or self.bundle.root == self.out:
            raise AuditError(f"{printable(path)} is sealed and cannot be written again")
        target = self._content / path
        with _reported(f"cannot write {printable(path)} to the bundle"):
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                yield file


def _objection(out: Path) -> str | None:
    """Why a bundle cannot take the place of `out`."""
    try:
        names = os.listdir(out)
    except FileNotFoundError:
        return None
    except NotADirectoryError:
        return "is a file, or lies inside one"
    if names and paths.MANIFEST not in names and not os.path.lexists(out / paths.LAYOUT):
        return "is a folder that holds something other than a bundle"
    if os.path.ismount(out) or Path.cwd().is_relative_to(out):
        return "is a mount point or holds the current folder, so it cannot be replaced"
    return None


def _move(folder: Path, target: Path) -> bool:
    """False when something else is at `target`."""
    try:
        folder.rename(target)
    except OSError as error:
        if error.errno in _OCCUPIED:
            return False
        raise
    return True


@contextlib.contextmanager
def _reported(failure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AuditError(f"{failure}: {error.strerror or 'not a regular file'}") from error
