"""One entity, such as a patient, on both sides of a split. The data says which column holds entities."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain

import numpy as np

from auditor.graph.leaks.case import Case, FoundLeak, Refit
from auditor.graph.leaks.columns import LoadedValues
from auditor.graph.leaks.distances import squared_distances, standardised
from auditor.graph.leaks.sides import Sides
from auditor.graph.rows.identity import Rows
from auditor.graph.rows.relations import determines, is_recoded, monotone, positions, same, unique
from auditor.graph.trace import events
from auditor.graph.trace.reader import Array
from auditor.guest.fingerprints import TEXT_FLOOR
from auditor.support.wording import words_in

_FEWEST_ENTITIES = 8
_ROWS_OF_AN_ENTITY = 1.5  # On average, at the least.
_TRIED_ROWS = 400
_MOST_CELLS = 20_000_000  # Of the training rows, and of their distances to the tried rows.
_OWN_NEIGHBOURS = 0.25  # The share of test rows whose nearest training row is of their own entity.
_TIMES_CHANCE = 4  # A value that most rows have, as 0 often is, is no entity.
_STANDARD_ERRORS = 3
_ALIKE_WITHIN = 0.5  # The share of the labels' variance that lies between entities.
_ON_THE_MAP = 0.9  # The share of a coordinate's variance that lies between districts.


def detect(case: Case) -> Iterator[FoundLeak]:
    """Of several columns, such as a patient and a ward, the one that gives the most away."""
    evidence = _Evidence(case)
    candidates = chain(evidence.columns(), evidence.keys())
    # The documents can promise entities that are new, and then those need not give the label away.
    likely = (column for column in candidates if evidence.may_tell(column) or _is_documented(column, case))
    weighed = ((evidence.strength(column), column) for column in likely if len(evidence.shared(column)) > 1)
    found = [(strength, column) for strength, column in weighed if strength or _is_documented(column, case)]
    for strength, column in sorted(found, key=lambda pair: -pair[0])[:1]:
        shared = evidence.shared(column)
        detail = f"{case.share(shared)} have a “{column.name}” that is also in the training rows"
        detail += ", whose rows give their labels away" if strength else ""
        refit = evidence.without_some_entities(column)
        yield FoundLeak("group", detail, case.split_site, rows=shared, only_if_it_matters=True, refit=refit)


def separate(case: Case) -> list[str]:
    """Any coarse column may happen to part with the split, so it must be one that the documents can mean."""
    evidence = _Evidence(case, fewest=2)
    meant = evidence.columns(lambda column: _is_documented(column, case) or "id" in words_in(column.name))
    return [column.name for column in meant if not len(evidence.shared(column))]


def _is_documented(column: LoadedValues, case: Case) -> bool:
    words = {word.removesuffix("id") for word in words_in(column.name)} - {""}
    return len(words) == 1 and words <= set(case.new_entities)


class _Evidence:
    def __init__(self, case: Case, fewest: int = _FEWEST_ENTITIES) -> None:
        self._case, self._fewest = case, fewest
        self._rows = Rows.joined([case.first.train, case.test_rows, case.trials[-1].train])
        self._sides = Sides(case.first, case.lineage, case.frozen)

    def columns(self, is_meant: Callable[[LoadedValues], bool] | None = None) -> Iterator[LoadedValues]:
        return self._repeating(filter(is_meant, self._case.lineage.each_source_column(self._rows, _are_whole)))

    def keys(self) -> Iterator[LoadedValues]:
        """These can show that entities are shared, but not that they are apart: a name may begin with its split."""
        return self._repeating(self._case.lineage.source_keys(self._rows))

    def _repeating(self, loaded: Iterable[LoadedValues]) -> Iterator[LoadedValues]:
        """Texts and whole numbers that repeat, other than dates. A row that was copied counts once."""
        most = len(unique(self._rows.ids)) / _ROWS_OF_AN_ENTITY
        dates = {name for load, _ in self._case.lineage.loads(self._rows) for name in load.times}
        return (
            column
            for column in loaded
            if column.name not in dates and _are_whole(column.values)
            if self._fewest <= len(unique(column.values)) <= most
        )

    def _at(self, column: LoadedValues, rows: Rows) -> Array:
        return np.asarray(column.values[positions(self._rows.ids, rows.ids)])

    def shared(self, column: LoadedValues) -> Array:
        """The test rows whose entity is also in training."""
        trials = self._case.trials
        return np.concatenate(
            [t.test.ids[np.isin(self._at(column, t.test), self._at(column, t.train))] for t in trials]
        )

    def may_tell(self, column: LoadedValues) -> bool:
        """False where a test row's nearest training row is seldom of its own entity."""
        if self._distances is None:
            return True
        (tried, distances), (in_train, in_test) = self._distances, self._places
        train, test = column.values[in_train], column.values[in_test[tried]]
        share = (train[self._nearest] == test).mean()
        if share < _OWN_NEIGHBOURS:
            return False
        ordered = np.sort(train)
        own_rows = np.searchsorted(ordered, test, "right") - np.searchsorted(ordered, test)
        return bool(share >= _TIMES_CHANCE * (own_rows.sum() / distances.size))

    @cached_property
    def _places(self) -> tuple[Array, Array]:
        """Of the first trial's training rows and test rows."""
        ids, trial = self._rows.ids, self._case.first
        return positions(ids, trial.train.ids), positions(ids, trial.test.ids)

    def strength(self, column: LoadedValues) -> float:
        """How plainly an entity's training rows give away the labels of its test rows; 0 where they do not."""
        labels, (train, test) = self._sides.labels, (column.values[at] for at in self._places)
        if labels is None or not self.may_tell(column) or is_recoded(train, labels[0]) or same(train, labels[0]):
            return 0.0
        if self._is_the_finer_class(train, labels[0]):
            return 0.0
        if self._distances is None:  # The column may be all that the model reads, as a text is.
            return 0.0 if self._is_given(column) else _share_of_labels(train, labels[0])
        (tried, distances), nearest = self._distances, self._nearest
        # Every loaded column stands in for the features of a model that was not seen, names too.
        # A few large categories may well be among its features.
        is_a_name = column.is_text and _are_many_and_small(train)
        is_given = (self._case.evaluation.model_seen or not is_a_name) and self._is_given(column)
        # Where each of many small entities has one label, a model that is given the entity only looks the label up.
        is_a_look_up = _are_many_and_small(train) and determines(train, labels[0])
        if not is_a_look_up and (is_given or self._is_a_district(train)):
            return 0.0
        stranger = np.where(test[tried, None] == train, np.inf, distances).argmin(axis=1)
        gains = self._errors(tried, stranger) - self._errors(tried, nearest)
        strength = float(gains.mean() / (gains.std() + 1e-12) * len(gains) ** 0.5)
        return strength if strength > _STANDARD_ERRORS else 0.0

    def _is_the_finer_class(self, values: Array, labels: Array) -> bool:
        """The run makes the label from this column of a few large classes, as "odd" is made from a digit."""
        if _are_many_and_small(values) or not determines(values, labels):
            return False
        loaded = self._case.lineage.source_columns(self._case.first.train)
        return not any(is_recoded(column.values, labels) or same(column.values, labels) for column in loaded)

    def _errors(self, tests: Array, neighbours: Array) -> Array:
        """Of taking a neighbour's label. The two sides may be coded differently."""
        assert self._sides.labels is not None
        train, test = self._sides.labels
        if self._case.frozen.spec.task != "classification":
            return np.asarray(np.abs(_standard(train)[neighbours] - _standard(test)[tests]))
        ours, theirs = (np.unique(side, return_inverse=True)[1] for side in (train, test))
        assert self._distances is not None
        tried, distances = self._distances
        met = np.zeros((ours.max() + 1, theirs.max() + 1))
        np.add.at(met, (ours[distances.argmin(axis=1)], theirs[tried]), 1)
        return np.asarray(met.argmax(axis=1)[ours[neighbours]] != theirs[tests], float)

    @cached_property
    def _distances(self) -> tuple[Array, Array] | None:
        """Positions of some test rows, and their squared distances to each training row that is no copy of them."""
        features = self._sides.features
        if features is None or features[0].size > _MOST_CELLS:
            return None
        train, test = features
        tried = np.arange(len(test))[:: -(-len(test) // max(10, min(_TRIED_ROWS, _MOST_CELLS // len(train))))]
        train, test = standardised(train, test[tried], np.fmax.reduce(train) < TEXT_FLOOR)
        if not train.size:
            return None
        squares = squared_distances(test, train)
        squares[squares < 1e-9] = np.inf
        return tried, squares

    @cached_property
    def _nearest(self) -> Array:
        assert self._distances is not None
        return np.asarray(self._distances[1].argmin(axis=1))

    def _is_given(self, column: LoadedValues) -> bool:
        """A model that is given the entity, as a recommender is, is meant for entities that it has seen."""
        for table in self._case.fitted_tables:
            at = positions(self._rows.ids, self._case.lineage.tracker.of_table(table).ids)
            if table.cells is not None and _holds(table.cells[at >= 0], column.values[at[at >= 0]]):
                return True
        return False

    def _is_a_district(self, entities: Array) -> bool:
        """A patch of the map that two features span, as a postcode is. The other features do not tell it."""
        features = self._sides.features
        if features is None or features[0].shape[1] <= 2:
            return False
        cells = features[0][:, ~(features[0] >= TEXT_FLOOR).any(axis=0)]
        shares = np.nan_to_num([_share_between(entities, values) for values in cells.T])
        telling = shares >= _ALIKE_WITHIN
        return bool(telling.sum() == 2 < len(shares) and ((shares > _ON_THE_MAP) & (shares < 1 - 1e-9)).sum() == 2)

    def without_some_entities(self, column: LoadedValues) -> Refit | None:
        """A third of the entities lose their training rows, so that their test rows are new."""
        trial = self._case.first
        if len(self._case.trials) > 1 or not isinstance(trial.fit, events.Fitted):
            return None
        train, test = self._at(column, trial.train), self._at(column, trial.test)
        left_out = np.random.default_rng(0).permutation(np.intersect1d(train, test))[::3]
        return Refit(trial.fit, trial.train.ids[np.isin(train, left_out)], trial.test.ids[np.isin(test, left_out)])


def _are_whole(values: Array) -> bool:
    return bool((values == values.round()).all())


def _holds(features: Array, entities: Array) -> bool:
    """As it is, rescaled, numbered, as dummies, as a sine, or as the ranges of one feature."""
    _, first, group = np.unique(entities, return_index=True, return_inverse=True)
    steady = features[first][:, (features == features[first][group]).all(axis=0)]
    dummies = 0
    for values in steady.T:
        levels, counts = np.unique(values, return_counts=True)
        dummies += len(levels) == 2 and counts.min() == 1
        if len(levels) == len(first) > 2 and np.allclose(np.diff(levels), levels[1] - levels[0], rtol=1e-3):
            return True
    return (
        2 * dummies >= len(first)
        or any(map(_is_a_sine, steady.T))
        or any(monotone(values, entities) for values in features.T)
    )


def _is_a_sine(by_entity: Array) -> bool:
    """At any scale, a value's two neighbours add up to one linear function of it. Few entities share a value."""
    middle, around = by_entity[1:-1], by_entity[:-2] + by_entity[2:]
    if len(by_entity) < _FEWEST_ENTITIES or not (np.abs(by_entity) < TEXT_FLOOR).all():
        return False
    if 3 * len(unique(middle.round(6))) <= len(by_entity):
        return False
    return np.allclose(np.polyval(np.polyfit(middle, around, 1), middle), around, atol=1e-4 * middle.std())


def _are_many_and_small(entities: Array) -> bool:
    """There are at least as many of them as one has rows, on average."""
    return len(unique(entities)) ** 2 >= len(entities)


def _share_between(entities: Array, values: Array) -> float:
    """Of the values' variance."""
    _, group, sizes = np.unique(entities, return_inverse=True, return_counts=True)
    means = np.bincount(group, values) / sizes
    return float(1 - ((values - means[group]) ** 2).sum() / max(1, len(values) - len(sizes)) / values.var(ddof=1))


def _share_of_labels(entities: Array, labels: Array) -> float:
    """For features that cannot be compared: the labels' variance between many small entities, if it is most of it."""
    if np.abs(labels).max() >= TEXT_FLOOR:
        labels = np.unique(labels, return_inverse=True)[1].astype(float)
    _, group, sizes = np.unique(entities, return_inverse=True, return_counts=True)
    means = np.bincount(group, labels) / sizes
    # Neighbouring values of a measurement have alike labels, and those of an identifier do not.
    if not _are_many_and_small(entities) or not means.std() or np.corrcoef(means[1:], means[:-1])[0, 1] > _ALIKE_WITHIN:
        return 0.0
    share = _share_between(entities, labels)
    return share if share >= _ALIKE_WITHIN else 0.0


def _standard(values: Array) -> Array:
    return np.asarray((values - values.mean()) / (values.std() or 1))
