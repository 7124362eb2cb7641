"""Notebook views, the graph and its layout, and plots."""

import random
import re
import sys
from html.parser import HTMLParser
from itertools import combinations, pairwise

import pytest

import recrules as rr
from recrules import plots
from recrules.changes import Changes
from recrules.display.graph import picture
from recrules.display.layout import lay_out

AWKWARD = ["GET /x", "Fetch", "last_login", "a-b", "a_b", "-1", "--", "é", "=1+1", "<b>"]
AWKWARD += ["</script>", "$x^$", '"><img src=x>', "{{ 7 * 7 }}", "{}"]


class Parsed(HTMLParser):
    """The tags of some HTML, and the text of its <code> elements."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.codes, self.inside = [], [], False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.inside = tag == "code"

    def handle_endtag(self, tag):
        self.inside = False

    def handle_data(self, data):
        self.codes += [data] * self.inside


def results(events):
    db = rr.Database({events[0]: events, "other": events})
    rules, patterns = rr.mine(db), rr.mine_patterns(db, keep="closed")
    sets = rr.mine_patterns([[set(events)]], keep="closed")
    changes = [Changes(patterns, patterns, 0), rules.compare(rules[:0])]
    return [db, rules, rules.check([events[:1]]), patterns, sets, *changes]


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_stays_text_in_every_view(name):
    for awkward, plain in zip(results([name, "z"]), results(["name", "z"]), strict=True):
        html = awkward._repr_html_()
        assert name in Parsed(html).codes
        assert Parsed(html).tags == Parsed(plain._repr_html_()).tags
        assert "<script" not in html
        assert "tex2jax_ignore mathjax_ignore" in html.split(">")[0]


def test_views_are_bounded_and_say_so():
    events = [f"{number} " + "long template " * 400 for number in range(300)]
    db = rr.Database([events] * 20)
    rules = rr.RuleSet(rr.Rule(events[:at], events[at:]) for at in range(1, 300)).measure(db)
    patterns = rr.mine_patterns(db, max_length=2)
    for result, words in [
        (db, "296&nbsp;more"),
        (rules, "the first 15"),
        (rules.check([events[:-1]]), "289 more findings"),
        (patterns, "the first 15"),
        (Changes(patterns, patterns[:0], 0), "45,142 more"),
    ]:
        html = result._repr_html_()
        assert words in html
        assert len(html) < 250_000


def test_empty_and_unmeasured_results_have_views():
    nothing = rr.mine([["a"], ["b"]])
    assert "no sequence holds two events" in nothing._repr_html_()
    assert "0 sequences" in rr.Database([])._repr_html_()
    assert "empty" in rr.Database([[]])._repr_html_()
    assert "0 patterns" in rr.PatternSet()._repr_html_()
    written = rr.RuleSet([rr.Rule("a", "b")])
    assert "support" not in written._repr_html_()
    assert "50.0%" in (written + written.measure([["a", "b", "a"]]))._repr_html_()
    assert "Passed" in written.check([["a", "b"]])._repr_html_()


def test_a_report_shows_the_violation_and_a_sequence_that_obeys():
    report = rr.RuleSet([rr.Rule("a", ["b", "c"])]).check({"bad": ["a", "b", "x"], "good": ["a", "b", "c"]})
    marks = re.findall(r'<tr data-mark="(\w+)"', report._repr_html_())
    assert marks == ["trigger", "consequent", "missing", "trigger", "consequent", "consequent"]


# The graph


@pytest.mark.parametrize("seed", range(20))
def test_no_box_overlaps_another_or_a_link(seed):
    draw = random.Random(seed)
    sizes = [(draw.uniform(40, 300), draw.uniform(20, 80)) for _ in range(draw.randint(2, 25))]
    links = [tuple(draw.sample(range(len(sizes)), 2)) for _ in range(draw.randint(0, 35))]
    layout = lay_out(sizes, links if seed % 2 else [tuple(sorted(link)) for link in links])
    boxes = list(zip(layout.centres, sizes, strict=True))

    def within(point, box, margin):
        return all(abs(at - mid) < size / 2 + margin for at, mid, size in zip(point, *box, strict=True))

    for ((x, y), (w, h)), ((u, v), (s, t)) in combinations(boxes, 2):
        assert abs(x - u) > (w + s) / 2 or abs(y - v) > (h + t) / 2
    for link, route in zip(links, layout.routes, strict=True):
        first, second = link if seed % 2 else sorted(link)
        assert within(route[0], boxes[first], 0.01)
        assert within(route[-1], boxes[second], 0.01)
        assert not any(within(point, box, -0.01) for point in route for box in boxes)
        assert seed % 2 or all(a[1] < b[1] for a, b in pairwise(route))


def test_a_tree_is_drawn_without_crossings():
    numbers = random.Random(0).sample(range(15), 15)
    layout = lay_out([(40, 20)] * 15, [(numbers[(child - 1) // 2], numbers[child]) for child in range(1, 15)])
    for a, b in combinations(layout.routes, 2):
        assert a[0][1] != b[0][1] or (a[0][0] < b[0][0]) == (a[-1][0] < b[-1][0])


def drawn(rules, **options):
    """The picture, and the rules that it has an arrow for."""
    result = picture(enumerate(rules), len(rules), **options)
    return result, {index for stroke in result.strokes for index in stroke.rules}


def test_a_learned_protocol_runs_downwards():
    spec = rr.learn(rr.datasets.sample())
    result, _ = drawn(spec)
    y = {box.event: box.y for box in result.boxes}
    for rule in spec:
        assert (y[rule.premise[0]] > y[rule.consequent[0]]) == ("before" in rule.kind)
    assert result.caption.startswith(f"{len(spec)} rules")


def test_only_implied_arrows_are_left_out():
    chain, shortcut = [rr.Rule("a", "b"), rr.Rule("b", "c")], rr.Rule("a", "c")
    result, kept = drawn([*chain, shortcut])
    assert kept == {0, 1}
    assert "less 1 that the others imply" in result.caption
    assert drawn([*chain, shortcut], implied=True)[1] == {0, 1, 2}
    assert drawn([*chain, shortcut], broken={2})[1] == {0, 1, 2}
    assert drawn([*chain, rr.Rule("a", "c", kind="paired")])[1] == {0, 1, 2}
    assert drawn([*chain, rr.Rule("c", "a", kind="before")])[1] == {0, 1, 2}
    assert drawn([chain[0], rr.Rule(["x", "b"], "c"), shortcut])[1] == {0, 1, 2}
    assert drawn([*chain, rr.Rule("c", "a"), rr.Rule("a", "a")])[1] == {0, 1, 2, 3}


def test_a_longer_rule_is_spelled_out():
    result, _ = drawn([rr.Rule(["a", "b"], ["c", "d"])])
    [label] = [box for box in result.boxes if box.role == "label"]
    assert label.lines == ["• a › b → c › d"]  # noqa: RUF001
    assert [box.event for box in sorted(result.boxes, key=lambda box: box.y)][:5] == [
        "a",
        "b",
        None,
        "c",
        "d",
    ]


def test_a_part_says_so():
    rules = [rr.Rule(at, at + 1) for at in range(200)]
    assert drawn(rules)[0].caption.startswith("Only 99 of 200 rules")
    assert drawn(rules, limit=3)[0].caption.startswith("Only 3 of 200 rules")
    assert drawn(rules, limit=200)[1] == set(range(200))
    assert drawn([rr.Rule(range(500), range(500, 1000))])[1] == {0}


# Plots


@pytest.fixture
def pyplot():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    yield pyplot
    pyplot.close("all")


def marked(ax):
    return {line.get_label(): list(line.get_xdata()) for line in ax.lines if line.get_label()[0] != "_"}


def test_names_stay_text_in_plots(pyplot):
    """Read as mathtext, `$x^$` is an error when it is drawn."""
    rules = rr.RuleSet(rr.Rule(*pair) for pair in pairwise(AWKWARD))
    graph = rules.plot()
    trace = rr.RuleSet([rr.Rule("$x^$", "$y^$")]).check({"$z^$": AWKWARD}).violations[0].plot()
    for ax, texts in (graph, graph.texts), (trace, trace.get_yticklabels()):
        ax.figure.canvas.draw()
        assert {text.get_text() for text in texts} >= set(AWKWARD)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (rr.Rule("a", "b"), {"satisfied trigger": [0, 1], "violated trigger": [4], "consequent": [2]}),
        (
            rr.Rule("a", "b", kind="paired"),
            {"satisfied trigger": [1], "violated trigger": [0, 4], "consequent": [2]},
        ),
        (
            rr.Rule("a", "b", kind="before"),
            {"satisfied trigger": [4], "violated trigger": [0, 1], "consequent": [2]},
        ),
        (rr.Rule("b", "a", kind="paired-before"), {"satisfied trigger": [2], "consequent": [1]}),
        (rr.Rule(["a", "b"], ["c", "b"]), {"premise": [1], "violated trigger": [2], "consequent": [3]}),
        (rr.Rule("z", "b"), {}),
    ],
)
def test_a_sequence_has_each_trigger_marked(pyplot, rule, expected):
    marks = marked(plots.sequence(list("aabca"), rule=rule))
    assert bool(marks.pop("missing", None)) == ("violated trigger" in expected)
    assert marks == expected


def test_a_long_trace_says_which_part_is_drawn(pyplot):
    spec = rr.mine([["a", "b"]])
    report = spec.check([["a", "b"] * 500 + ["new", "a"] + ["b"] * 998 + ["a"]])
    ax = report.violations[0].plot()
    assert "only positions 1,901 to 2,000 of 2,001" in ax.get_title("left").replace("\n", " ")
    assert marked(report.unseen[0].plot()) == {"unseen event": [1000]}


def test_a_scatter_has_every_rule_or_says_so(pyplot):
    rules = rr.mine(rr.datasets.sample(), min_confidence=0.5, min_support=0.3)
    points = rules.plot("scatter").collections[0].get_offsets()
    assert {*map(tuple, points.tolist())} == {(rule.support, rule.confidence) for rule in rules}
    partly = rr.RuleSet([rr.Rule("a", "b"), rr.Rule("x", "y")]).measure([["a", "b"]])
    assert partly.plot("scatter").get_title("left").startswith("Only the 1 of 2 rules")


def test_plots_draw_on_given_axes(pyplot):
    spec, (figure, axes) = rr.learn(rr.datasets.sample()), pyplot.subplots(1, 2)
    assert [spec.plot(ax=axes[0]), spec.plot("scatter", ax=axes[1])] == list(axes)
    assert pyplot.get_fignums() == [figure.number]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda rules: rules.plot("pie"), "graph"),
        (lambda rules: rules.plot(colour="lift"), "limit"),
        (lambda rules: rules.plot("scatter"), "measure"),
        (lambda rules: rules[:0].plot(), "no rules"),
        (lambda rules: plots.sequence("ab", rule=rules[0]), "list of events"),
        (lambda rules: plots.sequence(["a"], rule=rules), "one rule"),
        (lambda rules: plots.sequence(["a"], rule=rules[0], around=1), "from 0 to 0"),
        (lambda rules: plots.trace(rules), "violations"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises(rr.InputError, match=words):
        call(rr.RuleSet([rr.Rule("a", "b")]))


def test_without_matplotlib_a_plot_names_the_extra_and_the_page_has_its_graph(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    rules = rr.mine([["a", "b"]])
    for call in rules.plot, lambda: rules.plot("scatter"), rules.check([["a"]]).violations[0].plot:
        with pytest.raises(rr.Error, match=r"pip install matplotlib"):
            call()
    rules.save(tmp_path / "rules.html")
    assert "<svg" in (tmp_path / "rules.html").read_text(encoding="utf-8")
