"""Gives the result of one operation its node, from those of its operands."""

from __future__ import annotations

import math
import sys
import weakref
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from .nodes import NumberNode, forget, identity, node_of, node_of_number, numbers_in, remember
from .pairs import PairPiece
from .values import ARRAY, ARRAY_LIBRARIES, FLOAT, INTEGER, LIST, MAPPING, as_array, kind_of, library_of

_NEAREST_PIECES = 4
_LONGEST_CHAIN = 50_000
_FEW_VALUES = 9  # An array of no more is a handful of numbers, such as the scores of folds.
_WIDEST_SCORES = 1000
_MOST_FOLDS = 50
_GENERATORS = {"Random", "SystemRandom", "RandomState", "Generator"}
_ROW_BY_ROW = {"where", "clip", "round", "rint", "abs", "astype"}


class Copy(NamedTuple):
    original: Any  # Its identity.
    tap: Any
    is_noisy: bool


class Maker(NamedTuple):
    """What made a column from features."""

    name: str
    is_object: bool
    narrows: bool  # A scaler does not.
    features: Any  # A weak reference.

    @property
    def is_a_model(self) -> bool:
        return self.is_object and self.narrows


class Operand(NamedTuple):
    value: Any
    kind: int
    shape: tuple[int, ...]


class Callee(NamedTuple):
    name: str | None = None  # Of a function or object that may be a model.
    is_object: bool = False
    is_draw: bool = False
    is_own: bool = False  # Python code of no array library, in which taps may have seen more.


def receiver_of(function: Any) -> Any:
    if type(function) is FunctionType:
        function = vars(function).get("__wrapped__", function)  # The probe's own wrapper.
    owner = function.__self__ if type(function) in (MethodType, BuiltinFunctionType) else None
    if owner is None and type(function).__name__ == "cython_function_or_method":
        owner = getattr(function, "__self__", None)
    return None if isinstance(owner, (ModuleType, type)) else owner


def describe_callee(function: Any, receiver: Any) -> Callee:
    if receiver is not None:
        cls = type(receiver)
        if any(base.__name__ in _GENERATORS and library_of(base) in ("random", "numpy") for base in cls.__mro__):
            return Callee(is_draw=True)
        return Callee() if _is_plumbing(cls) else Callee(cls.__name__, True, is_own=True)
    if type(function) is FunctionType:
        return Callee() if _is_plumbing(function) else Callee(function.__name__, is_own=True)
    if type(function) is BuiltinFunctionType:
        return Callee(is_draw=library_of(function) == "torch" and function.__name__.startswith("rand"))
    is_model = not isinstance(function, type) and not _is_plumbing(type(function))
    return Callee(type(function).__name__, True, is_own=True) if is_model else Callee()


def _is_plumbing(thing: Any) -> bool:
    is_network = str(getattr(thing, "__module__", "")).startswith("torch.nn.modules.container")
    return not is_network and library_of(thing) in (*ARRAY_LIBRARIES, "builtins", "scipy", "copy", "statistics")


def note_number(tap: Any, value: Any, kind: int, operands: list[Operand], callee: Callee) -> NumberNode:
    """For a single value, or a handful."""
    node = NumberNode(tap, float(value) if kind == FLOAT or (kind == INTEGER and abs(value) < 2**53) else None)
    inputs: list[NumberNode] = []
    pieces: list[PairPiece] = []
    is_unknown = callee.is_own or not (operands or tap.has_literal)
    for operand in operands:
        several = operand.kind in (LIST, MAPPING) and node_of(operand.value) is None
        found = list(map(node_of_number, _items(operand.value))) if several else [node_of(operand.value)]
        for known in found or [None]:
            if known is None or (known.is_column and known.root != "draw"):
                is_unknown = True
                pieces += known.pieces if known else ()
            elif known.tap is tap and not known.is_measured and known.root != "draw":
                is_unknown = True  # As below.
            elif known.root == "literal" and not known.inputs and (tap.accumulates or (several and known.tap.hits > 1)):
                is_unknown = True  # How often it was taken is the measurement.
            elif known.depth < _LONGEST_CHAIN:
                inputs.append(known)
    node.inputs, node.pieces = tuple(inputs), tuple(pieces[-_NEAREST_PIECES:])
    node.depth = 1 + max([each.depth for each in inputs], default=0)
    node.is_measured = bool(pieces) or any(each.is_measured for each in inputs)
    if callee.is_draw and not node.is_measured and not any(operand.kind == ARRAY for operand in operands):
        node.root = "draw"
    else:
        node.root = "unknown" if is_unknown else "literal" if tap.has_literal else None
    return node


