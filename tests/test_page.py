"""The HTML page in Chromium, and CSV in LibreOffice. Each test skips without its program."""

import base64
import json
import pickle
import re
import shutil
import subprocess
import zipfile
import zlib
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from test_display import AWKWARD

import recrules as rr
from recrules import display
from recrules.cli import main


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Saves a result and opens it. The page must ask for nothing else, and must raise no error."""
    page, path, faults = browser.new_page(viewport={"width": 1400, "height": 900}), tmp_path / "page.html", []
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))

    def opened(result):
        result(path) if callable(result) else result.save(path)
        page.goto(path.as_uri())
        page.wait_for_selector('[aria-busy="false"]')
        return page

    yield opened
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def spec():
    return rr.learn(rr.datasets.sample())


def numbers(page):
    return [int(text) for text in page.locator(".row > td:first-child").all_inner_texts()]


def marks(page):
    """The rows of the open evidence that have a mark: the mark, and the first cell."""
    rows = page.locator("[data-mark]")
    return rows.evaluate_all("rows => rows.map(row => [row.dataset.mark, row.cells[0].textContent])")


def unpacked(html):
    """All that a page holds, as text."""
    packed = re.search('octet-stream">([^<]*)', html)[1]
    return html + zlib.decompress(base64.b64decode(packed)).decode()


def test_search(visit, spec):
    page = visit(spec)
    for query, wanted in [
        ("LOCK", lambda rule: "lock" in str(rule)),
        ("zip tmpdir", lambda rule: "zip" in str(rule) and "tmpdir" in str(rule)),
        ('"db.c" -begin', lambda rule: "db.c" in str(rule) and "begin" not in str(rule)),
        ("paired-before", lambda rule: rule.kind == "paired-before"),
        ("nothing", lambda rule: False),
    ]:
        page.fill("#search", query)
        assert numbers(page) == [index for index, rule in enumerate(spec) if wanted(rule)]


def test_sort_and_paging(visit, spec):
    page, places = visit(spec), range(len(spec))
    page.click("th:has-text('support') button")
    first = numbers(page)
    page.click("#next")
    assert first + numbers(page) == sorted(places, key=lambda at: -spec[at].support)
    page.click("th:has-text('support') button")
    assert numbers(page) == sorted(places, key=lambda at: spec[at].support)[:50]
    page.click("th:has-text('rule') button")
    assert numbers(page) == sorted(places, key=lambda at: (spec[at].premise, spec[at].consequent))[:50]


def test_a_click_opens_the_evidence(visit, tmp_path):
    (tmp_path / "in.txt").write_text("a b c\na b x x x x x x y\nx a\n")
    page = visit(rr.RuleSet([rr.Rule("a", ["b", "c"])]).measure(tmp_path / "in.txt"))
    page.click(".row")
    obeying = [["trigger", "0"], ["consequent", "1"], ["consequent", "2"]]
    assert marks(page) == [["trigger", "0"], ["consequent", "1"], ["missing", "✕"], *obeying]
    for words in "broken in 2", "in.txt:2", "no c follows position 1":
        assert words in page.inner_text(".evidence")
    page.click("button:has-text('5 events')")
    assert page.locator(".rr-steps").first.locator("tr").count() == 10
    page.select_option("select", index=1)
    assert marks(page) == [["trigger", "1"], ["missing", "✕"], *obeying]
    page.press(".row", "Enter")
    assert not marks(page)


def test_a_report_puts_findings_first_and_its_graph_leads_to_them(visit, spec):
    report = spec.check([*rr.datasets.faulty_sample().values(), ["new"]])
    page = visit(report)
    assert page.inner_text("h1") == "Check failed"
    statuses = page.locator(".rr-badge").all_inner_texts()
    assert statuses[: len(report.findings) + 1] == ["broken"] * (len(report.findings) - 1) + [
        "unseen",
        "holds",
    ]
    finding = report.findings[0]
    page.locator(f'[style*="broken"][data-rules~="{finding.index}"] .marks').dispatch_event("click")
    assert numbers(page)[0] == finding.index
    assert finding.summary in page.inner_text(".evidence")
    assert ["trigger", str(finding.first.position)] in marks(page)
    page.click("svg .event:has-text('zip.write')")
    assert numbers(page) == [index for index, rule in enumerate(spec) if "zip.write" in str(rule)]
    page.click("#chosen")
    assert page.locator(".row").count() == 50


def test_patterns(visit):
    page = visit(rr.mine_patterns([["a", "x", "b"], ["a", "b"]], min_support=2, keep="closed"))
    page.click(".row")
    assert marks(page) == [["match", "0"], ["match", "2"]]
    page = visit(rr.mine_patterns([[{"x", "y"}, {"z"}]], keep="closed"))
    page.click(".row")
    assert page.text_content(".evidence").strip() == "{x y} › z"  # noqa: RUF001


def test_results_with_no_rules_or_no_data(visit):
    assert visit(rr.mine([["a"], ["b"]])).inner_text("#count") == "No rules"
    page = visit(rr.RuleSet([rr.Rule("a", "b")]))
    page.click(".row")
    assert "not tied to any data" in page.inner_text(".evidence")


@pytest.mark.parametrize("command", ["mine", "learn", "check"])
def test_commands_write_the_page(visit, spec, tmp_path, command):
    spec.save(tmp_path / "rules.json")
    arguments = [str(tmp_path / "rules.json")] * (command == "check") + [str(rr.datasets.SAMPLE_PATH)]
    page = visit(lambda path: main([command, *arguments, "-o", str(path)]))
    page.locator(".row").first.click()
    assert "obeys" in page.inner_text(".evidence")
    assert page.locator("svg .event").count() > 5


def test_awkward_names_stay_text(visit):
    rules = rr.RuleSet(rr.Rule(*pair) for pair in pairwise(AWKWARD))
    data = {name: AWKWARD[: at + 1] for at, name in enumerate(AWKWARD)}
    for result in rules.measure(data), rules.check(data):
        page = visit(result)
        page.locator(".row").evaluate_all("rows => rows.forEach(row => row.click())")
        for selector in ".row code", "svg .event text", ".rr-steps code", ".evidence b":
            assert set(page.locator(selector).all_text_contents()) >= set(AWKWARD[:-1])
        assert "“{{ 7 * 7 }}” happens, “{}” eventually" in page.inner_text("#table")
        assert page.locator("img, code *, text *, option *").count() == 0
        assert page.locator("script").count() == 2
        page.fill("#search", "</script>")
        assert page.locator(".row").count() == 2


def test_a_hundred_thousand_rules_stay_responsive(visit):
    """Every action draws one screenful, so none should come near a second of the browser's own CPU time."""
    rules = rr.mine([[f"step-{at}" for at in range(450)]], max_premise=1, max_consequent=1)
    assert len(rules) > 100_000
    page = visit(rules)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent():
        return next(
            m["value"]
            for m in session.send("Performance.getMetrics")["metrics"]
            if m["name"] == "TaskDuration"
        )

    for action in [
        lambda: page.click("th:has-text('rule') button"),
        lambda: page.click("th:has-text('lift') button"),
        lambda: page.click("#next"),
        lambda: page.fill("#search", "step-448 step-449"),
        lambda: page.click(".row"),
    ]:
        before = spent()
        action()
        assert page.locator("#table *").count() < 2000
        assert spent() - before < 1
    assert marks(page) == [["trigger", "448"], ["consequent", "449"]]


