"""Guesses the first experiment from the first run alone, so that it can go ahead. A wrong guess changes no result."""

from dataclasses import replace

import numpy as np

from auditor.bundle import paths
from auditor.graph.influence.design import HeldOut
from auditor.graph.influence.unseen import UnseenModel
from auditor.graph.leaks.columns import ColumnOrigins
from auditor.graph.models.seeds import randomness_of
from auditor.judge.headline import headline_claims
from auditor.run.ahead import RunOrder
from auditor.run.experiments.influence import LONGEST_IN_ALL, cuts_first
from auditor.run.runs import Run
from auditor.text.agreement import agrees, is_named_by


def likely_first_experiment(first: Run) -> RunOrder | None:
    # An observation of its own, since following rows leaves marks in one.
    seen = replace(first).observation
    if randomness_of(seen.trace).unseeded:
        return None
    said = [claim.statement for claim in headline_claims(first.subject.claims) if claim.statement]
    claimed = [
        each
        for each in cuts_first(seen.results.metrics.evaluations)
        if each.split != "train" and not each.interim
        if any(is_named_by(one, value) and agrees(one, value.value) for one in said for value in each.values)
    ]
    unseen = [each for each in claimed if each.rests_on_experiments and each.id in seen.followed]
    tried = [each for each in claimed if each.split in ("test", "cv") and seen.trials[each.id]]
    with np.errstate(all="ignore"):
        if unseen:
            change = next(UnseenModel(unseen[0], seen).changes(), None)
        elif tried and sum(receipt.seconds for receipt in first.receipts) <= LONGEST_IN_ALL:
            changes = HeldOut(tried[0], seen, ColumnOrigins(seen.trace, seen.tracker, seen.fits)).changes()
            change = min(
                (each for each in changes if len(each.changed)), key=lambda c: c.varied == "tail", default=None
            )
        else:
            return None
    return RunOrder(f"{paths.EXPERIMENT_RUN}-1", change.settings(seen), change.files(seen)) if change else None
