"""Binds the numbers of one document together: a row is one model, and two rows are two results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations

from auditor.judge.results.binding import Binding, settle
from auditor.judge.results.index import RunResult
from auditor.judge.results.naming import Words, all_words, telling_words
from auditor.text.agreement import is_precise
from auditor.text.model_names import model_families
from auditor.text.quantifiers import is_pooled

Matches = Callable[[Binding], list[RunResult]]

_MOST_COMPARED = 60  # Numbers of one row or one metric that are compared in pairs.
_LEVELS: tuple[Callable[[RunResult], str], ...] = (lambda result: result.model, lambda result: result.evaluation.id)


def bind_together(bindings: Sequence[Binding], matches: Matches) -> None:
    """Narrows the bindings of one document's claims. `matches` gives the results of one that have its value."""
    placed = [binding for binding in bindings if binding.said.passage is not None]
    for column in _grouped(placed, lambda each: (_passage(each), _measure(each), each.said.iteration)):
        _share_out(column)
    for binding in bindings:
        settle(binding)
    found = {id(binding): matches(binding) for binding in bindings}
    clear = {id(binding): set(found[id(binding)]) - binding.doubts.keys() for binding in bindings}
    for row in _grouped(placed, lambda each: (_passage(each), _name(each), each.said.heading, each.said.iteration)):
        if len(set(map(_measure, row))) == len(row):  # A pasted log may give one metric again, for another model.
            _as_one_model(row[:_MOST_COMPARED], found, clear)
    for alike in _grouped([each for each in placed if each.unknown], lambda each: (_passage(each), each.unsure)):
        _as_one_description(alike, clear)
    written = [binding for binding in placed if binding.claim.origin in ("readme", "model-card")]
    for alike in _grouped([binding for binding in written if clear[id(binding)]], _measure):
        _doubt_interchangeable(alike[:_MOST_COMPARED], clear)


def _grouped(bindings: Iterable[Binding], key: Callable[[Binding], Hashable]) -> list[list[Binding]]:
    groups = defaultdict(list)
    for binding in bindings:
        groups[key(binding)].append(binding)
    return [group for group in groups.values() if len(group) > 1]


def _passage(binding: Binding) -> Hashable:
    return binding.claim.site.cell, binding.said.passage


def _measure(binding: Binding) -> Hashable:
    said = binding.said
    return said.metric, said.split, said.average, said.class_label


def _name(binding: Binding) -> Hashable:
    return all_words(binding.said.model), all_words(binding.said.condition)


def _variant(binding: Binding) -> Hashable:
    """Equal for "Random forest" and "Best (random forest)", which may be one result twice."""
    return model_families(binding.said.model or ""), binding.words


def _share_out(column: Sequence[Binding]) -> None:
    """A result that one row names better than another is not that other's."""
    owners: dict[RunResult, dict[Hashable, Binding]] = defaultdict(dict)
    for binding in column:
        for result in binding.named:
            owners[result].setdefault(_name(binding), binding)
    for binding in column:
        taken = {r for r in binding.results if any(_outranks(other, binding, r) for other in owners[r].values())}
        if len(taken) < len(binding.results):
            binding.results = [result for result in binding.results if result not in taken]
        else:
            binding.unsure = "the run's result is that of another row"
            binding.doubt(taken, binding.unsure, "not-reported")
    models = {model_families(binding.said.model) for binding in column if binding.said.model} - {Words()}
    for binding in column if len(models) > 1 else ():
        if not binding.said.model and is_pooled(binding.said.label or ""):
            binding.unsure = "it may be the mean of the other rows"
            binding.doubt([result for result in binding.results if not result.value.folds], binding.unsure)
    rows = {_variant(binding): binding for binding in column}.values()
    # A row that may be of no model that ran takes nothing from one that surely is.
    sure = {id(binding) for binding in column if not binding.unsure and not binding.said.unclear}
    by_all = Counter(result for binding in rows for result in binding.results)
    by_sure = Counter(result for binding in rows if id(binding) in sure for result in binding.results)
    for binding in column:
        given = {result.evaluation.id for result in binding.results}
        wanted = by_sure if id(binding) in sure else by_all
        if not binding.named and any(wanted[result] > len(given) for result in binding.results):
            crowded = "the document gives more such results than the run does"
            binding.unsure = binding.unsure or crowded
            binding.doubt(binding.results if binding.unknown else [], crowded, "not-reported")