def test_a_page_that_holds_a_part_says_so(monkeypatch, spec):
    monkeypatch.setattr(display.page, "MAX_ROWS", 10)
    for html in display.rules_page(spec), display.report_page(spec.check(rr.datasets.faulty_sample())):
        assert f"only the first 10 of {len(spec)}" in html


def test_a_page_holds_no_raw_line_and_names_a_rare_template_only_in_a_finding(tmp_path):
    def log(name, *more):
        lines = [f"job-{job} {words}" for job in range(30) for words in ("took 98765 ms", "finished work")]
        (tmp_path / name).write_text(
            "".join(f"2024-05-02 11:22:33 INFO {line}\n" for line in [*more, *lines])
        )
        return tmp_path / name

    secret = "job-0 the password is swordfish today"
    db = rr.read(log("good.log", secret), sequence=r"job-\d+")
    rules = rr.mine(db, min_support=1)
    rules.save(tmp_path / "rules.json")
    report = rr.RuleSet.load(tmp_path / "rules.json").check(
        log("today.log", secret, "job-1 something else happened")
    )
    patterns = rr.mine_patterns(db, min_support=1)
    pages = [
        display.rules_page(rules),
        display.report_page(report),
        *map(display.patterns_page, [patterns, pickle.loads(pickle.dumps(patterns))]),
        display.patterns_page(rr.PatternSet(pickle.loads(pickle.dumps(list(patterns))))),
        # These outlive their maintainers.
        display.patterns_page(rr.Maintainer(db, min_support=1).patterns),
        display.patterns_page(rr.Maintainer([["start"]], min_support=1).add(db).appeared),
        display.patterns_page(rr.Maintainer(db, min_support=1).delete(db.ids).vanished),
    ]
    for text in map(unpacked, pages):
        assert "finished work" in text
        assert "appears as a digest" in text
        assert not re.search(r"swordfish|took 98765|11:22:33", text)
    assert "something else happened" in unpacked(pages[1])


def test_awkward_names_stay_text_in_a_spreadsheet(tmp_path):
    if not (office := shutil.which("soffice")):
        pytest.skip("LibreOffice is not installed")
    rules = rr.RuleSet(rr.Rule(name, "z") for name in AWKWARD)
    rules.save(tmp_path / "rules.csv")
    rules.check({name: [name] for name in AWKWARD}).save(tmp_path / "report.csv")
    (tmp_path / "control.csv").write_text("name\n=1+1\n")
    # Commas, double quotes, UTF-8, from the first line.
    command = [
        office,
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--infilter=CSV:44,34,76,1",
    ]
    command += ["--headless", "--convert-to", "ods", "rules.csv", "report.csv", "control.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    def columns(name):
        table, office = (
            f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}" for space in ("table", "office")
        )
        document = ElementTree.fromstring(zipfile.ZipFile(tmp_path / f"{name}.ods").read("content.xml"))
        header, *rows = (
            [
                ("".join(cell.itertext()), cell.get(f"{table}formula") or cell.get(f"{office}value-type"))
                for cell in row
                for _ in range(int(cell.get(f"{table}number-columns-repeated", 1)))
            ]
            for row in document.iter(f"{table}table-row")
        )
        return {title: [row[at] for row in rows] for at, (title, _) in enumerate(header)}

    assert columns("control")["name"] == [("2", "of:=1+1")]
    for file, title in (
        ("rules", "premise"),
        ("report", "premise"),
        ("report", "sequence_id"),
        ("report", "event"),
    ):
        texts, types = zip(*columns(file)[title], strict=True)
        assert set(types) == {"string"}
        values = [json.loads(text) if text[0] in '["' else text for text in texts]
        assert sorted(value[0] if title == "premise" else value for value in values) == sorted(AWKWARD)
