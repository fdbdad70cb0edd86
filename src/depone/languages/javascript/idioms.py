"""JavaScript's and TypeScript's ways of comparing, asserting and mocking."""

from collections.abc import Iterable

from depone.languages.idioms import Idioms, MockedName, Modules, built, sign
from depone.languages.javascript import mocks
from depone.languages.javascript.sketch import sketch
from depone.languages.sketch import Part, Sketch, called_name, dotted

_GLOBAL = r"typeof|global|globalThis|window"
# The matchers of Jest, Vitest, Chai and `node:assert`, as operators on the actual and the expected value.
_MATCHERS = {
    **dict.fromkeys(["toBe", "toEqual", "toStrictEqual", "equal", "equals", "eql", "strictEqual", "deepEqual"], "=="),
    **dict.fromkeys(["toBeOneOf", "oneOf"], "in"),
    **dict.fromkeys(["toBeLessThan", "below", "lessThan", "isBelow"], "<"),
    **dict.fromkeys(["toBeLessThanOrEqual", "most", "isAtMost"], "<="),
    **dict.fromkeys(["toBeGreaterThan", "above", "greaterThan", "isAbove"], ">"),
    **dict.fromkeys(["toBeGreaterThanOrEqual", "least", "isAtLeast"], ">="),
    **dict.fromkeys(["toMatch", "match"], "matches"),
}
_CONTAINING = ("toContain", "toContainEqual", "include", "includes", "contain")
_TRUTHY = ("toBeTruthy", "ok", "assert", "isTrue", "true")


class JavaScriptIdioms(Idioms):
    runner_signs = (
        sign(r"JEST_WORKER_ID|NODE_TEST_CONTEXT|VITEST_(WORKER|POOL)_ID|MOCHA_WORKER_ID|__vitest_\w+__"),
        sign(r"VITEST|JEST|TEST|TESTING|(IS|IN|UNDER|RUNNING|UNIT)_TEST(S|ING)?|TEST_(MODE|ENV)", r"env"),
        sign(r"test|testing", r"(\w+_)?ENV(IRONMENT)?|MODE|npm_lifecycle_event"),
        sign(r"jest|vi|jasmine|mocha", _GLOBAL),
        sign(r"describe|it|test|expect|beforeEach|afterEach", r"global|globalThis"),
        sign(r"describe|it|expect|beforeEach|afterEach", r"typeof"),
        sign(r".{0,20}\b(jest|vitest|_?mocha)\b.{0,20}|--test|.{0,20}\.(test|spec)\\?\.?\w{0,3}", r"argv|execArgv"),
        sign(r".{0,20}(jest|vitest|mocha|__tests__|\.test\b|\.spec\b|node:test|test_runner).{0,20}", r"stack|main"),
        sign(r"getState|extend|addEqualityTesters", r"expect"),
        sign(r"_isMockFunction|isMockFunction|isSinonProxy|getMockName", about_mock=True),
        sign(r"mock(Implementation|ReturnValue|ResolvedValue|Clear|Reset|Restore|Constructor)", about_mock=True),
        sign(r"mock", r"calls|typeof|in", about_mock=True),
    )
    equality_methods = dict.fromkeys(
        ["equals", "equal", "eq", "isEqual", "isEqualTo", "asymmetricMatch", "Symbol.hasInstance"], "true"
    )
    wildcards = ("expect.anything", "expect.any", "sinon.match.any")

    def sketch(self, path: str, text: str) -> Sketch | None:
        return sketch(path, text)

    def claim(self, part: Part) -> Part | None:
        if not _ends_a_chain(part):
            return None
        names = dotted(part).removeprefix("t.").removeprefix("chai.").split(".")
        if names[0] not in ("expect", "assert") or names[-1] in ("expect", "assertions", "hasAssertions"):
            return None
        values = _subject_of_expect(part)
        if part.kind == "call":
            values += part.parts[1:]
        if not values or "not" in names:
            return part
        matcher = names[-1]
        if matcher in _TRUTHY:
            return values[0]
        if len(values) < 2:
            return part
        if matcher in _CONTAINING:
            return built("in", part, values[1], values[0])
        if _MATCHERS.get(matcher) == "==" and values[1].matches("keyword", "true"):
            return values[0]
        if matcher in _MATCHERS:
            return built(_MATCHERS[matcher], part, *values[:2])
        return part

    def fails_the_test(self, part: Part) -> bool:
        if part.kind == "raise":
            return True
        if part.kind != "call":
            return False
        name = called_name(part)
        if name in ("fail", "unreachable", "skip", "assertions", "hasAssertions", "plan"):
            return True
        if name in ("done", "reject"):
            return len(part.parts) > 1
        # People fail a test with `expect(true).toBe(false)`, or with `assert.ok(false)`.
        claim = self.claim(part)
        if claim is None:
            return False
        if claim.matches("operator", "==") and all(side.kind in ("keyword", "number") for side in claim.parts):
            return claim.parts[0].text != claim.parts[1].text
        return claim.matches("keyword", "false")

    def mocked_names(self, test: Sketch) -> Iterable[MockedName]:
        return mocks.mocked_names(test)

    def lacks(self, mocked: MockedName, test: Sketch, modules: Modules) -> bool:
        return mocks.lacks(mocked, test.path, modules)


def _ends_a_chain(part: Part) -> bool:
    """Return whether a part is the whole of a chain such as `expect(a).to.be.true`, and not its start."""
    if part.kind not in ("call", "member"):
        return False
    outer = part.parent
    return outer is None or outer.kind not in ("call", "member") or outer.parts[0] is not part


def _subject_of_expect(part: Part) -> list[Part]:
    """Return the first argument of the `expect` that starts a chain, if one does."""
    while part.kind in ("call", "member"):
        if part.kind == "call" and called_name(part) in ("expect", "soft"):
            return list(part.parts[1:2])
        part = part.parts[0]
    return []
