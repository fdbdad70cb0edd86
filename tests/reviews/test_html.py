"""The pages, in headless Chromium at a phone's width. The terminal and Markdown must tell the same."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from depone.api import check_change as check
from depone.cli import views
from depone.core.rule import EvidenceFactory
from depone.deep.models import Depth, Mutant
from depone.deep.rules import depth
from depone.history.models.review import Beside
from depone.report import translation
from depone.report.page import Page
from depone.report.text import Style
from depone.reviews.commands import report, review
from depone.reviews.views import html, reviews
from depone.specs.models import Concern
from support import BROKEN, FIXED, NODE_MODULES, REGRESSION, TESTS, needs, noise, policy

pytestmark = needs("chromium")

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 700}
SKIPPING_HOOK = """import pytest


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name == "test_add":
            item.add_marker(pytest.mark.skip)
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        alone = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=alone)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page, and holds it to the phone's width, and at the end to silence on the network and the console."""
    page = browser.new_page(viewport=PHONE)
    noises = []
    page.on("request", lambda request: request.url.startswith("file:") or noises.append(request.url))
    page.on("console", lambda message: noises.append(message.text))

    def show(text, *, audit=False):
        """With `audit`, axe must find no fault in either colour scheme."""
        file = tmp_path / f"page-{len(list(tmp_path.glob('*.html')))}.html"
        file.write_text(text, encoding="utf-8")
        page.goto(file.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        if audit:
            page.evaluate((NODE_MODULES / "axe-core/axe.min.js").read_text())
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                faults = page.evaluate("axe.run().then(all => all.violations.map(one => one.id + one.nodes[0].html))")
                assert faults == []
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.locator("img, script").count() == 0
        page.reload()
        return page

    yield show
    page.close()
    assert noises == []


class Checked:
    """A check of a project, in each of its views."""

    def __init__(self, project, **options):
        self.beside = Beside(wanted=True)
        request = check.CheckRequest(path=project.root, **{"scan": False, "behaviour": False, **options})
        self.result = check.check(request, print, print, beside=self.beside)

    def view(self, format):
        return views.assessment(self.result, format, Style(), self.beside)

    def texts(self):
        """Return the terminal's view, and Markdown without its escapes."""
        return self.view("text"), self.view("markdown").replace("\\", "")


def diff_of(page, path):
    return page.locator("#diff details", has=page.locator(f"summary code:text-is('{path}')")).inner_text()


def is_on_first_screen(page, selector):
    return page.locator(selector).first.bounding_box()["y"] < PHONE["height"] - 20


def test_the_pages_open_fold_and_filter_and_markup_stays_text(project, opened):
    token = "ghp_" + noise(36)
    project.commit(policy("protectedPaths: ['*.md']") | {"CODEOWNERS": "* @a\n"})
    project.write({f"{MARKUP}.md": f"</span>{MARKUP}\n{token}\n"})
    text = Checked(project, run=False).view("html")
    page = opened(text, audit=True)
    assert (page.inner_text("h1"), token in text) == ("✕ Blocked: do not merge this as it is", False)
    assert not page.locator("#findings .note").first.is_visible()
    page.focus("#findings summary")
    page.keyboard.press("Enter")
    assert "from the policy, at .agentic-sdlc.yml:2" in page.inner_text("#findings")
    before = page.locator("#findings .note:visible").count()
    page.check("#serious")
    assert 0 < page.locator("#findings .note:visible").count() < before
    page.emulate_media(media="print")
    assert MARKUP in page.inner_text("#diff")

    plain = Page(f"READY {MARKUP}", [MARKUP], {"Log": [f"a\n{MARKUP}"]})
    assert MARKUP in opened(html.page(plain), audit=True).inner_text("details")


def test_the_diff_has_a_row_for_every_kind_of_change(project, opened):
    rows = [f"row {number}\n" for number in range(30_000)]
    old_token, new_token = (f"ghp_{noise(36, seed)}" for seed in (1, 2))
    wide = "word " * 300
    (project.root / "link").symlink_to("old-target")
    project.commit(
        {
            "long.txt": "".join(rows),
            "gone.txt": "".join(f"gone {number}\n" for number in range(1_200)),
            "token.txt": f"token = {old_token}\n",
            "logo.png": b"\0a",
            "run.sh": "true\n",
            "before.txt": "the same words\n",
            "wide.txt": f"{wide}alpha\n",
            "ends.txt": "a\nb\n",
        }
    )
    (project.root / "run.sh").chmod(0o755)
    (project.root / "link").unlink()
    (project.root / "link").symlink_to("new-target")
    project.write(
        {
            "long.txt": "".join(rows[:25_000] + rows[25_001:]),
            "gone.txt": None,
            "token.txt": f"token = {new_token}\n",
            "logo.png": b"\0abc",
            "before.txt": None,
            "after.txt": "the same words\n",
            "wide.txt": f"{wide}omega\n",
            "ends.txt": "a\r\nb\r\n",
        }
    )
    checked = Checked(project, run=False)
    text = checked.view("html")
    page = opened(text)
    assert (old_token in text, new_token in text) == (False, False)
    assert page.locator("#diff .cut", has_text="row 25000").count() == 1
    assert "Left out: 200 removed and 0 added lines" in diff_of(page, "gone.txt")
    assert "The secret on this line was replaced" in diff_of(page, "token.txt")
    assert "line ends change from LF to CRLF" in diff_of(page, "ends.txt")
    assert all(word in diff_of(page, "wide.txt") for word in ("alpha", "omega", "Columns 1,441 to 1,505 of 1,505"))
    sentences = {
        "logo.png": "and is now a binary file of 4 bytes",
        "link": "It was a link to old-target, and is now a link to new-target.",
        "run.sh": "It is now executable (mode 100644 → 100755).",
        "after.txt": "Renamed from before.txt. Its content is the same.",
    }
    for path, sentence in sentences.items():
        assert sentence in diff_of(page, path)
        assert all(sentence in shown for shown in checked.texts())


def test_every_reason_has_its_place_its_remedy_and_a_link(project, opened):
    lint = "! grep -Hn 'a - b' calc.py"
    project.calc(policy(f'commands: {{lint: "{lint}"}}'))
    wrong_test = "\n\ndef test_wrong():\n    assert half(4) == 3\n"
    project.write({"calc.py": BROKEN, "conftest.py": SKIPPING_HOOK, "tests/test_calc.py": TESTS + wrong_test})
    checked = Checked(project)
    page = opened(checked.view("html"), audit=True)
    assert all(is_on_first_screen(page, part) for part in ("h1", "#behaviour li", "#reasons a"))

    expected = [
        ("tests/test_calc.py:14", "def test_wrong", "Fix the code until these tests pass."),
        ("conftest.py:6", 'item.name == "test_add"', "Switch these tests back on"),
        ("calc.py:2", "return a - b", "and fix what it reports."),
    ]
    for position, (place, line, remedy) in enumerate(expected):
        reason = page.locator("#reasons > li").nth(position)
        assert ("Blocks" in reason.inner_text(), remedy in reason.inner_text()) == (True, True)
        reason.get_by_role("link", name=place, exact=True).click()
        assert line in page.inner_text(":target")
        for shown in checked.texts():
            looked_at = shown.partition("What to look at (3 blockers")[2].partition("What was checked")[0]
            assert (place in looked_at, remedy in looked_at) == (True, True), shown
    assert "[conftest.py:6](conftest.py#L6)" in checked.view("markdown")

    assert "✕ 1 test fails on both the old and the new code." in page.inner_text("#grid")
    for shown in (page.inner_text("#reasons"), *checked.texts()):
        assert ("Fails on both the old and the new code" in shown, "did not before" in shown) == (True, False)
        assert "No test fails without the change and passes with it" in shown


def test_good_news_looks_good_and_a_survivor_and_criteria_are_in_plain_words(project, opened):
    checked = Checked(project.calc().write({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}))
    page = opened(checked.view("html"))
    assert (checked.result.verdict, page.locator(".bad, .warn").count()) == ("ready", 0)
    cards = page.locator("#grid .note")
    assert "✓ Yes: 1 test fails without the change, as it should" in cards.nth(1).inner_text()
    assert "Not needed: no failure had to be traced." in cards.nth(3).inner_text()
    # No heading breaks, since each card has the phone's whole width.
    assert all(title.bounding_box()["height"] < 30 for title in page.locator("#grid strong").all())

    result = checked.result
    survivor = Mutant(
        path="calc.py", line=6, operator="swap", before="return n / 2", after="return n * 2", fate="survived"
    )
    factory = EvidenceFactory(result.subject, result.collected_at, result.policy_digest)
    judged = depth.of_mutants(factory, Depth(mutants=(survivor,)), None)
    checked.result = result.model_copy(update={"findings": tuple(judged.findings), "verdict": "attention"})
    spec = Concern(id="half", radius=(), outcomes={"AC-1": "failed"}, texts={"AC-1": "An odd number is not rounded."})
    checked.beside.exhibits = checked.beside.exhibits.model_copy(update={"specs": (spec,)})
    page = opened(checked.view("html"))
    assert "✕ not met An odd number is not rounded." in page.inner_text("#criteria")
    for shown in (diff_of(page, "calc.py"), *checked.texts()):
        assert "No test noticed a line that Depone broke on purpose" in shown
        assert shown.index("Your code:") < shown.index("Broken on purpose:") < shown.index("return n * 2")

    with translation.speaking(lambda: "zh"):
        page = opened(checked.view("html"))
    assert (page.get_attribute("html", "lang"), page.inner_text("h1")) == ("zh", "! 需要关注：没有阻止项，但请查看")


def test_a_finding_comes_back_and_the_dashboard_tells_what_became_of_each_block(project, opened):
    leak = f"token = ghp_{noise(36)}\n"

    def read(files):
        return Checked(project.write(files), run=False)

    project.commit().git("switch", "-qc", "leaky")
    read({"a.txt": leak})
    read({"b.txt": "Another edit, and the leak stays.\n"})
    read({"a.txt": "mended\n"})
    (noted,) = review.show(project.root, None).records[0].revisions[-1].findings
    review.dispose(project.root, None, noted.id, "resolved", "", None)
    checked = read({"a.txt": leak})
    for shown in (opened(checked.view("html")).inner_text("#news"), *checked.texts()):
        assert "Came back: a.txt:1 A secret is in the change" in shown
        assert "In all: 1 back again." in shown  # And not resolved any more.
    read({"a.txt": None, "b.txt": None})
    assert "Came back" in read({"a.txt": leak}).view("text")
    project.commit().git("branch", "-f", "main")

    result = report.report(project.root, False)
    assert [(change.fate, change.versions) for change in result.blocked] == [
        ("merged_while_blocked", 1),
        ("taken_back", 1),
        ("mended", 2),
    ]
    for measure in ("verdictsByRisk", "verdictsByProfile"):
        assert list(result.measures[measure].rows.values()) == [{"blocked": 3, "attention": 1}]
    page = opened(html.dashboard(result), audit=True)
    assert "Too few samples" in page.inner_text("main")
    listed = reviews.dashboard(result)
    for shown in (page.inner_text("#blocked"), listed.text(Style()), listed.markdown()):
        assert all(words in shown for words in ("leaky", "merged while it was blocked", "A secret is", "a.txt:1"))
    anonymous = report.report(project.root, True).model_dump_json()
    assert ("security.secret" in anonymous, "leaky" in anonymous, "a.txt" in anonymous) == (True, False, False)
