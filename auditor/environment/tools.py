"""The layer of test and notebook tools, which fits the environment and adds only what that lacks."""

from collections.abc import Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from auditor.environment.builder import Builder, BuildFailed
from auditor.environment.explanation import Explanation
from auditor.environment.lock import Pin
from auditor.environment.resolver import Query, Unsolvable
from auditor.repo.requirements.interface import parse_requirement


def install_tools(tools: Sequence[str], builder: Builder, pins: Sequence[Pin]) -> tuple[Path | None, str | None]:
    """The layer, and why any of the tools is not in it."""
    present = {pin.name for pin in pins}
    requirements = filter(None, map(parse_requirement, sorted(set(tools))))
    missing = [str(tool) for tool in requirements if canonicalize_name(tool.name) not in present]
    if not missing:
        return None, None

    def resolve(chosen: list[str]) -> list[Pin]:
        constraints = sorted(f"{pin.name}=={pin.version}" for pin in pins)
        offers = [builder.offer(pin, exclusive=not pin.url) for pin in pins if not (pin.url and pin.is_wheel)]
        query = Query(builder.interpreter, chosen, constraints, offers=offers, operator_constraints=False)
        return builder.resolve_cached(query)

    problems = []
    try:
        resolved = resolve(missing)
    except (Unsolvable, BuildFailed):
        resolved, fitting = [], list[str]()
        for tool in missing:
            try:
                resolved = resolve([*fitting, tool])
                fitting.append(tool)
            except (Unsolvable, BuildFailed) as failure:
                problems.append(f"{tool} cannot be installed: {Explanation(str(failure)).summary()}")
    wheels = builder.wheels([pin for pin in resolved if pin.name not in present])
    layer = builder.shop.installer.layer(builder.interpreter, wheels) if wheels else None
    return layer, "; ".join(problems) or None
