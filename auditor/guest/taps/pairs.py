"""Two columns that met in a comparison, a difference or a call. One may be the truth, the other the estimate."""

from __future__ import annotations

import math
import operator
import sys
import time
import zlib
from collections import deque
from typing import Any, Iterable

from .. import recorder
from . import surroundings
from .nodes import NumberNode, ticks
from .values import kind_of, shape_of, store

_WIDEST = 1000  # Scores for each class.
_WIDEST_LABELS = 200  # One-hot, or several labels a row.
_MOST_CELLS = 20_000_000
_KEPT_CELLS = 2_000_000  # For one site, beyond its last few pieces.
_KEPT_PIECES = 12
_KEPT_RUNS = 50
_LOOKS_AROUND = 12
_NEAREST_SITES = 4
UPDATES = 20
_CHECKED_ROWS = 1000

_meetings: dict[Meeting, None] = {}  # The latest last.


class PairPiece:
    """What met at once; or, for single values, all that met in one pass of a loop."""

    __slots__ = ("call", "cells", "columns", "entry", "hand", "nodes", "rows", "run", "scorer", "tap", "tick", "time")

    def __init__(self, tap: Any, columns: Any, rows: int, cells: int) -> None:
        self.tap, self.columns, self.rows, self.cells = tap, columns, rows, cells
        self.tick, self.time = next(ticks), time.monotonic_ns()
        self.nodes: tuple[NumberNode | None, ...] = ()
        self.run: list[PairPiece] = []
        self.entry: LoopPass | None = tap.loop and tap.loop.entry
        self.hand: list[Any] = []
        self.call: int | None = None  # The event of the library's metric that was given it.
        self.scorer: str | None = None  # The function that turned it into a number.


class LoopPass:
    """One run through a loop. If the code leaves it before its items end, what it has joined is only a part."""

    is_stopped = False
    _joined: tuple[str, ...] = ()

    def add(self, pair: str) -> None:
        self._joined += (pair,)
        if self.is_stopped:
            self.stop()

    def stop(self) -> None:
        self.is_stopped, joined, self._joined = True, self._joined, ()
        if joined:
            recorder.emit("stopped", pairs=joined)


