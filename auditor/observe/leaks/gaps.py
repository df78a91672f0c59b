"""Which kinds of leak could not be looked for in an evaluation, and why."""

from collections.abc import Iterator

import numpy as np

from auditor.observe.events import Trouble
from auditor.observe.leaks.case import Case, Unseen
from auditor.observe.leaks.lineage import WIDEST_TABLE
from auditor.records.leakage import LeakKind

_COPIES: list[LeakKind] = ["copies", "near-copies"]
_NEED_THE_DATA: list[LeakKind] = [*_COPIES, "group", "later-rows", "look-ahead", "target"]
_NEARLY_ALL = 0.98


def detect(case: Case) -> Iterator[Unseen]:
    trial, lineage = case.first, case.lineage
    if case.evaluation.doubt:
        yield Unseen([], case.evaluation.doubt)
    for rows, site in ((trial.train, trial.fit.site), (case.test_rows, case.evaluation.site)):
        if not lineage.is_anchored(rows):
            yield Unseen([], f"the rows given to the model at {site} could not be traced to the data", is_untraced=True)
    if troubles := lineage.trace.of(Trouble):
        yield Unseen([], f"the probe could not record everything ({troubles[0].message})")

    sources = lineage.sources(case.all_rows)
    if not sources:
        reason = f"the rows that are split at {case.split_site} come from no file or loader that was observed"
        yield Unseen(_NEED_THE_DATA, reason, is_untraced=True)
    else:
        if any(table.cells is None or table.width > WIDEST_TABLE for table in sources):
            kinds = [kind for kind in _NEED_THE_DATA if kind not in _COPIES]  # Those show in the rows' hashes.
            yield Unseen(kinds, "the data is too large for its columns to be examined")
        loaded = np.isin(case.test_rows.ids, np.concatenate([held.ids for _, held in lineage.loads(case.all_rows)]))
        if loaded.mean() < _NEARLY_ALL:
            # A rotated image, or a row of unknown parentage, may be a training row all the same.
            yield Unseen(_COPIES, f"{case.share(case.test_rows.ids[~loaded])} could not be traced to a loaded row")
