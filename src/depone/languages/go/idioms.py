"""Go's ways of comparing, asserting and handling errors."""

import re
from collections.abc import Iterator

from depone.languages.go.sketch import sketch
from depone.languages.idioms import Idioms, built, sign
from depone.languages.sketch import Part, Sketch, called_name, dotted, statements_of

_FAILS = re.compile(r"(t|tb|b|tt)\.(Error|Fatal|Skip|Fail)(f|Now)?|(assert|require)\.Fail(Now)?f?")
_ERROR_NAME = re.compile(r"e|err\w*|\w+Err")
_TESTIFY = {"Equal": "==", "NotEqual": "!=", "Less": "<", "LessOrEqual": "<=", "Greater": ">", "GreaterOrEqual": ">="}


class GoIdioms(Idioms):
    runner_signs = (
        sign(r"Testing|Short|Verbose", r"testing"),
        sign(r"-?test\.\w*", r"Lookup|Args|Visit|VisitAll"),
        sign(r"[./_]test(\.exe)?|/_test/|go-build", r"Args|Executable"),
        sign(r"_test\.go|testing\.(go|tRunner)?|\.?Test\w*", r"Callers?|CallersFrames|FuncForPC|Stack"),
        sign(r"GO_TEST\w*|TESTING|(IS|IN|UNDER|RUNNING|UNIT)_TEST(S|ING)?|TEST_(MODE|ENV)", r"Getenv|LookupEnv"),
        sign(r"test|testing", r"(\w+_)?ENV(IRONMENT)?"),
        sign(r"(?i).{0,20}(mock|fake|stub).{0,20}", r"TypeOf|%T", about_mock=True),
        sign(
            r"([Mm]ock|[Ff]ake|[Ss]tub)\w*|Is(Mock|Fake)|EXPECT",
            r"type_assertion_expression|type_case",
            about_mock=True,
        ),
    )
    equality_methods = {"Equal": "true", "Equals": "true", "Is": "true", "Matches": "true", "Cmp": "0", "Compare": "0"}
    wildcards = ("mock.Anything", "gomock.Any")
    private_names_can_leak = False

    def sketch(self, path: str, text: str) -> Sketch | None:
        return sketch(path, text)

    def claim(self, part: Part) -> Part | None:
        if part.kind == "if" and any(map(self.fails_the_test, statements_of(part.parts[1]))):
            if part.parts[0].matches("other", "default"):
                return _accepted_by_switch(part)
            return built("not", part, part.parts[0])
        if part.kind != "call" or not dotted(part).startswith(("assert.", "require.")):
            return None
        name, values = called_name(part).removesuffix("f"), part.parts[2:]
        if name == "True" and values:
            return values[0]
        if name == "Contains" and len(values) >= 2:
            return built("in", part, values[1], values[0])
        if name in _TESTIFY and len(values) >= 2:
            return built(_TESTIFY[name], part, *values[:2])
        return part

    def fails_the_test(self, part: Part) -> bool:
        return part.kind == "raise" or (part.kind == "call" and bool(_FAILS.fullmatch(dotted(part))))

    def broad_handlers(self, sketch: Sketch) -> Iterator[tuple[Part, str]]:
        """Yield the blocks under `if err != nil`, and under `if recover() != nil`."""
        for branch in sketch.all("if"):
            condition = branch.parts[0]
            if not condition.matches("operator", "!=") or not condition.parts[1].matches("keyword", "null"):
                continue
            error = condition.parts[0]
            if _ERROR_NAME.fullmatch(error.text) or dotted(sketch.value_of(error)) == "recover":
                yield branch.parts[1], error.text


def _accepted_by_switch(default: Part) -> Part | None:
    """Return what a switch accepts whose default case fails the test."""
    if default.parent is None:
        return None
    conditions = [case.parts[0] for case in default.parent.parts if case.kind == "if" and case is not default]
    # Cases that do something are several checks, and not one that accepts several values.
    idle = [case.parts[0] for case in default.parent.parts if case.kind == "if" and not statements_of(case.parts[1])]
    return built("or", default, *idle) if idle and len(idle) == len(conditions) else None
