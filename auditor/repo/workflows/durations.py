"""Reads how long a README says that something takes to run."""

import re

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_AMOUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "eight": 8, "ten": 10}
_SEVERAL = 3
_HEDGE = r"(?:about|approx(?:imately|\.)?|around|roughly|nearly|almost|over|more than|at least|up to|only|just|~|≈)\s*"
_DURATION = (
    r"(?:(?:[\d.]+ ?(?:-|–|to) ?)?(?P<number>\d+(?:\.\d+)?)\+? ?|(?P<word>a few|a couple of|[a-z]+) |)(?:[GC]PU[- ])?"
    r"(?P<unit>seconds?|secs?|minutes?|mins?|hours?|hrs?|(?<=[\d ])h|days?|weeks?)\b"
    # "takes 24 hours of readings" is about the data.
    r"(?! (?:of(?! (?:training|compute|[GC]PU|wall))|as|ahead|before|after|back|in advance)\b)"
)
_SAID = [
    re.compile(
        r"\b(?:takes?|took|taking|lasts|finish(?:es)? in|(?:train|run)(?:s|ed)? in|(?:training|run(?:ning)?) ?time\W*"
        rf"(?:is|was|of)?)\s*(?:us |me )?(?:{_HEDGE})*{_DURATION}",
        re.I,
    ),
    # A remark in brackets or a comment has no verb, so it must be an estimate or name the hardware.
    re.compile(rf"[#(]\s*(?:{_HEDGE})+{_DURATION}\s*(?:$|[),;]|on |with |per )", re.I),
    re.compile(
        rf"(?:[#(]|\b(?:needs|requires))\s*(?:{_HEDGE})*{_DURATION} (?:on|with) .*(?:[GCT]PU|[VAH]100|cores)", re.I
    ),
]


def stated_seconds(text: str) -> float | None:
    """The upper end of a range."""
    said = next(filter(None, (pattern.search(text.replace("*", "")) for pattern in _SAID)), None)
    if said is None:
        return None
    unit, word = said["unit"].lower(), (said["word"] or "").lower()
    if not (said["number"] or word in _AMOUNTS or unit.endswith("s")):
        return None  # "takes the day", "takes each hour"
    return float(said["number"] or _AMOUNTS.get(word, _SEVERAL)) * _UNITS[unit[0]]


def in_words(seconds: float) -> str:
    return f"{seconds / 3600:.3g} h" if seconds < 2 * _UNITS["d"] else f"{seconds / _UNITS['d']:.3g} days"
