import shutil

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.browser


@pytest.fixture
def browser(monkeypatch):
    monkeypatch.delenv("TMPDIR")  # Chromium keeps a socket there, whose path must be short
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("google-chrome")
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize(
    ("scheme", "width", "background"),
    [("light", 1200, "rgb(246, 247, 249)"), ("dark", 390, "rgb(15, 18, 22)")],
)
def test_the_page(eventful, browser, tmp_path, scheme, width, background):
    eventful.cli("report", "-o", tmp_path / "report.html")
    page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    events = []
    for event in ("request", "dialog", "console"):
        page.on(event, lambda what: events.append(what))
    page.goto((tmp_path / "report.html").as_uri())
    page.screenshot(path=tmp_path / "report.png", full_page=True)

    def colour(selector):
        return page.locator(selector).first.evaluate("e => getComputedStyle(e).backgroundColor")

    assert len(events) == 1  # the request for the page itself
    assert page.inner_text("h1") == "BLOCKED, 1 WAIVED"
    assert page.locator(".card").first.bounding_box()["y"] < 600
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert colour("body") == background
    assert colour(".file .covered") != colour(".file .missed")
    assert "<script>alert(1)</script>" in page.inner_text("main")
