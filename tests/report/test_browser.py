"""Opens the page in headless Chromium, as its readers would."""

import pytest

from auditor.report.html import render_html
from tests.programs import program
from tests.report.audits import HOSTILE_FILE
from tests.report.dossiers import full_dossier, spoilt

pytestmark = pytest.mark.slow

NO_SERVERS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"),
]
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=NO_SERVERS)


@pytest.fixture
def visit(browser):
    """visit(file) gives a tab. Its `trouble` lists each request, dialog and complaint of the browser."""
    tabs = []

    def open_tab(file, **options):
        tab = browser.new_page(**options)
        tab.set_default_timeout(120_000)
        tab.trouble = []
        tab.on("request", lambda request: request.url == file.as_uri() or tab.trouble.append(request.url))
        tab.on("console", lambda message: tab.trouble.append(message.text))
        tab.on("dialog", lambda dialog: (tab.trouble.append(dialog.message), dialog.dismiss()))
        tab.goto(file.as_uri())
        tabs.append(tab)
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()


@pytest.fixture
def full_page(tmp_path):
    (tmp_path / "full.html").write_text(render_html(full_dossier()))
    return tmp_path / "full.html"


def page_of(audited):
    return audited.bundle / "docs/audit_report.html"


def open_every_fold(tab):
    for summary in tab.locator("details:not([open]) > summary").element_handles():
        summary.click()


def is_on_screen(locator):
    return 0 <= locator.bounding_box()["y"] < locator.page.viewport_size["height"]


def test_an_honest_repository_shows_its_pass_at_once_and_every_link_leads_to_its_section(honest, visit):
    tab = visit(page_of(honest))

    assert tab.inner_text(".gate") == "PASS" and is_on_screen(tab.locator(".tiles"))
    assert tab.text_content(".score .points") == str(honest.json("verdict.json")["score"])
    assert "2 of 2" in tab.inner_text(".tile >> nth=0")
    for link in tab.locator("nav a:not(.brand)").all():
        link.click()
        assert tab.inner_text(":target > h2") == link.inner_text() and is_on_screen(tab.locator(":target > h2"))
    assert not tab.is_visible("text=No test row is a copy of a training row")
    tab.click("#data summary")
    assert tab.is_visible("text=No test row is a copy of a training row")
    assert tab.trouble == []


def test_a_reader_gets_from_a_fail_to_the_source_line_and_on_to_the_claim(failing, visit):
    tab = visit(page_of(failing))
    leak, (claim,) = failing.finding("leak-overlap"), failing.claims

    assert tab.inner_text(".gate") == "FAIL"
    tab.click(".outcome a:text('leak-overlap')")
    assert tab.inner_text(":target .place") == f"train.py:{leak['line']}"
    assert tab.inner_text(":target pre code") == leak["source_line"]
    tab.click(":target a:text('C001')")
    row = tab.inner_text(":target")
    assert "99.9%" in row and f"{claim['observed']:.2%}" in row and "95% interval" in row and "REFUTED" in row
    assert leak["message"].partition(" test")[0] in tab.inner_text("#data figcaption")
    assert "model.joblib" in tab.locator("#lineage .node b").all_text_contents()
    assert tab.trouble == []


def test_hostile_text_is_read_as_it_was_written_and_does_nothing(hostile, visit):
    tab = visit(page_of(hostile))

    open_every_fold(tab)

    assert '<img src=x onerror="alert(1)"> </script></style>' in tab.inner_text("#claim-verdicts")
    assert HOSTILE_FILE in tab.inner_text("#findings .place >> nth=0")
    assert tab.locator("img, script, iframe, a:not([href^='#'])").count() == 0
    assert tab.trouble == []


def test_the_policy_of_the_page_stops_markup_even_where_it_got_in(full_page, visit):
    (full_page.parent / "near.css").write_text("h1 { display: none }")
    intruders = "<link rel=stylesheet href=near.css><script>document.title = 'ran'</script></body>"
    full_page.write_text(full_page.read_text().replace("</body>", intruders))

    tab = visit(full_page)

    assert tab.title().startswith("FAIL") and tab.is_visible("h1")


def test_no_link_leads_nowhere(full_page, visit):
    tab = visit(full_page)

    targets = tab.eval_on_selector_all("a", "links => links.map(link => link.hash.slice(1))")

    assert set(targets) <= set(tab.eval_on_selector_all("[id]", "found => found.map(element => element.id)"))


@pytest.mark.parametrize("padding", ["", "W" * 200])
def test_the_page_fits_a_phone_however_long_its_words(padding, tmp_path, visit):
    (tmp_path / "page.html").write_text(render_html(spoilt(full_dossier(), str, lambda text: text + padding)))
    tab = visit(tmp_path / "page.html", viewport=PHONE)

    tab.eval_on_selector_all("details", "folds => folds.forEach(fold => fold.open = true)")

    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_dark_mode_is_for_screens_and_paper_gets_every_fold_open(full_page, visit):
    tab = visit(full_page, color_scheme="dark")
    folded = tab.locator("#data details td").first

    def brightness():
        colour = tab.evaluate("getComputedStyle(document.body).backgroundColor")
        return max(map(int, colour.strip("rgb()").split(",")))

    assert brightness() < 40 and not folded.evaluate("cell => cell.checkVisibility()")
    tab.emulate_media(media="print")
    assert brightness() == 255 and folded.evaluate("cell => cell.checkVisibility()") and not tab.is_visible("nav")
    assert tab.pdf().startswith(b"%PDF")