def _items(value: Any) -> list[Any]:
    """All of a list of results, and little of a list of data."""
    items = numbers_in(value)
    first = [item for _, item in zip(range(_FEW_VALUES), items)]
    return [*first, *items] if any(map(node_of_number, first)) else first[:1]


def is_column(shape: tuple[int, ...], operands: list[Operand]) -> bool:
    """False for a handful of numbers, and for an array that is made of numbers which we know."""
    if not shape:
        return False
    for operand in operands:
        known = node_of(operand.value)
        if operand.kind == ARRAY and operand.shape and (known is None or known.is_column):
            return True
    made_of_results = (
        known and known.is_measured and not known.is_column
        for operand in operands
        for known in (node_of(operand.value), *map(node_of, _items(operand.value)[:_FEW_VALUES]))
    )
    return math.prod(shape) > _FEW_VALUES and not any(made_of_results)


def note_column(tap: Any, value: Any, shape: tuple[int, ...], operands: list[Operand], callee: Callee) -> NumberNode:
    node = NumberNode(tap, root="draw" if callee.is_draw else "unknown")
    node.is_column = True
    columns = [operand for operand in operands if operand.shape]
    known = [(operand, node_of(operand.value) or _last_part(operand)) for operand in columns]
    if known and all(each and each.root == "draw" for _, each in known):
        node.root = "draw"
    elif any(operand.kind == ARRAY for operand in columns):
        node.root = "unknown"
    for operand, each in known:
        if tap.selects and operand.shape[0] > shape[0]:
            node.taken_from = operand.shape[0]
        if each:
            node.pieces += each.pieces
            if not tap.multiplies_matrices:
                _inherit(node, each, operand, shape)
        is_real = "float" in str(getattr(operand.value, "dtype", ""))
        if node.scores is None and is_real and operand.shape[0] == shape[0] and _is_rounded(value, shape, operand):
            node.scores = operand.value.detach() if hasattr(operand.value, "detach") else operand.value
    if node.is_predicted and len(terms := _terms(tap, shape, known)) > 1:
        node.is_blend = all(each and each.is_predicted for each in terms)
    if len(node.pieces) > 1:
        node.pieces = tuple(sorted(set(node.pieces), key=lambda piece: piece.tick)[-_NEAREST_PIECES:])
    if len(shape) == 1 and not callee.is_own and not callee.is_draw:
        node.copy_of = _copy(tap, value, known)
    return node


def _terms(tap: Any, shape: tuple[int, ...], known: list[tuple[Operand, NumberNode | None]]) -> list[NumberNode | None]:
    """The columns that are added up, row by row."""
    if tap.name in ("mean", "average") and known[0][0].kind == LIST and known[0][0].shape[1:] == shape:
        return [node_of(each) for each in known[0][0].value[:_MOST_FOLDS]]
    return [node for operand, node in known if tap.is_arithmetic and operand.shape[0] == shape[0]]


def _last_part(operand: Operand) -> NumberNode | None:
    """A list of batches, about to be joined."""
    return node_of(operand.value[-1]) if operand.kind == LIST and len(operand.shape) > 1 else None


def _inherit(node: NumberNode, parent: NumberNode, operand: Operand, shape: tuple[int, ...]) -> None:
    node.is_predicted = node.is_predicted or parent.is_predicted
    node.is_blend = node.is_blend or parent.is_blend
    node.maker = node.maker or parent.maker
    node.filled = node.filled or (parent.filled if operand.shape[0] == shape[0] else ())
    if parent.maker or parent.is_predicted:
        node.cut_from = parent.cut_from or (operand.shape[0] if node.tap.selects and operand.shape[0] > shape[0] else 0)
    if node.scores is None and operand.shape[0] == shape[0]:
        node.scores = parent.scores


