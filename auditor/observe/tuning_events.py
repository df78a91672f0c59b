"""The probe's events about tuners."""

from typing import Literal

from auditor.observe.events import Event


class Tried(Event):
    kind: Literal["trial"]


TuningEvent = Tried
