"""What the source shows about the claims that are no metric, read without running it."""

from typing import Literal

from auditor.records.base import Record, Site

# Subjects of `ClaimContext.signs`, besides each technique and each family of models.
UNSEEN_LEARNER = "unseen-learner"  # A framework or hand-written code whose fits the probe cannot see.
AUTOMATED = "automated"  # A library that picks models and techniques by itself, or code in another language.
SEED = "seed"
PARTIAL_READ = "partial-read"  # A loader is asked for some of the rows or columns only.
OWN_SPLIT = "own-split"  # Rows are split or folded by means that the probe does not record.


class DocumentedPath(Record):
    path: str  # As written. For an entry point, its target.
    role: Literal["input", "script", "listed", "output", "requirements", "entry-point"]
    site: Site | None = None
    claim_id: str | None = None
    found: str | None = None  # Where the commit has it.
    excuse: str | None = None  # Why its absence is no defect.
    similar: str | None = None  # A file that may have been meant.
    makers: list[str] = []  # Code that may write it.
    optional: bool = False  # Whether that code may do so only for some arguments or packages.


class Setting(Record):
    """A hyperparameter in a configuration file."""

    name: str
    value: float
    section: list[str] = []  # The keys above it.
    site: Site


class ClaimContext(Record):
    paths: list[DocumentedPath] = []
    signs: dict[str, Site] = {}  # By subject: the first code that could implement it.
    holders: dict[str, list[str]] = {}  # By claim: the code and settings in which its number stands.
    settings: list[Setting] = []
