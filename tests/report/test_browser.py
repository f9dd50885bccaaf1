import io
import os
import shutil

import matplotlib.image
import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        give_up = pytest.fail if os.environ.get("SKLCOMPARE_REQUIRE_BROWSER") else pytest.skip
        give_up("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture(scope="module")
def pages(results):
    return {kind: result.to_html() for kind, result in results.items()}


def style(page, selector, name):
    return page.locator(selector).first.evaluate(f"node => getComputedStyle(node).{name}")


@pytest.mark.parametrize("width", [400, 1200])
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_reports_fit_and_follow_the_theme(browser, pages, width, theme):
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=theme)
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    ink = "rgb(255, 255, 255)" if theme == "dark" else "rgb(0, 0, 0)"
    for kind, html in pages.items():
        page.set_content(html)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, kind
        assert style(page, "td", "color") == ink
        if kind != "constant":  # which has no posterior to draw
            assert style(page, "svg text", "fill") == ink, kind
        assert not page.locator("details p").first.is_visible()
    background = matplotlib.image.imread(io.BytesIO(page.screenshot()))[0, 0, :3]
    assert (background.mean() < 0.5) == (theme == "dark")
    assert events == []


def test_users_text_stays_text_in_tables_and_figures(browser, pages):
    page = browser.new_page()
    page.set_content(pages["board"])
    for part in ("table", "svg"):
        text = page.locator(part).text_content()
        assert all(name in text for name in ("<script>alert(1)</script>", "50%_&$x$", "模型 Ωя"))


def test_two_reports_share_a_page_and_leave_it_alone(browser, results):
    page, host = browser.new_page(), "<table id=host><tr><td>cell</td></tr></table>"
    page.set_content(host)
    before = page.locator("#host").screenshot()
    page.set_content(host + results["board"]._repr_html_() + results["awkward"]._repr_html_())
    assert page.locator("#host").screenshot() == before
    assert page.locator(".sklcompare img:visible").count() == 2
