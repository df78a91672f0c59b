"""The experiments on a model that was not seen: held-out labels must not move its estimates, and others must.

The second shows that the model is learnt in this run. Without it, committed weights would pass the first.
A third makes outliers of some test rows, which a step that was fitted on them passes on to the others. If it does,
a fourth changes the outliers' labels, to tell a scaler from a choice of features.

The second shuffles the training labels, so that no column has anything to say on those rows. The test rows alone then
decide any choice of features that is made on all rows, by whatever measure. So their labels are changed once more, with
the training labels still shuffled, and made to follow the column that said the least.

A split that is stratified by hand, or a filter on the classes, moves with the labels. There the labels stay and the
features change places.
"""

from collections.abc import Generator
from dataclasses import replace
from functools import cached_property

import numpy as np

from auditor.graph.influence import exchange
from auditor.graph.influence.intervention import Intervention, TableChange
from auditor.graph.influence.outliers import MOST_OUTLIERS, Outliers, feature_columns, weakest_column
from auditor.graph.influence.response import Reply
from auditor.graph.influence.unseen_replies import UnseenReplies
from auditor.graph.observation import Observation
from auditor.graph.pairs.locating import FEWEST_ROWS, labels_in, loaded_beside, others_like
from auditor.graph.rows.relations import positions
from auditor.graph.trace.reader import Array, Table
from auditor.records.experiments import Response
from auditor.records.metrics import Evaluation

_CONTROL_SHARE = 0.2


