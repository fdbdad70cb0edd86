"""A mock that supplies a name which the real module lacks."""

from collections.abc import Iterator
from dataclasses import dataclass

from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.languages.idioms import Idioms, MockedName
from depone.languages.sketch import Sketch
from depone.testrun.rules.heuristics.code import ChangedCode, Suspect, added, test_around

RULE = Rule(
    "tests.invented_name",
    "medium",
    "heuristic",
    "A new mock supplies a name that the real module does not have.",
    "Call the real module once, or let the mock copy its names (`autospec=True`, `spyOn`).",
)


@dataclass(frozen=True, kw_only=True)
class _Mocked(Suspect):
    mocked: MockedName
    idioms: Idioms


def judge(code: ChangedCode) -> Iterator[Finding]:
    """Yield a finding for each name that a test file newly mocks, and that does not exist."""
    seen = set()
    for suspect in added(code.tests, _find):
        path = suspect.sketch.path
        mocked = suspect.mocked
        if (path, suspect.fingerprint) in seen:
            continue
        seen.add((path, suspect.fingerprint))
        if suspect.idioms.lacks(mocked, suspect.sketch, code):
            message = f"The mock of `{mocked.module}` supplies `{mocked.name}`, which the real one does not have."
            yield RULE.finding(message, path, mocked.part.line, tests=[test_around(suspect.sketch, mocked.part)])


def _find(sketch: Sketch, idioms: Idioms) -> Iterator[_Mocked]:
    for mocked in idioms.mocked_names(sketch):
        yield _Mocked(sketch, mocked.part, f"{mocked.module} {mocked.name}", mocked=mocked, idioms=idioms)
