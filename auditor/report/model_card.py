"""docs/model_card.md, from what was observed and nothing else."""

import json
from collections.abc import Iterator, Mapping, Sequence

from auditor.bundle import paths
from auditor.claims.headline import headline_values, value_title
from auditor.claims.models_in_use import ModelInUse, models_in_use
from auditor.records.evidence import Evidence
from auditor.records.judgement import Judgement
from auditor.records.lineage import Lineage
from auditor.records.metrics import Evaluation, MetricValue
from auditor.records.training import Fit, Loop
from auditor.records.verdict import Severity
from auditor.report.parts import VERDICT_WORDS, place, subject
from auditor.wording import count, listing, shorten

_MOST_MODELS = 10
_MOST_EVALUATIONS = 8
_ROWS = {"train": "training", "test": "held-out", "cv": "cross-validated", "mixed": "partly training"}

# A heading, a paragraph or a table with its header, all plain text.
Block = tuple[int, str] | str | list[Sequence[object]]


def card(evidence: Evidence, judgement: Judgement) -> Iterator[Block]:
    models, verdict = models_in_use(evidence), judgement.verdict
    yield 1, f"Model card: {subject(evidence.repo.revision)}"
    yield (
        f"Written from what a {verdict.level} audit observed; its gate is {verdict.gate}. "
        "Every result is recomputed from frozen predictions, and nothing is taken from the repository's documents."
    )
    for model in models[:_MOST_MODELS]:
        yield 2, f"{model.estimator}: {model.files[0].path if model.files else model.node}"
        facts = [*_files(model), *(_training(model.fit, evidence) if model.fit else ())]
        yield [("Fact", "Observed"), *((fact, value) for fact, value in facts if value not in (None, ""))]
        yield from _results(model.evaluations)
        yield from _claims(model, judgement)
        yield from _limits(model, evidence.lineage or Lineage(), judgement)
    if len(models) > _MOST_MODELS:
        yield f"{paths.LINEAGE} has {count(len(models) - _MOST_MODELS, 'more model')}."
    yield 2, "Not observed"
    yield "A run does not show what a model is meant for, its licence, or how it behaves on other data or people."


def _files(model: ModelInUse) -> Iterator[tuple[str, object]]:
    for file in model.files:
        yield "Loaded from" if file.kind == "input-model" else "Saved as", f"{file.path} (SHA-256 {file.digest})"
    if not model.files:
        yield "Saved as", "no file"
    if model.fit is None and any(evaluation.folds for evaluation in model.evaluations):
        yield "Fitted", "anew for each fold of a cross-validation"


def _training(fit: Fit, evidence: Evidence) -> Iterator[tuple[str, object]]:
    sources = [s for s in evidence.data.sources if s.id in fit.sources]
    library = fit.module.partition(".")[0]
    versions = {package.name.removesuffix("-cpu"): package.version for package in evidence.environment.packages}
    version = versions.get("scikit-learn" if library == "sklearn" else library)
    yield "Task", fit.task if fit.task != "model" else None
    yield "Library", version and f"{library} {version}"
    yield "Steps", " → ".join(part.estimator for part in fit.parts)
    yield "Fitted at", f"{fit.site or fit.workflow} ({fit.id})"
    yield "Data", listing([f"{s.path or s.loader} (SHA-256 {s.sha256[:12]}…)" for s in sources]) or "not traced"
    sizes = ((fit.rows, "row", "rows"), (fit.features, "feature", "features"), (fit.classes, "class", "classes"))
    yield "Training set", ", ".join(count(number, one, many) for number, one, many in sizes if number)
    yield "Settings", _settings(fit.parameters)
    yield "Seed", None if fit.seed is None else json.dumps(fit.seed)
    if fit.loop:
        yield from _loop(fit.loop)
    for tuning in evidence.tuning.tunings if evidence.tuning else ():
        if tuning.fit == fit.id and (best := tuning.best_trial):
            yield "Chosen by", f"{tuning.tool}, of {count(tuning.trial_count, 'trial')}: {_settings(best.parameters)}"
    yield "Digest of its final state", fit.weights and fit.weights.state


def _loop(loop: Loop) -> Iterator[tuple[str, object]]:
    yield "Layers", listing(loop.layers, 12)
    for optimizer in loop.optimizers:
        yield "Optimizer", f"{optimizer.name}, {count(optimizer.steps, 'step')}: {_settings(optimizer.settings)}"
    yield "Epochs", loop.epochs
    yield "Batch size", loop.batch_size
    curve = loop.loss_curve and f"from {loop.loss_curve[0].loss:.4g} to {loop.loss_curve[-1].loss:.4g}"
    yield "Loss", " ".join(filter(None, [loop.loss, curve or ""]))


def _settings(settings: Mapping[str, object]) -> str:
    given = (f"{name}={json.dumps(value)}" for name, value in settings.items() if value is not None)
    return shorten(", ".join(given), 600)


def _results(evaluations: Sequence[Evaluation]) -> Iterator[Block]:
    scored = sorted((e for e in evaluations if e.values), key=lambda evaluation: evaluation.split == "train")
    if not scored:
        yield "None of its predictions could be scored."
        return
    yield [
        ("Evaluation", "Rows", "Metric", "Value", "Uncertainty", "Majority class or mean"),
        *(_result(e, value) for e in scored[:_MOST_EVALUATIONS] for value in headline_values(e)),
    ]


def _result(evaluation: Evaluation, value: MetricValue) -> Sequence[object]:
    if value.interval:
        uncertainty = f"95% interval {value.interval.low:.4g} to {value.interval.high:.4g}"
    else:
        uncertainty = "" if value.spread is None else f"± {value.spread:.2g} over {len(value.folds)} folds"
    baseline = next((f"{b.value:.4g}" for b in evaluation.baselines if b.metric == value.metric), "")
    name = f"{evaluation.id} ({evaluation.derivation})" if evaluation.derivation else evaluation.id
    rows = f"{evaluation.rows:,} {_ROWS.get(evaluation.split, '')}"
    return name, rows, value_title(value), f"{value.value:.4g}", uncertainty, baseline


def _claims(model: ModelInUse, judgement: Judgement) -> Iterator[Block]:
    names = {evaluation.id for evaluation in model.evaluations}
    if claims := [claim for claim in judgement.claims if claim.evaluation in names]:
        yield [
            ("Claim", "Source", "Verdict"),
            *((shorten(claim.claim_text, 100), claim.source, VERDICT_WORDS[claim.verdict]) for claim in claims),
        ]


def _limits(model: ModelInUse, graph: Lineage, judgement: Judgement) -> Iterator[Block]:
    evaluations = {evaluation.id for evaluation in model.evaluations}
    claims = {claim.claim_id for claim in judgement.claims if claim.evaluation in evaluations}
    places = {str(each.site) for each in (*model.evaluations, *model.files, model.fit) if each and each.site}
    behind = {model.node, *(node.id for node in [*graph.ancestors(model.node), *model.files])}
    limits: list[Sequence[object]] = [("gap in provenance", gap.reason) for gap in graph.gaps if gap.node in behind]
    limits += [
        (f"{finding.rule} at {place(finding)}" if finding.file else finding.rule, finding.message)
        for finding in judgement.findings
        if evaluations & {*finding.evaluations} or claims & {*finding.claims} or place(finding) in places
        if finding.severity != Severity.MINOR or finding.category == "metrics"
    ]
    if limits:
        yield [("Known limit", "Detail"), *limits]
