"""The random functions of `random`, NumPy, SciPy and PyTorch."""

import math
from collections.abc import Mapping, Sequence

from auditor.source.origins.values import (
    Const,
    External,
    Made,
    Opaque,
    Place,
    Value,
    exact_items,
    number,
    repeating,
)

_GENERATORS = frozenset({"default_rng", "RandomState", "Random", "SystemRandom", "Generator"})
_UNIT = frozenset({"random", "rand", "random_sample", "ranf"})
_STANDARD = frozenset({"randn", "standard_normal"})
_BETWEEN = frozenset({"uniform", "randint", "integers", "randrange", "triangular"})
_NORMAL = frozenset({"normal", "gauss", "normalvariate"})
_SHAPED = frozenset({"beta", "betavariate", "exponential", "expovariate"})
_TORCH = frozenset({"rand", "randn", "randint", "normal", "randperm", "rand_like", "randn_like"})
_SIZES = ("size", "k")
_DEVIATIONS = 6


def is_random(name: str) -> bool:
    module, _, function = name.rpartition(".")
    return module in ("random", "numpy.random") or (module == "torch" and function in _TORCH)


def draw(name: str, arguments: Sequence[Value], keywords: Mapping[str, Value], place: Place) -> Value:
    function = name.rpartition(".")[2]
    if function in _GENERATORS:
        return External(name.rpartition(".")[0])
    if function in ("permutation", "sample", "shuffle", "randperm"):
        return Opaque(chance=True)
    count = 0 if function in _UNIT | _STANDARD else 1 if function == "choice" else 2
    if name.startswith("random."):
        count = len(arguments)  # The standard library draws one number at a time.
    given = [*arguments[:count], *(value for key, value in keywords.items() if key not in _SIZES)]
    sizes = [*arguments[count:], *(keywords[key] for key in _SIZES if key in keywords)]
    bounds = _bounds(function, given)
    if bounds is None:
        return Opaque(chance=True)
    value = Made("draw", *bounds, place=place)
    return repeating(value) if any(number(size) != 1 for size in sizes) else value


def _bounds(function: str, given: Sequence[Value]) -> tuple[float, float] | None:
    """Where a draw falls, or None when a measurement may shape it."""
    if function == "choice" and given:
        given = exact_items(given[0]) or [Opaque()]
    if not all(isinstance(value, Const | Made) for value in given):
        return None
    amounts = [amount for amount in map(number, given) if amount is not None]
    if len(amounts) < len(given) or function in _SHAPED:
        return (-math.inf, math.inf) if function in _BETWEEN | _NORMAL | _SHAPED else None
    if function in _UNIT:
        return 0, 1
    if function in _BETWEEN or function == "choice":
        ends = amounts if len(amounts) > 1 else [0, *(amounts or [1])]
        return min(ends), max(ends)
    if function in _NORMAL | _STANDARD:
        centre, deviation = [*amounts, *(0, 1)[len(amounts) :]][:2]
        return centre - _DEVIATIONS * deviation, centre + _DEVIATIONS * deviation
    return None