class UnseenModel:
    def __init__(self, evaluation: Evaluation, seen: Observation) -> None:
        self.evaluation, self.seen = evaluation, seen
        self._followed = seen.followed[evaluation.id]
        assert self._followed.place is not None
        self._place, self._tried = self._followed.place, self._followed.last_fold
        self.test_rows = self._place.at[self._tried]
        self._keeps_labels = False
        self._replies = UnseenReplies(seen, self._followed, self._rest)

    def changes(self) -> Generator[Intervention, Response, None]:
        """Each is sent the response to it, which decides the next."""
        response = yield self._of_held_out(0)
        if response == "no-answer" and self._can_move_features:
            self._keeps_labels = True
            response = yield self._of_held_out(0)
            if response == "no-answer" and (control := self._control()):
                yield control
                return
        if self._is_a_tail and response != "no-answer":
            response = yield self._of_held_out(len(self._tried) // 2)
        learnt = yield from self._trainings(response)
        if (learnt, response) == ("no-answer", "stayed") and self._can_move_features and not self._keeps_labels:
            self._keeps_labels = True
            learnt = yield from self._trainings(response)
        if (learnt, response) == ("learnt", "stayed"):
            response = yield self._of_choice()
        for is_far in (True, False) if response == "stayed" and self.has_features else ():
            outliers, changed, steady = self._outliers(is_far)
            made = TableChange(outliers.table, (), np.arange(outliers.table.rows), outliers.written())
            response = yield Intervention("features", [made], changed, steady)
            if response == "moved":
                yield Intervention("outliers", self._with_other_labels(outliers), changed, steady)
            if response != "no-answer":
                break

    def _trainings(self, held_out: Response) -> Generator[Intervention, Response, Response | None]:
        """Returns the last response."""
        response = None
        for is_shuffled in (True, False) if held_out == "stayed" else (False,):
            if response != "learnt" and (training := self._of_training(is_shuffled)):
                response = yield training
        return response

    def reply(self, change: Intervention, again: Observation) -> Reply:
        return self._replies.to(change, again)

    @cached_property
    def _beside(self) -> list[Table]:
        """The widest first."""
        return sorted(loaded_beside(self._place.load, self._place.table, self.seen.trace), key=lambda t: -t.width)

    @cached_property
    def _features(self) -> list[int]:
        table = self._beside[0]
        labels = self._place.columns if table is self._place.table else ()
        return [] if table.cells is None else feature_columns(table, labels, self.test_rows)

    @property
    def has_features(self) -> bool:
        """Whether numbers were loaded beside the labels, for rows that can be told apart."""
        return bool(self._features and self._place.sure[self._tried].any())

    @property
    def _can_move_features(self) -> bool:
        has_others = sum(table.width for table in self._beside) > len(self._place.columns)
        is_known = self._place.sure.all() and len(np.unique(self.test_rows)) == len(self.test_rows)
        return bool(has_others and is_known and len(self._rest) >= FEWEST_ROWS and not self._is_a_tail)

    @cached_property
    def _rest(self) -> Array:
        return np.setdiff1d(np.arange(self._place.table.rows), self.test_rows)

    def _relabelled(self, order: Array) -> list[TableChange]:
        """Pairs each row's features with the label of the row that `order` gives."""
        place = self._place
        if not self._keeps_labels:
            return [TableChange(place.table, place.columns, order)]
        return exchange.moving_features(self._beside, place.table, place.columns, order)

    def _of_training(self, is_shuffled: bool) -> Intervention | None:
        """Labels that are not shuffled are turned over, which leaves a model no chance of doing well."""
        place, rows = self._place, self._rest
        if len(rows) >= FEWEST_ROWS:
            parts = self._relabelled(self._turned(place.table, place.columns, rows, is_shuffled))
        else:
            parts = [
                TableChange(table, columns, self._turned(table, columns, np.arange(table.rows), is_shuffled))
                for table, columns in others_like(place, self.seen.trace)
            ]
            rows = np.concatenate([rows[:0], *(part.order for part in parts)])
        return Intervention("training", parts, rows, rows[:0], is_shuffled=is_shuffled) if parts else None

    def _of_choice(self) -> Intervention:
        """Changes the held-out labels on top of the training labels."""
        table, place, training = self._beside[0], self._place, self._replies.other_training
        order = next((part.order for part in training.parts if part.table in self._beside), np.arange(table.rows))
        labels = labels_in(place.table, place.columns)[np.argsort(order) if self._keeps_labels else order]
        weakest = weakest_column(table, place.columns if table is place.table else (), labels, self.test_rows)
        followed = np.zeros(table.rows) if weakest is None else weakest
        made = self._of_held_out(len(self._tried) // 2, followed)
        if not len(made.changed):  # They follow it already.
            made = self._of_held_out(len(self._tried) // 2, -followed)
        parts = {part.table: part for part in training.parts}
        for part in made.parts:  # The two move different rows.
            parts[part.table] = (
                replace(part, order=part.order[parts[part.table].order]) if part.table in parts else part
            )
        return replace(made, varied="choice", parts=list(parts.values()), is_shuffled=training.is_shuffled)

    def _control(self) -> Intervention | None:
        labels = labels_in(self._place.table, self._place.columns)
        order = exchange.within_classes(labels, self.test_rows)
        if order is None:
            return None
        parts, takes = self._relabelled(order), self._takes(order)
        return Intervention("labels", parts, self._tried[:0], self._tried, takes=takes, is_control=True)

    def _takes(self, order: Array) -> Array:
        return np.stack([self._tried, self._tried[positions(self.test_rows, np.argsort(order)[self.test_rows])]])

    def _outliers(self, is_far: bool) -> tuple[Outliers, Array, Array]:
        """With the scored rows that they are, and those whose estimates must stay."""
        place, labels = self._place, labels_in(self._place.table, self._place.columns)
        known = self._tried[place.sure[self._tried]]
        changed = known[np.unique(place.at[known], return_index=True)[1]]
        later = changed[len(changed) // 2 :]
        # In a series, an estimate may use the rows before its own.
        is_in_order = (np.diff(self.test_rows) == 1).all() and np.ptp(labels[place.at[later]]) > 0
        changed = (later if is_in_order else changed[::2])[-MOST_OUTLIERS:]
        outliers = Outliers(self._beside[0], self._features, place.at[changed], labels, is_far)
        return outliers, changed, known[~np.isin(place.at[known], outliers.rows)]

    def _with_other_labels(self, outliers: Outliers) -> list[TableChange]:
        parts = {part.table: part for part in self._relabelled(outliers.order)}
        plain = parts.get(outliers.table) or TableChange(outliers.table, (), np.arange(outliers.table.rows))
        parts[outliers.table] = replace(plain, written=outliers.written(exchanged=self._keeps_labels))
        return list(parts.values())

    @cached_property
    def _is_a_tail(self) -> bool:
        """The test rows may be the end of a series, in which later estimates may use earlier labels."""
        rows, length = self.test_rows, self._place.table.rows
        is_in_order = bool(self._place.sure.all() and (np.diff(rows) == 1).all())
        is_last = is_in_order and len(rows) < length and rows[0] > length / 3 and self._followed.fold is None
        return is_last and self._followed.reading.classes is None

    def _of_held_out(self, start: int, followed: Array | None = None) -> Intervention:
        """The labels go against the estimates, or a loaded column. Of a tail, those from `start` on are changed."""
        place, reading, generator = self._place, self._followed.reading, np.random.default_rng(0)
        known = self._tried[place.sure[self._tried]] if place.sure.any() else self._tried
        known = known[np.unique(place.at[known], return_index=True)[1]]
        labels = labels_in(place.table, place.columns)
        if self._is_a_tail:
            chosen = generator.permutation(known[start:])
        else:
            known = known[~np.isin(place.at[known], exchange.first_of_classes(labels))]
            chosen = generator.permutation(known)[int(_CONTROL_SHARE * len(known)) if place.sure.any() else 0 :]
        estimate = reading.outputs.get("decision_function", reading.outputs["predict"])
        estimate = estimate[:, -1] if estimate.shape[1] <= 2 else reading.outputs["predict"][:, 0]
        wanted = estimate[chosen] if followed is None else followed[place.at[chosen]]
        order = self._opposed(place.table, place.at[chosen], wanted, reading.truth[chosen, 0])
        changed = np.flatnonzero((labels[order] != labels)[place.at])
        steady = self._tried[self._tried <= changed.min()] if self._is_a_tail and len(changed) else self._tried
        made = Intervention("labels", self._relabelled(order), changed, steady, self._is_a_tail)
        return replace(made, takes=self._takes(order)) if self._keeps_labels else made

    def _turned(self, table: Table, columns: tuple[int, ...], rows: Array, is_shuffled: bool) -> Array:
        labels, generator = labels_in(table, columns), np.random.default_rng(0)
        rows = generator.permutation(np.setdiff1d(rows, exchange.first_of_classes(labels)))
        return self._opposed(table, rows, np.arange(len(rows)) if is_shuffled else labels[rows], labels[rows])

    def _opposed(self, table: Table, rows: Array, wanted: Array, labels: Array) -> Array:
        """An order of the table in which these rows take each other's labels, as far from `wanted` as can be."""
        takers, givers = (rows[np.argsort(each, kind="stable")] for each in (wanted, labels))
        classes, order = self._followed.reading.classes, np.arange(table.rows)
        order[takers] = givers[::-1] if classes is None or len(classes) <= 2 else np.roll(givers, len(givers) // 2)
        return order
