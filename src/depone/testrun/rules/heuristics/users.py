"""Names the tests that use a source file, for a finding's message."""

from collections.abc import Iterable, Iterator, Sequence

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.text import listing
from depone.testrun.rules.heuristics.code import ChangedCode, Suspect, module_name, test_around

_MOST_FILES_NAMED = 3
_MOST_SOURCES_SEARCHED = 10


def findings_with_users(rule: Rule, suspects: Sequence[Suspect], code: ChangedCode) -> Iterator[Finding]:
    """Yield a finding for each suspect line, which says its detail and names some tests that use its file."""
    paths = list(dict.fromkeys(suspect.sketch.path for suspect in suspects))
    users = {path: list(_tests_using(path, code)) for path in paths[:_MOST_SOURCES_SEARCHED]}
    by_line = {(suspect.sketch.path, suspect.part.line): suspect for suspect in suspects}
    for (path, line), suspect in by_line.items():
        tests = users.get(path, [])
        message = suspect.detail
        if tests:
            message += f" Tests that seem to use this file: {listing(tests, 5)}."
        yield rule.finding(message, path, line, tests=tests)


def _tests_using(path: str, code: ChangedCode) -> Iterable[str]:
    """Yield the tests in the first few test files that name a source file."""
    for document in code.mentioning([module_name(path)], tests=True)[:_MOST_FILES_NAMED]:
        sketch = code.sketch(document.path)
        if sketch is None:
            continue
        for part in sketch.all("function", "call"):
            if "test" in part.tags:
                yield test_around(sketch, part)
