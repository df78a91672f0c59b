"""Decides of each call of a network whether it trained or predicted."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
from typing import Any

from .. import challenge, recorder, scope
from ..libraries.randomness import note_draw
from ..patching import safely
from . import optimizers, passes, sources, spoiling
from .examples import WIDEST_OUTPUT, Call
from .network import Network, known, network_of
from .tensors import is_readable, tensors_in

_MOST_UNDECIDED = 2000
_MOST_UNDECIDED_CELLS = 50_000_000
_CHECKED_BATCHES = 3
_UNUSED_GRAPHS = 3


class _Thread:
    def __init__(self) -> None:
        self.inputs: Any = None  # Of the network that is running.
        self.loss: tuple[str, Any] | None = None  # One that the running network computed itself.
        self.latest: Call | None = None
        self.undecided: list[Call] = []  # Calls that a backward pass may still reach.
        self.passed_over = False  # A backward pass has left some of them out.
        self.trained: list[Network] = []  # By the backward passes since the last call or step.
        self.stepped = False


class _Local(threading.local):
    def __init__(self) -> None:
        self.thread = _Thread()
        _threads.append(self.thread)


_threads: list[_Thread] = []
local = _Local()


def _start_afresh() -> None:
    _threads.clear()
    local.__init__()  # type: ignore[misc]


os.register_at_fork(after_in_child=_start_afresh)


def run(module: Any, function: Any, args: Any, kwargs: Any, inputs: Any) -> Any:
    """Calls a module that no other module is calling."""
    thread = local.thread
    thread.inputs, thread.loss = inputs, None
    try:
        result = function(*args, **kwargs)
    finally:
        thread.inputs = None
    if not scope.current().hidden:
        safely(_note_call, thread, module, inputs, result)
    return result


def _note_call(thread: _Thread, module: Any, inputs: Any, result: Any) -> None:
    network = network_of(module)
    if not network.weights or not (outputs := tensors_in(result)) or not (given := tensors_in(inputs)):
        return
    if not all(map(is_readable, (outputs[0], given[0]))) or (call := _describe(network, given, outputs)) is None:
        return
    if thread.loss:
        call.loss, call.target = thread.loss
    call.nodes = [each.grad_fn._sequence_nr() for each in outputs if each.grad_fn is not None]
    _join_chain(call, thread.latest, given[0])
    thread.latest = call
    if (
        recorder.settings.get("perturb")
        and call.output is not None
        and not (call.nodes and _is_training(module, inputs))
    ):
        spoiling.spoil_output(call.output)
    if not network.state and not network.has_trained and recorder.first_time("networks"):
        _settle_at_exit()
    if network.loop and network.loop.backward_passes == 1 and not network.loop.reached and not network.loop.optimizers:
        network.read_state()  # After a first update by hand.
    if thread.passed_over:
        _give_up(thread, [network])
    if not call.nodes:
        passes.add(call, may_look_around=True)
        return
    thread.undecided.append(call)
    waiting = len(thread.undecided)
    if waiting > 1 and (waiting > _MOST_UNDECIDED or waiting * given[0].numel() > _MOST_UNDECIDED_CELLS):
        passes.add(thread.undecided.pop(0))


def _is_training(module: Any, inputs: Any) -> bool:
    return bool(inputs[1].get("training", module.training))


def _describe(network: Network, given: list[Any], outputs: list[Any]) -> Call | None:
    """Its features are the widest input, and its predictions the narrowest output."""
    outputs = [each for each in outputs if each.dim()]
    rows = outputs[0].shape[0] if outputs else given[0].shape[0] if given[0].dim() else 0
    if not rows:
        return None
    features = _with_rows(given, rows, max)
    output = _with_rows([each for each in outputs if each.numel() == rows or each.dim() <= 2], rows, min)
    call = Call(network, features, None if output is None else output.detach(), rows)
    call.batch = sources.batch_of(given[0] if features is None else features, rows)
    if features is None and call.batch:
        call.features = call.batch.tensors[0]
    frame: Any = sys._getframe(5)
    while frame is not None and not (site := recorder.site_of(frame)):
        frame = frame.f_back
    if frame is not None:
        call.site, call.place = site, frame.f_back and frame.f_back.f_lasti
    call.time = time.monotonic_ns()
    return call


def _with_rows(tensors: list[Any], rows: int, choose: Any) -> Any:
    fitting = [each for each in tensors if each.dim() and each.shape[0] == rows and each.numel()]
    return choose(fitting, key=lambda each: each.numel()) if len(fitting) > 1 else next(iter(fitting), None)


def _join_chain(call: Call, before: Call | None, given: Any) -> None:
    """In `head(body(x))`, the head's rows are those of `x`."""
    network = call.network
    if before is None or before.rows != call.rows or before.network is network:
        return
    takes_output = before.output is not None and before.output.data_ptr() == given.data_ptr()
    if takes_output or (given.grad_fn is not None and before.nodes) or network.follows is before.network:
        network.follows, before.is_inner = before.network, True
        call.features, call.batch = before.features, before.batch


def compare(loss: str, output: Any, target: Any) -> Any:
    """A loss is about to compare an output with its target. Returns the target that it should use."""
    thread = local.thread
    call, rows = thread.latest, target.shape[0] if target.dim() else -1
    if thread.inputs is not None:
        features = _with_rows(tensors_in(thread.inputs), rows, max)
        thread.loss = thread.loss or (loss, None if features is None else target)
    elif call is not None:
        features = call.features if call.rows == rows else None
        if call.loss is None:
            # Where only some outputs count, the batch's labels are not what the network learns from.
            call.loss, call.target = loss, target
    else:
        return target
    if features is None or not output.requires_grad or target.requires_grad or not challenge.permuting():
        return target
    is_own_input = target.numel() == features.numel() > rows or target.numel() > WIDEST_OUTPUT * rows
    return target if is_own_input else spoiling.other_labels(target)