def _is_rounded(value: Any, shape: tuple[int, ...], operand: Operand) -> bool:
    is_narrow = math.prod(shape[1:]) == 1 and math.prod(operand.shape[1:]) <= _WIDEST_SCORES
    return is_narrow and "float" not in str(getattr(value, "dtype", "float"))


def _copy(tap: Any, value: Any, known: list[tuple[Operand, NumberNode | None]]) -> Copy | None:
    """A column that is one other column, row by row, with nothing but constants and draws besides."""
    given = [(operand, node) for operand, node in known if not (node and node.root == "draw")]
    if not given or any(operand.shape != (len(value),) or (node and node.is_predicted) for operand, node in given):
        return None
    copies = [node.copy_of if node and node.copy_of else Copy(identity(each.value), tap, False) for each, node in given]
    if any(copy.original is not copies[0].original for copy in copies):
        return None
    if tap.is_arithmetic or tap.name in _ROW_BY_ROW:
        is_noisy = len(given) < len(known) or any(copy.is_noisy for copy in copies)
        was_noisy = next((copy for copy in copies if copy.is_noisy), None)
        return was_noisy or Copy(copies[0].original, tap, is_noisy)
    if tap.hits > _FEW_VALUES or "numpy" not in sys.modules:
        return None
    is_equal = sys.modules["numpy"].array_equal(as_array(value), as_array(given[0][0].value))
    return copies[0]._replace(tap=copies[0].tap if copies[0].is_noisy else tap) if is_equal else None


def note_maker(node: NumberNode, shape: tuple[int, ...], operands: list[Operand], callee: Callee) -> None:
    """The outermost object that turns features into a narrower column is the model."""
    if callee.name is None or (node.maker and node.maker.is_a_model > callee.is_object):
        return
    for operand in operands:
        is_text = operand.kind == LIST and operand.shape and isinstance(operand.value[0], str)
        if operand.shape[:1] == shape[:1] and (is_text or math.prod(operand.shape) > shape[0]):
            narrows = len(shape) == 1 or math.prod(shape) < math.prod(operand.shape)
            if narrows or callee.is_object:
                features = weakref.ref(operand.value) if operand.kind == ARRAY else type(None)
                node.maker, node.cut_from = Maker(callee.name, callee.is_object, narrows, features), 0
            return


def note_store(target: Any, given: list[Any], is_own_value: bool) -> None:
    """`target[key] = value`. A copy stays one only while constants, draws and its own values are written to it."""
    node = node_of(target)
    if node and len(given) == 2 and kind_of(given[1]) in (ARRAY, LIST) and len(node.filled) <= _MOST_FOLDS:
        node.filled += (given[1],)
    if node is None or node.copy_of is None:
        return
    for place, value in enumerate(given):
        known, is_single = node_of(value), kind_of(value) not in (ARRAY, LIST)
        is_its_own = known and known.copy_of and known.copy_of.original is node.copy_of.original
        if not (is_its_own or (known and known.root == "draw") or (is_single if place else is_own_value)):
            node.copy_of = None
            return
    node.copy_of = node.copy_of._replace(is_noisy=True)


def keep(value: Any, kind: int, node: NumberNode, piece: PairPiece | None, calls: tuple[int, ...]) -> None:
    if piece:
        node.pieces = (*node.pieces[1 - _NEAREST_PIECES :], piece)
    node.calls += calls
    node.is_measured = node.is_measured or bool(node.pieces or node.calls)
    # Small integers are shared, so one is remembered only while it counts something.
    is_truth_value = type(value).__name__.startswith("bool")  # NumPy's too.
    if kind == INTEGER and not (value and (node.is_measured or node.root == "draw") and not is_truth_value):
        forget(value)
    else:
        remember(value, kind, node)
