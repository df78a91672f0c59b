"""Each call of a network, and the loss that follows it."""

from __future__ import annotations

import sys
import time
from typing import Any

from .. import challenge, recorder, scope
from ..patching import safely
from . import passes, settling, sources, spoiling
from .examples import WIDEST_OUTPUT, Call
from .network import Network, network_of
from .tensors import is_readable, tensors_in
from .threads import MOST_UNDECIDED, Thread, give_up, local

_MOST_UNDECIDED_CELLS = 50_000_000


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


def _note_call(thread: Thread, module: Any, inputs: Any, result: Any) -> None:
    network = network_of(module)
    if not network.weights or not (outputs := tensors_in(result)) or not (given := tensors_in(inputs)):
        return
    if not all(map(is_readable, (outputs[0], given[0]))) or (call := _describe(network, given, outputs)) is None:
        return
    if thread.loss:
        call.loss, call.target = thread.loss
    call.nodes = [each.grad_fn._sequence_nr() for each in outputs if each.grad_fn is not None]
    _join_chain(call, thread.latest, given[0])
    thread.latest, call.in_training_mode = call, bool(inputs[1].get("training", module.training))
    if recorder.settings.get("perturb") and call.output is not None and not (call.nodes and call.in_training_mode):
        spoiling.spoil_output(call.output)
    if not network.state and not network.has_trained and recorder.first_time("networks"):
        settling.finish_at_exit()
    if network.loop and network.loop.backward_passes == 1 and not network.loop.reached and not network.loop.optimizers:
        network.read_state()  # After a first update by hand.
    if thread.passed_over:
        give_up(thread, [network])
    if not call.nodes:
        passes.add(call, may_look_around=True)
        return
    thread.undecided.append(call)
    waiting = len(thread.undecided)
    if waiting > 1 and (waiting > MOST_UNDECIDED or waiting * given[0].numel() > _MOST_UNDECIDED_CELLS):
        passes.add(thread.undecided.pop(0))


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
