"""Fuzzes one parser with atheris: python -m fuzz.run TARGET CORPUS_FOLDER [libFuzzer's options]"""

import json
import random
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["auditor"]):
    from fuzz.targets import TARGETS

_ODD_VALUES = [None, True, -1, 0, 1, 2**40, 1e308, "", "x", "\0", "../x", [], [[]], [None], {}, {"": None}]


def _with_one_value_changed(value: object, chance: random.Random) -> object:
    """Changing bytes alone would rarely get past the JSON parser."""
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.1:
            del value[key]
        else:
            value[key] = _with_one_value_changed(value[key], chance)
        return value
    if isinstance(value, int) and chance.random() < 0.5:
        return value + chance.choice([-8, -1, 1, 8])
    return chance.choice(_ODD_VALUES)


def mutate(data: bytes, longest: int, seed: int) -> bytes:
    chance = random.Random(seed)
    for parts in ([data[1:]], data[1:].splitlines()):
        try:
            values = [json.loads(part) for part in parts]
        except (ValueError, RecursionError):
            continue
        if values and chance.random() < 0.8:
            changed = chance.randrange(len(values))
            values[changed] = _with_one_value_changed(values[changed], chance)
            return (data[:1] + "\n".join(map(json.dumps, values)).encode())[:longest]
    return bytes(atheris.Mutate(data, longest))


def main() -> None:
    if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nThe targets are {', '.join(TARGETS)}.")
    target, corpus = TARGETS[sys.argv[1]], Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    with target.opened() as attempt:
        attempt(next(target.seeds()))  # Lazy imports would count against the first input's time.
        options = [f"-artifact_prefix={corpus}-", "-timeout=20", *sys.argv[3:]]
        atheris.Setup([sys.argv[0], str(corpus), *options], attempt, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
