"""The data, its splits, and how far their sides overlap."""

from collections.abc import Iterator

from auditor.bundle import paths
from auditor.records.data import Partition, Split
from auditor.records.leakage import LeakageReport
from auditor.records.metrics import Evaluation
from auditor.report.blocks import Block, Figure, Figures, FileLink, Inline, Paragraph, Section, Table
from auditor.report.charts import Bar, stacked_bar
from auditor.report.dossier import Dossier
from auditor.report.sections.common import MOST_FIGURES, at, checks, digest
from auditor.wording import count

_OVERLAPS = {
    "fitted-rows": "evaluated, and also fitted",
    "copies": "copies of training rows",
    "near-copies": "near-copies of training rows",
}


def data(dossier: Dossier) -> Section:
    evidence = dossier.evidence
    sources: list[list[Inline]] = [
        [source.path or source.loader, source.origin, source.rows, source.columns, digest(source.sha256)]
        for source in evidence.data.sources
    ]
    splits = [*map(_split, evidence.data.splits), *map(_partition, evidence.data.partitions)]
    blocks: list[Block] = [
        Figures(list(dict.fromkeys(_overlaps(dossier)))[:MOST_FIGURES]),
        Table(["Source", "From", "Rows", "Columns", "SHA-256"], sources),
        Table(["Split", "At", "Training rows", "Held out", "How"], splits),
    ]
    if evidence.has_dataset_card:
        card = FileLink(paths.DATASET_CARD, f"../{paths.DATASET_CARD}")
        blocks.append(Paragraph(["The dataset card, ", card, ", has the columns, class balance, folds and drift."]))
    return Section("Data", [*blocks, checks(dossier, "data")])


def _split(split: Split) -> list[Inline]:
    how = "unshuffled" if not split.shuffled else "no seed" if split.seed is None else f"seed {split.seed}"
    where = at(split.site) or split.workflow
    return [split.id, where, split.train_rows, split.test_rows, how + ", stratified" * split.stratified]


def _partition(partition: Partition) -> list[Inline]:
    folds = len(partition.test_rows)
    how = f"the first of {folds} folds" if folds > 1 else "by the repository's own code"
    sizes = [next(iter(rows), None) for rows in (partition.train_rows, partition.test_rows)]
    return [partition.id, at(partition.site) or partition.workflow, *sizes, how]


def _overlaps(dossier: Dossier) -> Iterator[Figure]:
    """The held-out evaluations, with those that a finding undermines first. Models on one split give one figure."""
    evidence = dossier.evidence
    undermined = {name for f in dossier.judgement.findings if f.category == "data" for name in f.evaluations}
    fitted = {fit.id: fit.rows for fit in evidence.training.fits}
    for evaluation in sorted(evidence.metrics.evaluations, key=lambda e: e.id not in undermined):
        if evaluation.split in ("test", "validation", "mixed") or (
            evaluation.id in undermined and not evaluation.folds
        ):
            yield _overlap(evaluation, fitted.get(evaluation.fit or ""), evidence.leakage)


def _overlap(evaluation: Evaluation, training_rows: int | None, report: LeakageReport | None) -> Figure:
    leaks = [leak for leak in report.leaks if leak.evaluation == evaluation.id] if report else []
    counts = {leak.kind: leak.affected_rows for leak in leaks if leak.kind in _OVERLAPS}
    counts["fitted-rows"] = max(evaluation.fitted_rows, counts.get("fitted-rows", 0))
    shared = min(sum(counts.values()), evaluation.rows)
    gaps = (
        [g for g in report.gaps if g.evaluation == evaluation.id and (not g.kinds or "copies" in g.kinds)]
        if report
        else []
    )
    known = report is not None and not gaps
    if shared:
        caption = (
            f"{shared:,} of {count(evaluation.rows, 'row')} ({shared / evaluation.rows:.0%}) overlap the training rows."
        )
    elif known:
        caption = "No overlap with the training rows was found."
    else:
        caption = f"The overlap could not be checked{f': {gaps[0].reason}' if gaps else ''}."
    bars = [
        Bar("training", max((training_rows or 0) - counts["fitted-rows"], 0)),
        *(Bar(_OVERLAPS[kind], rows, "bad") for kind, rows in counts.items()),
        Bar("held out", evaluation.rows - shared, "second" if known else "muted"),
    ]
    title = {"test": "Test", "validation": "Validation"}.get(evaluation.split, "Evaluated")
    return Figure(f"{title} rows beside the training rows", stacked_bar(bars, caption), caption)
