"""The run manifest: every fit, and the fit behind each saved model."""

from collections.abc import Mapping, Sequence

import numpy as np

from auditor.observe import events
from auditor.observe.fits import Fits, seed_of
from auditor.observe.rows import Rows, RowTracker
from auditor.observe.trace import Trace
from auditor.records.execution import Receipt, WrittenFile
from auditor.records.training import Checkpoint, Fit, RunManifest, SavedModel

_MODEL_SUFFIXES = (
    *(".pkl", ".pickle", ".joblib", ".sav", ".skops", ".dill", ".model", ".onnx"),
    *(".pt", ".pth", ".ckpt", ".safetensors", ".h5", ".keras", ".ubj", ".bst", ".cbm"),
)


def is_model_file(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith(_MODEL_SUFFIXES)


def sources_of(rows: Rows | None, sources: Mapping[str, Rows]) -> list[str]:
    return [name for name, held in sources.items() if rows is not None and np.isin(rows.ids, held.ids).any()]


def run_manifest(
    trace: Trace, tracker: RowTracker, fits: Fits, receipts: Sequence[Receipt], sources: Mapping[str, Rows]
) -> RunManifest:
    folds = {fold.id: fold for fold in trace.of(events.Fold)}
    groups = {group: f"cv-{n}" for n, group in enumerate(dict.fromkeys(f.group for f in folds.values()), 1)}
    records = []
    for fit in fits.all:
        table, fold = trace.table(fit.features), folds.get(fit.fold or "")
        records.append(
            Fit(
                id=fits.id_of(fit),
                estimator=fit.estimator,
                module=fit.module,
                task=fit.task,
                parameters=fit.parameters,
                parts=fit.parts if len(fit.parts) > 1 and not fold else [],
                seed=seed_of(fit),
                rows=fold.train.shape[0] if fold else table.rows if table else None,
                features=table.width if table else None,
                classes=_classes(trace, fit),
                sources=sources_of(tracker.of(fit.features), sources),
                weights=fit.weights,
                group=groups.get(fold.group if fold else fit.group or ""),
                workflow=fit.workflow,
                site=fit.site,
            )
        )
    last_written = {file.path: (receipt.name, file) for receipt in receipts for file in receipt.files_written}
    checkpoints = (_checkpoint(trace, fits, *writer) for writer in last_written.values())
    return RunManifest(fits=records, checkpoints=[checkpoint for checkpoint in checkpoints if checkpoint])


def _classes(trace: Trace, fit: events.Fitted) -> int | None:
    labels = trace.table(fit.labels)
    known = fit.task == "classifier" and labels is not None and labels.vector is not None
    return len(np.unique(labels.hashes)) if known and labels else None


def _checkpoint(trace: Trace, fits: Fits, workflow: str, file: WrittenFile) -> Checkpoint | None:
    """A file's models are those saved since it was last opened for writing."""
    opens = [event for event in trace.of(events.Open) if event.write and event.workflow == workflow]
    opened = next((event for event in reversed(opens) if event.path == file.path), None)
    saves = [
        save
        for save in trace.of(events.Saved)
        if save.workflow == workflow
        and (save.sha256 == file.sha256 or (save.path == file.path and (not opened or save.time > opened.time)))
    ]
    if not saves and not is_model_file(file.path):
        return None
    models = []
    for save in saves:
        for model in save.models:
            fit = fits.behind(model.state, save) or fits.behind(model.fitted_state, save)
            changed = model.state != model.fitted_state
            models.append(
                SavedModel(
                    estimator=model.estimator,
                    state=model.state,
                    fit=fits.id_of(fit) if fit else None,
                    changed_after_fit=fit is not None and changed,
                )
            )
    site = saves[-1].site if saves else opened.site if opened else None
    return Checkpoint(path=file.path, sha256=file.sha256, models=models, workflow=workflow, site=site)