def can_pair(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    if not first or not second or first[0] != second[0] or not first[0]:
        return False
    narrow, wide = sorted(math.prod(shape[1:]) for shape in (first, second))
    if first[0] == 1 and narrow == wide:  # A column, lying down.
        return wide <= _MOST_CELLS
    is_flat = all(sum(length > 1 for length in shape[1:]) <= 1 for shape in (first, second))
    fits = wide <= _WIDEST if narrow == 1 else narrow == wide <= _WIDEST_LABELS
    return is_flat and fits and wide * first[0] <= _MOST_CELLS


class Meeting:
    """The pieces of one site, by pass of the loop around it."""

    def __init__(self, tap: Any) -> None:
        self._tap = tap
        self.runs: deque[list[PairPiece]] = deque(maxlen=_KEPT_RUNS)
        self._kept: deque[PairPiece] = deque()
        self._cells = self._looks = 0
        self.entry: LoopPass | None = None
        self.began = next(ticks)
        self.is_late = False  # Its pieces come from a compiled program, maybe after the number that they make.
        self.as_training: dict[str, Any] | None = None
        self._lists: tuple[Any, Any] = (None, None)  # The latest, themselves and no copies.
        self._updates = 0

    def has_weights(self, *lists: Any) -> bool:
        """Whether one of them keeps meeting other lists and being changed in between, as weights meet rows."""
        earlier, self._lists = self._lists, lists
        stays = lists[0] is earlier[0], lists[1] is earlier[1]
        if stays[0] == stays[1]:
            self._updates = 0
        elif self._updates < UPDATES and (copies := self._kept and self._kept[-1].columns):
            self._updates += not all(map(operator.is_, lists[stays[1]], copies[stays[1]]))
        return self._updates >= UPDATES

    def add(self, columns: Any, rows: int, cells: int) -> PairPiece:
        piece = PairPiece(self._tap, columns, rows, cells)
        if piece.entry is None or piece.entry is not self.entry:
            self.entry = piece.entry
            self.runs.append([])
            _meetings.pop(self, None)
            _meetings[self] = None
        piece.run = self.runs[-1]
        piece.run.append(piece)
        if self._looks < _LOOKS_AROUND:
            self._looks += 1
            # What a training makes anew in each round is wide, and must not be kept alive.
            piece.hand = surroundings.at_hand(
                sys._getframe(), _KEPT_CELLS // _LOOKS_AROUND if self._looks > 2 else None
            )
        is_given_features = self._tap.name in ("fit", "train") and cells > 2 * rows
        if rows > 1 and (is_given_features or (len(piece.run) == _LOOKS_AROUND and self._tap.meets == "difference")):
            self.as_training = {"rows": rows, "site": self._tap.site, "columns": _checksums(columns[:2], rows)}
        self._kept.append(piece)
        self._cells += cells
        while self._cells > _KEPT_CELLS and len(self._kept) > _KEPT_PIECES:
            oldest = self._kept.popleft()
            self._cells -= oldest.cells
            oldest.columns, oldest.hand, oldest.nodes = None, [], ()
        return piece


def _checksums(columns: Any, rows: int) -> list[int]:
    """Of those with one value a row. Another run shows by them whether a training was given changed labels."""
    single = (
        each[:: 1 + rows // _CHECKED_ROWS] for each in columns if math.prod(shape_of(each, kind_of(each))[1:]) == 1
    )
    return [zlib.crc32(repr(each.tolist() if hasattr(each, "tolist") else each).encode()) for each in single]


def latest_runs(before: int) -> list[list[PairPiece]]:
    """For a number that was counted up under an `if`, or inside an object."""
    found = []
    for meeting in list(_meetings):
        run = next((run for run in reversed(meeting.runs) if run[0].tick < before), None)
        if run:
            found.append([piece for piece in run if piece.tick < before])
    return sorted(found, key=lambda run: -run[-1].tick)[:_NEAREST_SITES]


def late_runs() -> list[list[PairPiece]]:
    return [run for meeting in list(_meetings) if meeting.is_late for run in list(meeting.runs)[:-_NEAREST_SITES:-1]]


def by_site(pieces: Iterable[PairPiece]) -> list[list[PairPiece]]:
    """The nearest sites first."""
    sites: dict[Any, list[PairPiece]] = {}
    for piece in sorted(pieces, key=lambda piece: piece.tick):
        sites.setdefault(piece.tap, []).append(piece)
    return sorted(sites.values(), key=lambda run: -run[-1].tick)[: 2 * _NEAREST_SITES]


_written: dict[tuple[int, ...], str | None] = {}


def write(pieces: list[PairPiece]) -> str | None:
    """The id of their record; None if they are no longer all there."""
    if any(piece.columns is None for piece in pieces):
        return None
    sizes = [piece.rows or len(piece.columns[0]) for piece in pieces]
    key = (pieces[0].tick, pieces[-1].tick, sum(sizes))
    if key not in _written:
        _written[key] = None
        _written[key] = _record(pieces, sizes)
    return _written[key]


def _record(pieces: list[PairPiece], sizes: list[int]) -> str | None:
    last = pieces[-1]
    nodes = [node for node in last.nodes if node]
    is_predicted = any(node.is_predicted for node in nodes)
    taken_from = [node.taken_from if node else 0 for node in last.nodes] or [0, 0]
    is_blend = any(node.is_blend for node in nodes)
    if last.call and is_predicted and not any(taken_from) and not is_blend:
        return None  # The library's own events say all.
    try:
        tables = [store([piece.columns[side] for piece in pieces]) for side in (0, 1)]
    except (ValueError, TypeError):  # Pieces of unlike widths.
        return None
    if None in tables:
        return None
    maker = next((node.maker for node in nodes if node.maker), None)
    scores = [next((node.scores for node in piece.nodes if node and node.scores is not None), None) for piece in pieces]
    features = maker and maker.features()
    hand = [
        *([] if features is None else [features]),
        *(thing for piece in pieces[:_LOOKS_AROUND] for thing in piece.hand),
    ]
    made = [
        side
        for side, node in enumerate(last.nodes)
        if node and (node.is_predicted or (node.maker and node.maker.is_object))
    ]
    name = recorder.new_id()
    recorder.emit(
        "pair",
        id=name,
        time=last.time,
        tables=tables,
        sizes=sizes,
        calls=[piece.call for piece in pieces if piece.call],
        scorer=last.scorer,
        place=last.tap.place,
        maker=maker and maker.name,
        is_blend=is_blend,
        made_side=made[0] if len(made) == 1 else None,
        scores=None if is_predicted or any(each is None for each in scores) else _stored_scores(scores),
        cut_from=max((node.cut_from for node in nodes if node.maker or node.is_predicted), default=0),
        taken_from=taken_from,
        filled=next((_turns(node.filled, sum(sizes)) for node in nodes if len(node.filled) > 1), None),
        copied=_copying(last),
        at_hand=[] if is_predicted else surroundings.store_likely(hand, sizes, sys._getframe()),
        earlier=[each.as_training for each in _meetings if each.as_training and each.began < last.tick][:20],
        site=last.tap.site,
    )
    if last.entry and (len(pieces) > 1 or not last.rows):
        last.entry.add(name)
    return name


def _turns(indices: tuple[Any, ...], rows: int) -> str | None:
    """In which turn each row was written, if each was written once."""
    np = sys.modules["numpy"]
    turns, written = np.zeros(rows), np.zeros(rows, int)
    try:
        for turn, index in enumerate(indices):
            turns[np.asarray(index)] = turn
            written[np.asarray(index)] += 1
    except (IndexError, TypeError, ValueError):  # They are names of columns, or rows of a longer table.
        return None
    return store([turns]) if (written == 1).all() else None


def _stored_scores(scores: list[Any]) -> str | None:
    try:
        return store(scores)
    except ValueError:
        return None


def _copying(piece: PairPiece) -> dict[str, Any] | None:
    """Which of the two is the other, but for noise."""
    if len(piece.nodes) != 2:
        return None
    copies = [node.copy_of if node else None for node in piece.nodes]
    for side in (1, 0):
        ours, theirs = copies[side], copies[1 - side]
        other = theirs.original if theirs else piece.columns[2 + (1 - side)]
        if ours and ours.original is other and not (theirs and theirs.is_noisy):
            return {"side": side, "site": ours.tap.site}
    is_itself = piece.columns[2] is piece.columns[3] and not any(node and node.is_predicted for node in piece.nodes)
    return {"side": 1, "site": piece.tap.site} if is_itself else None
