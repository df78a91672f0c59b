"""The pieces of a drawing. Colours come from the page's style sheet, by class, so that they follow dark mode."""

import math
from dataclasses import dataclass

from markupsafe import Markup, escape

from auditor.report.blocks import one_line


def element(name: str, /, *children: str, **attributes: object) -> Markup:
    """A child that is not Markup is text. `class_` stands for class, and `text_anchor` for text-anchor."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    content = "".join(child if isinstance(child, Markup) else escape(one_line(child)) for child in children)
    return Markup(f"<{name}{written}>{content}</{name}>")


def canvas(width: float, height: float, description: str, *children: Markup, kind: str = "chart") -> Markup:
    size = {"viewBox": f"0 0 {width:g} {height:g}", "width": width, "height": height}
    return element("svg", *children, class_=kind, role="img", aria_label=description, **size)


def label(text: str, x: float, y: float, anchor: str = "start", kind: str | None = None) -> Markup:
    return element("text", text, x=x, y=y, text_anchor=anchor, class_=kind)


def tooltip(text: str) -> Markup:
    return element("title", text)


def _attribute(value: object) -> str:
    return f"{round(value, 1):g}" if isinstance(value, float) else escape(one_line(str(value)))


def drawable(value: float | None) -> bool:
    """A diverged loss may be NaN, or so large that its axis would overflow."""
    return value is not None and abs(value) < 1e150


@dataclass(frozen=True)
class Scale:
    """From values to pixels."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: list[float], start: float, end: float, margin: float = 0.06) -> "Scale":
        low, high = min(values), max(values)
        is_flat = high - low <= max(1e-9 * abs(high), 1e-150)
        room = (high - low) * margin if not is_flat else max(abs(high) * 0.05, 1e-3)
        return cls(low - room, high + room, start, end)

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, most: int = 5, *, whole: bool = False) -> list[float]:
        """Round values within the range."""
        rough = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(rough))
        step = max(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999), whole)
        return [index * step for index in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
