"""The events of the taps on the repository's own code."""

from typing import Literal

from pydantic import Field

from auditor.graph.trace.events import Count, Event, Stored
from auditor.records.base import Record, Site


class Copied(Record):
    side: Literal[0, 1]  # The column that is the other one, but for noise.
    site: Site


class EarlierRows(Record):
    rows: Count
    site: Site
    columns: list[int] = []  # A checksum of each single column that met there.


class BenchmarkItems(Record):
    """What an evaluation harness says of the rows that it scored."""

    table: str | None = None  # As it was loaded,
    positions: Stored | None = None  # and where they stand in it.
    columns: list[str] = []  # Those that the model is prompted with.
    total: float | None = None  # Its score, where that must be the share of rows whose two columns are equal.


class Paired(Event):
    """Two columns that met on the way to a number. Which is the truth is not known."""

    kind: Literal["pair"]
    id: str
    tables: tuple[str, str]
    sizes: list[Count] = Field(min_length=1)  # Of the batches or folds in which they met.
    calls: list[int] = []  # The times of the libraries' metric calls that were given them.
    scorer: str | None = None  # The function that turned them into a number.
    place: str  # Of the tap.
    maker: str | None = None  # The object or function that made one of them from features.
    is_blend: bool = False  # One of them is a sum of several predictions.
    made_side: Literal[0, 1] | None = None  # Which of them that is.
    scores: str | None = None  # The real numbers that one of them was rounded from.
    filled: str | None = None  # Where one of them was filled in by index: for each row, in which turn.
    cut_from: Count = 0  # How many estimates there were, where these are only some.
    taken_from: tuple[Count, Count] = (0, 0)  # The length of the column that each was cut from.
    copied: Copied | None = None
    at_hand: list[str] = []
    task: str | None = None  # Where claims.yaml or an adapter names the pair. The first is then the truth.
    labels_file: str | None = None  # Which claims.yaml names. Its table is the first at hand.
    items: BenchmarkItems | None = None
    earlier: list[EarlierRows] = []  # Where features met labels before, or two columns met again and again.


class Computation(Record):
    value: float | None = None
    root: Literal["literal", "draw", "unknown"] | None = None  # What joins here besides `inputs`.
    inputs: list[Count] = []
    is_score: bool = False  # It was computed from columns.
    shifts: bool = False  # It is a sum or a difference.
    site: Site


class TappedNumber(Record):
    value: float
    steps: list[Computation] = []  # The last first. Empty where its making was not seen.
    calls: list[int] = []
    pairs: list[str] = []  # The nearest first.


class Shown(Event):
    """Numbers that were formatted, printed, logged or saved."""

    kind: Literal["shown"]
    numbers: list[TappedNumber]
    text: str | None = None
    calls: list[int] = []  # Those that gave the text itself, as a classification report is given.
    pairs: list[str] = []


class TappedText(Record):
    text: str
    site: Site


class Texts(Event):
    """The strings of a file's code that hold a number."""

    kind: Literal["texts"]
    texts: list[TappedText]


class Stopped(Event):
    """Pairs that were joined in a loop which the code left before its items ended."""

    kind: Literal["stopped"]
    pairs: list[str]


class Sliced(Event):
    """A library's call that predicts and scores was given rows that the code cut from a longer column."""

    kind: Literal["sliced"]
    calls: list[int]
    rows: Count
    taken_from: Count


class Drawn(Event):
    """A line that drew enough random values to make data of."""

    kind: Literal["drawn"]
    function: str
    rows: Count


TapEvent = Paired | Shown | Texts | Stopped | Sliced | Drawn
