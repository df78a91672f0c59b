"""The layer of test and notebook tools, which fits the environment and adds only what that lacks.

The latest tools do not work beside every older package, and their metadata does not say so. So they are tried,
and where they fail, those of earlier years are.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from packaging.utils import canonicalize_name

from auditor.environment.builder import Builder, BuildFailed
from auditor.environment.cache import key_of
from auditor.environment.explanation import Explanation
from auditor.environment.interface import TOOLS_LAYER
from auditor.environment.jobs import SCRIPTS, StepFailed
from auditor.environment.lock import Pin
from auditor.environment.resolver import Query, Unsolvable
from auditor.repo.requirements.interface import parse_requirement
from auditor.sandbox.interface import VENV, Mount

_EARLIEST_YEAR = 2023  # Before it, nbclient lacks what runs a notebook here.
_SECONDS = 300
_TRIAL = Path(__file__).with_name("scripts") / "try_tools.py"


def install_tools(
    tools: Sequence[str], builder: Builder, pins: Sequence[Pin], venv: Path
) -> tuple[Path | None, str | None]:
    """The layer, and why any of the tools is not in it."""
    present = {pin.name for pin in pins}
    requirements = filter(None, map(parse_requirement, sorted(set(tools))))
    missing = [str(tool) for tool in requirements if canonicalize_name(tool.name) not in present]
    if not missing:
        return None, None
    shop, used = builder.shop, dict(builder.shop.used)

    def layer_of(resolved: Sequence[Pin]) -> Path | None:
        shop.used = dict(used)  # The bundle lists only the archives of the layer that is taken.
        wheels = builder.wheels([pin for pin in resolved if pin.name not in present])
        return shop.installer.layer(builder.interpreter, wheels) if wheels else None

    latest, problem = _resolve_most(missing, builder, pins)
    layer = layer_of(latest)
    # A rebuild has no index, only the archives that the audit settled on.
    if layer is None or not shop.settings.indexes or _works(tools, builder, venv, layer):
        return layer, problem
    for resolved in _earlier(missing, builder, pins, latest):
        if (layer := layer_of(resolved)) and _works(tools, builder, venv, layer):
            return layer, None
    return layer_of(latest), problem or "no release of the test or notebook tools works beside these packages"


def _resolve(tools: Sequence[str], builder: Builder, pins: Sequence[Pin], day: date | None = None) -> list[Pin]:
    constraints = sorted(f"{pin.name}=={pin.version}" for pin in pins)
    offers = [builder.offer(pin, exclusive=not pin.url) for pin in pins if not (pin.url and pin.is_wheel)]
    exempt = {pin.name: datetime.now(UTC).date() for pin in pins} if day else {}
    query = Query(builder.interpreter, tools, constraints, day, offers, operator_constraints=False, postponed=exempt)
    return builder.resolve_cached(query)


def _resolve_most(tools: Sequence[str], builder: Builder, pins: Sequence[Pin]) -> tuple[list[Pin], str | None]:
    try:
        return _resolve(tools, builder, pins), None
    except (Unsolvable, BuildFailed):
        resolved, fitting, problems = list[Pin](), list[str](), []
    for tool in tools:
        try:
            resolved = _resolve([*fitting, tool], builder, pins)
            fitting.append(tool)
        except (Unsolvable, BuildFailed) as failure:
            problems.append(f"{tool} cannot be installed: {Explanation(str(failure)).summary()}")
    return resolved, "; ".join(problems) or None


def _earlier(tools: Sequence[str], builder: Builder, pins: Sequence[Pin], latest: list[Pin]) -> Iterator[list[Pin]]:
    tried = [latest]
    for year in range(datetime.now(UTC).year - 1, _EARLIEST_YEAR - 1, -1):
        try:
            resolved = _resolve(tools, builder, pins, date(year, 1, 1))
        except (Unsolvable, BuildFailed):
            continue
        if resolved not in tried:
            tried.append(resolved)
            yield resolved


def _works(tools: Sequence[str], builder: Builder, venv: Path, layer: Path) -> bool:
    """Only success is remembered, since a failure may have come of the machine."""
    cache, key = builder.shop.cache, key_of(venv.name, layer.name, sorted(tools), _TRIAL.read_text())
    if cache.recall("tools", key):
        return True
    argv = [f"{VENV}/bin/python", f"{SCRIPTS}/{_TRIAL.name}", *tools]
    try:
        mounts = [Mount(venv, VENV), Mount(layer, TOOLS_LAYER)]
        builder.shop.jobs.run(builder.interpreter, argv, mounts, env={"MPLBACKEND": "Agg"}, seconds=_SECONDS)
    except StepFailed:
        return False
    cache.remember("tools", key, b"they work")
    return True