def _outranks(other: Binding, binding: Binding, result: RunResult) -> bool:
    if result in binding.named:
        return (binding.words < other.words or {*other.named} < {*binding.named}) and not binding.is_exact
    return _variant(other) != _variant(binding) or (other.is_exact and binding.is_exact)


def _as_one_model(row: Sequence[Binding], found: dict[int, list[RunResult]], clear: dict[int, set[RunResult]]) -> None:
    options = {id(cell): cell.clear for cell in row}
    for one, two in combinations(row, 2):
        for level in _LEVELS:
            first, second = (set(map(level, clear[id(cell)])) for cell in (one, two))
            could_be = first & set(map(level, options[id(two)])) and second & set(map(level, options[id(one)]))
            if could_be and not first & second:
                for cell in (one, two):
                    cell.doubt(found[id(cell)], "the numbers beside it are of another model or threshold")
    evident = {
        id(cell): {r.model for r in found[id(cell)] if r.is_shown and not _is_ruled_out(cell, r)} for cell in row
    }
    for cell in row:
        agreeing = [other for other in row if other is not cell and evident[id(other)]]
        if len(agreeing) < 2 or not any(is_precise(other.said) for other in agreeing):
            continue
        models = set.intersection(*(evident[id(other)] for other in agreeing))
        own = [result for result in cell.results if result.model in models]
        # A cross-validation that leaves no fit may be of the row's model too.
        kinds = {result.evaluation.estimator for result in own}
        own += [r for r in cell.results if r.shows_no_settings and r.evaluation.estimator in kinds and r not in own]
        # Without a name, a list may hold the best of each metric.
        if len(models) == 1 and own and (cell.said.model or not found[id(cell)]):
            cell.results = own
            if all(other.unsure == cell.unsure for other in agreeing):  # It was the row that was in doubt.
                cell.unsure = None


def _as_one_description(alike: Sequence[Binding], clear: dict[int, set[RunResult]]) -> None:
    """Words that the run does not know narrow nothing, where it gives all but one of the numbers that bear them."""
    borne_out = [each for each in alike if any(result.is_shown for result in clear[id(each)])]
    others = [each for each in alike if not clear[id(each)]]
    if len(others) == 1 and others[0].clear and sum(is_precise(each.said) for each in borne_out) >= 2:
        others[0].unsure = None


def _is_ruled_out(binding: Binding, result: RunResult) -> bool:
    """A variant that did not run may well share some numbers with one that did."""
    return result in binding.doubts and binding.doubts[result].why != "ambiguous"


def _doubt_interchangeable(alike: Sequence[Binding], clear: dict[int, set[RunResult]]) -> None:
    """Two numbers that the document tells apart, and that would be borne out as well if they changed places."""
    options = {id(binding): set(binding.clear) for binding in alike}
    for one, two in combinations(alike, 2):
        first, second = clear[id(one)], clear[id(two)]
        is_one_result = not {r.evaluation.id for r in first}.isdisjoint(r.evaluation.id for r in second)
        is_told_apart = _own_words(one) - _own_words(two) and _own_words(two) - _own_words(one)
        if is_told_apart and first & options[id(two)] and second & options[id(one)] and not is_one_result:
            for binding, other in ((one, two), (two, one)):
                reason = f"the run does not tell it from {other.said.written}; print a name with each to settle it"
                binding.doubt(clear[id(binding)], reason)


def _own_words(binding: Binding) -> Words:
    said = binding.said
    return binding.words | telling_words(said.label) | telling_words(said.heading)
