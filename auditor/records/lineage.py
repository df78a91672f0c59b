"""One graph from the commit and its data, through each fit, to saved models, predictions, metrics and claims."""

from typing import Literal

from auditor.records.base import Record, Site

# In the order in which they derive from each other, which is also the order of a drawing's columns.
NodeKind = Literal["commit", "data", "input-model", "fit", "checkpoint", "predictions", "metrics", "claim"]
Relation = Literal[
    "holds",  # The commit, to a data or model file in it.
    "runs",  # The commit, to a fit or to predictions that its code made.
    "prepares",  # Data, to a data file that a workflow wrote after reading it.
    "trains",  # Data, to a fit.
    "tests",  # Data, to predictions for its rows.
    "initialises",  # An input model or an earlier fit, to a fit that started from it.
    "saved-as",  # A fit or an input model, to a checkpoint.
    "predicts",  # A fit, a checkpoint or an input model, to predictions.
    "scored-as",  # Predictions, to their metrics.
    "decides",  # Metrics, to a claim.
]

COMMIT = "commit"  # The id of the root.


def metrics_id(evaluation: str) -> str:
    return f"{evaluation}:metrics"


class Node(Record):
    id: str  # Such as "commit", "source-1", "fit-2", "file:model.pkl", "E1", "E1:metrics" and "C001".
    kind: NodeKind
    label: str
    # SHA-256: of the tree, of a file, of a model's state, or of frozen predictions. Metrics and claims have none.
    digest: str | None = None
    detail: str = ""  # One line: rows and seed, the main values, or a claim's verdict.
    path: str | None = None  # Of a file, in the repository.
    workflow: str | None = None
    site: Site | None = None


class Edge(Record):
    source: str
    target: str
    relation: Relation


class Gap(Record):
    """Where the audit cannot say what a node was made from."""

    node: str
    kind: Literal[
        "untraced-data",  # A fit on rows from no observed source.
        "made-elsewhere",  # An input model: its digest is known, and its training is not.
        "unknown-start",  # A fit that began from weights of no known source.
        "unknown-model",  # Predictions or a checkpoint of a model that no fit and no input accounts for.
        "changed-after-fit",
    ]
    reason: str


class Lineage(Record):
    version: int = 1
    nodes: list[Node] = []
    edges: list[Edge] = []
    gaps: list[Gap] = []

    def node(self, node_id: str) -> Node | None:
        return next((node for node in self.nodes if node.id == node_id), None)

    def of(self, kind: NodeKind) -> list[Node]:
        return [node for node in self.nodes if node.kind == kind]

    def ancestors(self, node_id: str) -> list[Node]:
        """All that a node derives from."""
        reached: set[str] = set()
        frontier = {node_id}
        while frontier:
            frontier = {edge.source for edge in self.edges if edge.target in frontier} - reached
            reached |= frontier
        return [node for node in self.nodes if node.id in reached]


class Artifact(Record):
    """What a file, known by its digest, was to an audited run."""

    role: Literal[
        "model",  # The run fitted and saved it.
        "input-model",  # The run loaded it.
        "old-model",  # The run replaced it, never used it, or saved it without fitting it.
        "output",
        "input",
        "unknown",
    ]
    audited: bool  # Whether the audit speaks for it.
    path: str | None = None
    description: str  # A clause that follows the file's name.
