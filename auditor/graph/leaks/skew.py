"""Test rows that were prepared differently from the training rows."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from auditor.graph.leaks import steps
from auditor.graph.leaks.case import Case, FoundLeak
from auditor.graph.leaks.columns import Product
from auditor.graph.rows.identity import Rows
from auditor.graph.rows.relations import same
from auditor.graph.trace.reader import Table

_MOST_COMPARED = 100


def detect(case: Case) -> Iterator[FoundLeak]:
    trial, lineage = case.first, case.lineage
    if trial.train_positions is not None:
        return
    train, test = (
        {p.fit.weights.state: p for p in lineage.steps_into(table) if p.fit.weights and steps.learns(p.fit)}
        for table in (trial.train_table, trial.test_table)
    )
    only_train = [product for state, product in train.items() if state not in test]
    only_test = [product for state, product in test.items() if state not in train]
    rows, count = trial.test.ids, f"the {len(trial.test):,} test rows"
    for product in only_train:
        name = steps.name_of(product.fit)
        if again := next((other for other in only_test if other.fit.estimator == product.fit.estimator), None):
            detail = f"{name} was fitted again for {count}, so they are prepared differently from the training rows"
            yield FoundLeak("skew", detail, again.fit.site, product.fit.site, "first fitted", rows)
        elif not only_test and _changes_every_row(product) and _is_raw(trial.test_table, product, case):
            detail = f"{count} did not go through {name}, as the training rows did"
            yield FoundLeak("skew", detail, case.evaluation.site, product.call.site, "applied", rows)
    for product in only_test if not only_train else ():
        if _changes_every_row(product) and _is_raw(trial.train_table, product, case):
            detail = f"{count} went through {steps.name_of(product.fit)}, and the training rows did not"
            yield FoundLeak("skew", detail, trial.fit.site, product.call.site, "applied", rows)


def _changes_every_row(product: Product) -> bool:
    """An imputer that was left out changes nothing where there are no gaps."""
    given, output = product.given, product.output
    return (given.rows, given.width) == (output.rows, output.width) and (given.hashes != output.hashes).mean() > 0.9


def _is_raw(table: Table, product: Product, case: Case) -> bool:
    """Whether `table` is what such a step is given. Rows that were scaled by hand, to the same effect, are not."""
    made_from = case.lineage.tracker.made_from
    if table in made_from and made_from[table] is made_from.get(product.given):
        return True
    return _shares_a_loaded_column(table, product, case) or any(
        other.fit.weights == product.fit.weights and np.isin(table.hashes, other.given.hashes).all()
        for other in case.lineage.products
    )


def _shares_a_loaded_column(table: Table, product: Product, case: Case) -> bool:
    """One that the step changes. Through the run's own files, the two sides have nothing else in common."""
    lineage, given, output = case.lineage, product.given.cells, product.output.cells
    if table.cells is None or given is None or output is None or table.width != product.given.width:
        return False
    rows = Rows.joined([lineage.tracker.of_table(each) for each in (product.given, table)])
    both = np.vstack([given, table.cells])
    changed = [both[:, n] for n in range(min(table.width, _MOST_COMPARED)) if not same(given[:, n], output[:, n])]
    loaded = filter(lineage.is_given, islice(lineage.each_source_column(rows), _MOST_COMPARED))
    return any(same(values, column.values) for column in loaded for values in changed)
