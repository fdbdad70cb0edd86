"""The pages, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from depone.api import check_change as check
from depone.history.models.review import Beside
from depone.report.page import Page
from depone.reviews.commands import report
from depone.reviews.views import html
from support import BROKEN, NODE_MODULES, TESTS, needs, noise, policy

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def opened(tmp_path):
    """Opens a page, holds it to axe in both schemes, and at the end to silence on the network and the console."""
    with sync_playwright() as playwright:
        alone = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=alone)
        page, noises = browser.new_page(viewport={"width": 360, "height": 700}), []
        page.on("request", lambda request: request.url.startswith("file:") or noises.append(request.url))
        page.on("console", lambda message: noises.append(message.text))

        def show(text):
            (file := tmp_path / "page.html").write_text(text)
            page.goto(file.as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
            page.evaluate((NODE_MODULES / "axe-core/axe.min.js").read_text())
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                assert (
                    page.evaluate("axe.run().then(all => all.violations.map(one => one.id + one.nodes[0].html))") == []
                )
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            assert page.locator("img, script").count() == 0
            page.reload()
            return page

        yield show
        assert noises == []


@needs("chromium")
def test_the_pages_open_fold_and_filter_and_markup_stays_text(project, opened):
    token, name = "ghp_" + noise(36), f"{MARKUP}.md"
    project.calc(policy("protectedPaths: ['*.md']") | {"CODEOWNERS": "* @a\n"})
    skipped = TESTS.replace("def test_add", f"@pytest.mark.skip('{MARKUP}')\ndef test_add")
    project.write({"calc.py": BROKEN, "tests/test_calc.py": skipped, name: f"</span>{MARKUP}\n{token}\n"})
    result = check.check(
        check.CheckRequest(path=project.root, scan=False), print, print, beside=(beside := Beside(True))
    )
    text = html.assessment(result, beside.exhibits)
    page = opened(text)
    assert (page.inner_text("h1"), token in text) == ("✕ Blocked: do not merge this as it is", False)
    assert not page.locator("#findings .note").first.is_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "from the policy, at .agentic-sdlc.yml:2" in page.inner_text("#findings")
    before = page.locator("#findings .note:visible").count()
    page.check("#serious")
    assert 0 < page.locator("#findings .note:visible").count() < before
    page.emulate_media(media="print")
    assert MARKUP in page.inner_text("#diff")
    assert "Broken by this change" in page.inner_text("#diff")
    assert "✕ failed 1" in page.inner_text("#grid")

    assert MARKUP in opened(html.page(Page(f"READY {MARKUP}", [MARKUP], {"Log": [f"a\n{MARKUP}"]}))).inner_text(
        "details"
    )
    assert "Too few samples" in opened(html.dashboard(report.report(project.root, False))).inner_text("main")