def backward(roots: list[Any]) -> None:
    thread = local.thread
    calls, thread.undecided = thread.undecided, []
    loop = calls[0].network.loop if len(calls) == 1 else None
    if calls and (loop is None or loop.batches < _CHECKED_BATCHES):
        reached = _reached(roots, {node for call in calls for node in call.nodes})
        thread.undecided = [call for call in calls if reached.isdisjoint(call.nodes)]
        calls = [call for call in calls if not reached.isdisjoint(call.nodes)]
    # A gradient for the input explains or attacks a network, and does not train it.
    calls = [call for call in calls if not _asks_for_input_gradient(call) or call.network.loop]
    # Calls before the first that trains were evaluations, of the weights as they still are.
    if thread.undecided and calls:
        _give_up(thread, [call.network for call in calls], calls[0].time)
    thread.passed_over = bool(thread.undecided)
    if thread.stepped or len(thread.trained) > _MOST_UNDECIDED:
        thread.trained, thread.stepped = [], False
    for call in calls:
        _train(call.network).add(call)
    for network in dict.fromkeys(call.network for call in calls):
        _train(network).add_loss(roots[0] if roots[0].numel() == 1 else None)
        if network not in thread.trained:
            thread.trained.append(network)


def _asks_for_input_gradient(call: Call) -> bool:
    return call.features is not None and call.features.requires_grad and not optimizers.holding(call.network)


def _train(network: Network) -> Any:
    if network.passes:
        passes.interrupt(network)
    before, loop = network.loop, network.train()
    if loop is not before:
        loop.optimizers = {each: 0 for each in optimizers.holding(network) if not each.steps}
        loop.settings = dict(asked)
        if network.framework == "torch" and any("Dropout" in layer for layer in network.layers):
            note_draw("torch", "dropout")
    return loop


asked: dict[str, Any] = {}  # The settings of the trainer that is running.


def _reached(roots: list[Any], wanted: set[int]) -> set[int]:
    """Which of these nodes of the graph the roots depend on. A node only depends on older ones."""
    oldest, found, seen = min(wanted), set(), set()
    pending = [root.grad_fn for root in roots]
    while pending and len(found) < len(wanted):
        node = pending.pop()
        if node is not None and (number := node._sequence_nr()) >= oldest and number not in seen:
            seen.add(number)
            if number in wanted:
                found.add(number)
            pending += [following for following, _ in node.next_functions]
    return found


def _give_up(thread: _Thread, networks: list[Network] | None = None, before: float = float("inf")) -> None:
    """No backward pass will reach these calls: they were predictions."""
    calls, thread.undecided = thread.undecided, []
    for call in calls:
        if (networks is None or call.network in networks) and call.time < before:
            call.network.unused_graphs += 1
            passes.add(call)
        else:
            thread.undecided.append(call)
    thread.passed_over = thread.passed_over and bool(thread.undecided)


def step(optimizer: optimizers.Optimizer) -> None:
    thread = local.thread
    optimizer.steps += 1
    if not thread.trained and thread.undecided and not _has_gradients(optimizer):  # No backward pass came before.
        call = thread.undecided.pop()
        _give_up(thread)
        _train(call.network).add(call)
        thread.trained, thread.stepped = [], True
        trained = [call.network]
    else:
        trained, thread.stepped = thread.trained, True
    own = [network for network in trained if _holds(optimizer, network)]
    if not own and _has_gradients(optimizer):
        # Its network took part in a way that was not seen as a call.
        parameters = set(map(id, optimizer.parameters()))
        own = [network for network in known() if network.holds_any(parameters)]
        trained = []
    for network in own:
        loop = network.loop if network.has_trained else _train(network)
        loop.add_step(optimizer)
        if loop.steps == 1:
            network.read_state()
    for network in trained if not own else ():
        _train(network).add_step(optimizer, is_idle=True)


def _has_gradients(optimizer: optimizers.Optimizer) -> bool:
    return any(tensor.grad is not None for tensor in optimizer.parameters())


def _holds(optimizer: optimizers.Optimizer, network: Any) -> bool:
    loop = network.loop
    if loop.id not in optimizer.holds:
        optimizer.holds[loop.id] = network.holds_any(set(map(id, optimizer.parameters())))
    return optimizer.holds[loop.id]


def settle() -> None:
    """Write all that is open, as before weights are saved."""
    for network in known():
        network.settle()


def before_replacing(parameters: set[int]) -> None:
    replaced = [network for network in known() if network.holds_any(parameters)]
    _give_up(local.thread, replaced)
    for network in replaced:
        network.settle()


def end_of_cell() -> None:
    """A notebook's kernel may be killed after any cell."""
    _give_up(local.thread)
    settle()


def finish() -> None:
    for thread in _threads:
        _give_up(thread)
    for network in known():
        never_trained = network.loop is None and network.unused_graphs >= _UNUSED_GRAPHS
        if never_trained and any(not each.steps for each in optimizers.holding(network)):
            _train(network)
        network.settle()


def _settle_at_exit() -> None:
    atexit.register(safely, finish)
    if util := sys.modules.get("multiprocessing.util"):  # A forked worker leaves without `atexit`.
        util.Finalize(None, safely, (finish,), exitpriority=0)
