import shutil

import pytest
from playwright.sync_api import sync_playwright

import wayshift as ws


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.fail("The browser tests need Chromium on PATH: apt-get install chromium", False)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page from a file. The test fails on any console error, dialog or other request."""
    context = browser.new_context(offline=True, has_touch=True, reduced_motion="reduce")
    faults, path = [], tmp_path / "page.html"

    def requested(request):
        if request.url != path.as_uri() and not request.url.startswith("data:"):
            faults.append(request.url)

    def open_page(html, width=1200):
        path.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda m: m.type == "error" and faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", requested)
        page.goto(path.as_uri())
        if page.locator("#map").count():
            page.wait_for_selector("#map.ready")
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def bridge():
    """Exact routers for the town before and after Market Bridge closes."""
    town = ws.town()
    return ws.solve(town), ws.solve(town.apply(ws.find_change(town, streets=["Market Bridge"])))
