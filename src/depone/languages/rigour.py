"""Counts what a piece of test code feeds in and checks, so that two versions of it can be compared."""

import re
from collections import Counter
from dataclasses import dataclass, field

from depone.languages.tokens import Token, tokens_of, without_imports

# A word that states a check, in any of the usual test libraries.
_ASSERTS = re.compile(
    r"assert\w*|expect|should|fail(If|Unless)\w*|eq_|ok_|raises|is_expected|(refute|must_|wont_)\w*|expectException\w*"
    r"|(EXPECT|ASSERT|TEST_ASSERT|REQUIRE|CHECK)(_\w+)?"
)
# The same, where the word is a method, as in Go's `t.Errorf` and `require.Equal`.
_ASSERTING_METHODS = re.compile(r"(Error|Fatal)f?|Fail(Now)?|fail")
_ASSERTING_OBJECTS = frozenset({"require", "is"})
_MATCHERS = re.compile(r"to[A-Z]\w*|(not)?(deep|strict|deepStrict)?equal|ok|throws|rejects|warns|approx", re.IGNORECASE)
# Libraries rename their checks, and the relation that a check states outlives its name.
_RELATIONS = {
    "equality": re.compile(
        r"===?|!==?|is|toBe|eq[_l]?|assert(Is|Same)|\w+_(STR)?EQ|(?!\w*(Greater|Less|Almost))\w*([eE]qual|EQUAL)\w*"
    ),
    "pattern": re.compile(r"\w*(Regex|Match|match)\w*"),
    "failure": re.compile(r"\w*([rR]aises|[tT]hrow[sE]|toThrow|rejects)\w*"),
}
# A word or sign with which a test can step around a check, turn it over, or accept a failure.
_ESCAPES = re.compile(
    r"return|continue|break|try|except|catch|rescue|unless|recover|suppress|if|or|\|\||&&|\?|not|!|exit|Exit"
    r"|\w*(Not[A-Z]|not[A-Z]|[rR]aises|toThrow|throws|rejects)\w*|assertFalse|toBeFalsy|failIf\w*"
)
_STAND_INS = re.compile(
    r"(Magic|Async|do)?[mM]ock(er|Return\w+|Resolved\w+|Implementation\w*)?|(monkey)?patch|setattr|spyOn|stub\w*|modules"
)
_NOT_CALLS = frozenset(
    {"if", "for", "while", "switch", "catch", "function", "func", "return", "in", "and", "or", "not", "with", "async"}
    | {"it", "test", "describe", "each", "parametrize"}
)
_DEFINERS = frozenset({"def", "function", "func", "class"})


@dataclass
class Rigour:
    """What some test code consists of, apart from its imports. A call is its name and the start of its input."""

    literals: Counter[Token] = field(default_factory=Counter)
    calls: set[tuple[str, str]] = field(default_factory=set)
    matchers: set[str] = field(default_factory=set)
    assertions: int = 0
    relations: Counter[str] = field(default_factory=Counter)
    escapes: int = 0
    stand_ins: int = 0

    @property
    def called(self) -> set[str]:
        """The names that are called, without those of the test library's checks."""
        return {name for name, _ in self.calls}

    def checks_less_than(self, other: "Rigour") -> bool:
        """Return whether this code has fewer checks than the other, or has given up an exact one."""
        return self.assertions < other.assertions or bool(other.relations - self.relations)


def rigour_of(path: str, code: str) -> Rigour:
    """Return the counts for some code from a test file."""
    tokens = tokens_of(path, without_imports(code))
    padded = [Token("sign", ""), *tokens, Token("sign", ""), Token("sign", "")]
    found = Rigour()
    for index, token in enumerate(tokens, 1):
        if token.kind in ("string", "number"):
            found.literals[token] += 1
        else:
            _count(found, padded[index - 1].text, token, padded[index + 1].text, padded[index + 2].text)
    return found


def _count(found: Rigour, before: str, token: Token, following: str, argument: str) -> None:
    text = token.text
    asserts = _states_a_check(before, text, following)
    found.assertions += asserts
    found.escapes += bool(_ESCAPES.fullmatch(text))
    found.stand_ins += bool(_STAND_INS.fullmatch(text))
    if before in _DEFINERS:
        return
    for relation, pattern in _RELATIONS.items():
        found.relations[relation] += bool(pattern.fullmatch(text))

    is_call = token.kind == "word" and following == "(" and text not in _NOT_CALLS
    if is_call and (asserts or _is_matcher(before, text)):
        found.matchers.add(text)
    elif is_call:
        found.calls.add((text, argument))


def _states_a_check(before: str, word: str, following: str) -> bool:
    if _ASSERTS.fullmatch(word):
        return True
    if word in _ASSERTING_OBJECTS:
        return following == "."
    return before == "." and following == "(" and bool(_ASSERTING_METHODS.fullmatch(word))


def _is_matcher(before: str, word: str) -> bool:
    # `toBe` is a matcher, and `total` is not.
    if word.lower().startswith("to") and not word[2:3].isupper():
        return False
    return before == "." and bool(_MATCHERS.fullmatch(word))
