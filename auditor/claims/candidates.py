"""The evaluations that a claim can be about: those of the model and the split that it names."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from auditor.claims.models import model_families
from auditor.records.claims import Claim, MetricStatement
from auditor.records.evidence import Evidence
from auditor.records.metrics import Evaluation

_HELD_OUT = ("test", "mixed", "unknown")
SPLIT_WORDS = {
    "validation": re.compile(r"(?<![a-z])(?:val|valid|validation|dev)(?![a-z])", re.I),
    "test": re.compile(r"(?<![a-z])(?:test|holdout)(?![a-z])", re.I),
    "train": re.compile(r"(?<![a-z])train(?:ing)?(?![a-z])", re.I),
}


@dataclass(frozen=True)
class Named:
    evaluations: list[Evaluation]
    certain: bool  # False when the claim's words for its model could not be tied to one that ran.


def in_scope(claim: Claim, evidence: Evidence) -> list[Evaluation]:
    """A notebook speaks of itself, and a README in a subfolder of the project in that folder."""
    scored = [evaluation for evaluation in evidence.metrics.evaluations if evaluation.values]
    if claim.origin in ("notebook-text", "notebook-output"):
        names = {w.name for w in evidence.repo.plan.workflows if w.notebook == claim.site.file}
        return [evaluation for evaluation in scored if names & {evaluation.workflow, *evaluation.repeated_in}]
    if claim.origin == "code-comment":
        names = {receipt.name for receipt in evidence.workflows if claim.site.file in receipt.files_read}
        return scored if names else []
    folder = posixpath.dirname(claim.site.file)
    inside = f"{folder}/"
    holds_code = any(path.startswith(inside) for path in evidence.repo.fitting_files)
    if claim.origin == "readme" and folder and holds_code:
        names = {r.name for r in evidence.workflows if any(path.startswith(inside) for path in r.files_read)}
        return [e for e in scored if e.site is None or e.site.file.startswith(inside) or names & {*e.repeated_in}]
    return scored


def of_model(said: MetricStatement, evaluations: Sequence[Evaluation], evidence: Evidence) -> Named:
    if said.model is None:
        return Named(list(evaluations), True)
    # The run's own labels tell apart what class names cannot: "tuned", "baseline", "ours".
    labelled = {
        name
        for value in evidence.metrics.reported
        if (label := _label(value.statement, said)) and name_words(label) == name_words(said.model)
        for name in value.evaluations
    }
    fits = {evaluation.fit for evaluation in evaluations if evaluation.id in labelled} - {None}
    by_label = [e for e in evaluations if e.id in labelled or e.fit in fits]
    if families := model_families(said.model):
        by_class = [e for e in evaluations if families & model_families(e.estimator)]
        unknown_class = [e for e in by_label if not model_families(e.estimator)]
        both = [evaluation for evaluation in by_class if evaluation in by_label]
        return Named(both if on_split(said, both, evidence) else by_class or unknown_class, True)
    return Named(by_label, True) if by_label else Named(list(evaluations), False)


def _label(printed: MetricStatement, said: MetricStatement) -> str | None:
    """A word of the author's own, as in "Rent - MAE: 3.2", names a model only for the metric that it stands by."""
    return printed.model or (printed.condition if printed.metric == said.metric else None)


def name_words(name: str) -> list[str]:
    return sorted(re.findall(r"[^\W_]+", name.casefold()))


def on_split(said: MetricStatement, evaluations: Sequence[Evaluation], evidence: Evidence) -> list[Evaluation]:
    def having(*splits: str) -> list[Evaluation]:
        return [evaluation for evaluation in evaluations if evaluation.split in splits]

    if said.iteration:
        return having("fold", "cv", *_HELD_OUT)
    if said.split in ("train", "cv"):
        return having(said.split)
    held_out = having(*_HELD_OUT)
    if said.split is None:
        return held_out + having("cv")
    # With two held-out sets, only the repository's own names say which is which.
    opposite = "validation" if said.split == "test" else "test"
    others = {e.rows_digest for e in held_out if name_in_repository(e, evidence) == opposite}
    chosen = [evaluation for evaluation in held_out if evaluation.rows_digest not in others]
    if said.split == "validation":
        return chosen + having("cv") if chosen else held_out + having("cv")
    means = [mean for mean in having("cv") if any(mean.site == repeat.site for repeat in held_out)]
    return (chosen or held_out) + means or having("cv")


def _is_only_watched(evaluation: Evaluation, evidence: Evidence) -> bool:
    """Whether a network's training looked at these rows epoch after epoch, and kept others for the end."""
    if evaluation.step is None:
        return False
    own = [e for e in evidence.metrics.evaluations if e.fit == evaluation.fit and e.split == "test" and e.whole]
    watched = {e.rows_digest for e in own if e.interim}
    return evaluation.rows_digest in watched and any(e.values and e.rows_digest not in watched for e in own)


def name_in_repository(evaluation: Evaluation, evidence: Evidence) -> str | None:
    names = {v.statement.split for v in evidence.metrics.reported if v.evaluations == [evaluation.id]} - {None}
    if len(names) == 1:
        return names.pop()
    if _is_only_watched(evaluation, evidence):
        return "validation"
    line = evaluation.site.text if evaluation.site else ""
    found = [name for name in ("validation", "test") if SPLIT_WORDS[name].search(line)]
    return found[0] if len(found) == 1 else None
