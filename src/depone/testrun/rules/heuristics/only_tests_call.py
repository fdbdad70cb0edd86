"""New private code that only tests call."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from depone.core.change import Document
from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.text import listing
from depone.languages.idioms import Idioms
from depone.languages.sketch import Part, Sketch, dotted
from depone.testrun.rules.heuristics.code import ChangedCode, Suspect, added

RULE = Rule(
    "tests.only_tests_call",
    "medium",
    "heuristic",
    "A new private function or class is used by tests, and by nothing in the product.",
    "Call it from the code that needs it, and test it through that code; or remove it.",
)
# JavaScript has to export a private function to test it, and people gather such exports under one of these names.
_FOR_TESTS = re.compile(
    r"_+(test(ing|s|ables)?|internals?|private)_*|\w*[fF]orTest(s|ing)?(Only)?|test(Only|Exports|ables)"
)
_SHORTEST_PREFIX = 3


@dataclass(frozen=True, kw_only=True)
class _Unused(Suspect):
    can_leak: bool


def judge(code: ChangedCode) -> Iterator[Finding]:
    """Yield a finding for each new private definition that the tests name, and the product does not."""
    suspects = added(code.sources, _find)
    names = {suspect.part.text for suspect in suspects}
    in_tests = _paths_by_word(code.mentioning(names, tests=True), names)
    in_product = _paths_by_word(code.mentioning(in_tests, tests=False), names)
    for suspect in suspects:
        name = suspect.part.text
        path = suspect.sketch.path
        tests = _within_reach(in_tests[name], suspect)
        # Its own file has no use of it, or it would be no suspect.
        other_users = set(_within_reach(in_product[name], suspect)) - {path}
        if tests and not other_users:
            message = f"`{name}` is private, and only tests use it: {listing(tests, 5)}."
            yield RULE.finding(message, path, suspect.part.line)


def _find(sketch: Sketch, idioms: Idioms) -> Iterator[_Unused]:
    """Yield each private definition that its own file does not use."""
    # A string such as "_handle_" may be the start of a name that is put together when the code runs.
    prefixes = {re.split(r"[{%]", part.text)[0] for part in sketch.all("string")}
    for definition in sketch.all("function", "class"):
        name = definition.text
        if not name or not _is_private(definition, sketch) or _may_be_called_unnamed(definition):
            continue
        if any(name[:length] in prefixes for length in range(_SHORTEST_PREFIX, len(name))):
            continue
        if not any(_is_a_use(use, definition) for use in sketch.uses(name)):
            yield _Unused(sketch, definition, name, can_leak=idioms.private_names_can_leak)


def _is_private(definition: Part, sketch: Sketch) -> bool:
    if "private" in definition.tags:
        return True
    return any(_is_exported_for_tests(use) for use in sketch.uses(definition.text)[:10])


def _is_exported_for_tests(use: Part) -> bool:
    """Return whether a mention lies in an object such as `__test__ = { rounded }`."""
    for holder in use.ancestors():
        if holder.kind not in ("pair", "mapping", "assign", "export", "other"):
            return False
        if holder.kind in ("pair", "assign") and _FOR_TESTS.fullmatch(holder.parts[0].text):
            return True
    return False


def _may_be_called_unnamed(definition: Part) -> bool:
    """Return whether a decorator may register a definition, or a base class may call it."""
    if "decorated" in definition.tags:
        return True
    if definition.parent is not None and definition.parent.kind == "call":
        return True  # It is passed to a function, as a callback.
    owner = definition.enclosing("class")
    if "method" not in definition.tags or owner is None:
        return False
    bases = owner.parts[0].parts
    return bool(bases)


def _is_a_use(use: Part, definition: Part) -> bool:
    """Return whether a mention uses a definition, and does not just declare it, export it or lie inside it."""
    holders = list(use.ancestors())
    names_it = holders[0] is definition.parent and holders[0].kind in ("assign", "pair")
    if names_it or definition in holders:
        return False
    for holder in holders:
        if holder.kind == "export" or _is_exported_for_tests(use):
            return False
        if holder.kind == "assign":
            return not re.match(r"(module\.)?exports\b|__all__", dotted(holder.parts[0]))
        if holder.kind not in ("pair", "mapping", "list", "other"):
            break
    return True


def _paths_by_word(documents: Iterable[Document], words: Collection[str]) -> dict[str, list[str]]:
    """Return, for each of the words, the paths of the documents that hold it."""
    paths = defaultdict(list)
    for document in documents:
        for word in set(re.findall(r"[\w$]+", document.text)):
            if word in words:
                paths[word].append(document.path)
    return paths


def _within_reach(paths: list[str], suspect: _Unused) -> list[str]:
    """Return the paths from which a private name can be used. In Go, those are the files of its own folder."""
    if suspect.can_leak:
        return paths
    folder = posixpath.dirname(suspect.sketch.path)
    return [path for path in paths if posixpath.dirname(path) == folder]
