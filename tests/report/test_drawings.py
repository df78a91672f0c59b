import re

from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from auditor.records.lineage import Edge, Lineage, Node
from auditor.report.charts import Bar, Range, bar_chart, claim_mark, line_chart, range_chart, stacked_bar
from auditor.report.graph import draw_lineage


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.floats(), min_size=1, max_size=5))
def test_any_numbers_give_a_drawing_that_stays_on_its_canvas(values):
    bars = [Bar("bar", value) for value in values]
    estimate = Range("estimate", values[0], min(values), max(values), values)
    drawings = [
        line_chart({"loss": list(zip(values, reversed(values), strict=True))}, "x", "y"),
        bar_chart(bars, ""),
        stacked_bar(bars, ""),
        range_chart([estimate], "", {"chance": values[-1]}),
        claim_mark(values[-1], estimate),
    ]

    for svg in map(etree.fromstring, filter(None, drawings)):
        starts = [x for path in svg.xpath("//@d") for x in re.findall(r"[ML](\S+) ", path)]
        assert all(0 <= float(x) <= float(svg.get("width")) for x in [*starts, *svg.xpath("//@x | //@cx")])


def test_a_long_curve_is_thinned_and_keeps_its_spike():
    curve = [(step, 100.0 if step == 5003 else 1.0) for step in range(20_000)]

    (path,) = etree.fromstring(line_chart({"loss": curve}, "step", "loss")).xpath("//*[@class='line first']/@d")

    points = path[1:].split("L")
    assert len(points) <= 402 and len({point.split()[1] for point in points}) == 2


def test_bars_are_as_long_as_their_values():
    widths = etree.fromstring(bar_chart([Bar("a", 1), Bar("b", 4)], "")).xpath("//rect/@width")

    assert float(widths[1]) == 4 * float(widths[0])


def test_a_large_graph_keeps_the_fit_behind_the_claim_and_says_how_many_it_leaves_out():
    fits = [Node(id=f"fit-{number}", kind="fit", label=f"fit-{number}") for number in range(300)]
    graph = Lineage(
        nodes=[*fits, Node(id="C001", kind="claim", label="the claim")],
        edges=[Edge(source="fit-250", target="C001", relation="decides")],
    )

    svg = etree.fromstring(draw_lineage(graph, {}))

    assert "fit-250" in svg.xpath("//b/text()") and "Fits (10 of 300)" in svg.xpath("//text/text()")
    assert len(svg.xpath("//*[@class='edge']")) == 1


def test_an_edge_that_a_longer_path_implies_is_not_drawn():
    nodes = [Node(id=kind, kind=kind, label=kind) for kind in ("data", "fit", "predictions")]
    pairs = [("data", "fit", "trains"), ("fit", "predictions", "predicts"), ("data", "predictions", "holds")]
    graph = Lineage(nodes=nodes, edges=[Edge(source=a, target=b, relation=how) for a, b, how in pairs])

    assert etree.fromstring(draw_lineage(graph, {})).xpath("//path/title/text()") == ["trains", "predicts"]
