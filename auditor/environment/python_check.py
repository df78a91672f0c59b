"""Tells `--sandbox auto` whether a sandbox has the Python that a repository asks for."""

from collections.abc import Sequence

from auditor.environment.pythons import choose_pythons
from auditor.environment.replay import replay_interpreter
from auditor.environment.request import EnvironmentRequest
from auditor.repo.requirements.discover import read_declarations
from auditor.sandbox.interface import Interpreter


def python_shortfall(request: EnvironmentRequest, on_offer: Sequence[Interpreter]) -> str | None:
    """Why another Python would have to stand in, if one would. Raises AuditError when none may."""
    if request.replay:
        replay_interpreter(request.replay, on_offer)
        return None
    wishes = read_declarations(request.source, request.requirement_files).pythons
    choice = choose_pythons(on_offer, request.python, wishes, None, None)
    return f"it has no Python {choice.requested}" if choice.stands_in(choice.candidates[0]) else None
