"""Outlines a Rust file, which may hold both code and tests."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.outline import EXPECTED_FAILURE, SKIP, Definition, Marker, Outline, Statement, squeeze

# For single lines of a patch, which cannot be parsed.
MARKERS = {SKIP: re.compile(r"#\[ignore"), EXPECTED_FAILURE: re.compile(r"#\[should_panic")}

# These patterns read attributes from which all white space has been taken.
TEST = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck|\w+_test)\b")
ONLY_FOR_TESTS = re.compile(r"#!?\[cfg\((all\()?test\b")
_MARKER_BY_ATTRIBUTE = {
    SKIP: re.compile(r"#\[(cfg_attr\(.*,)?ignore\b|#!?\[cfg\((?!test\))"),
    EXPECTED_FAILURE: re.compile(r"#\[(cfg_attr\(.*,)?should_panic\b"),
}
_DOCTEST = re.compile(r"^[ \t]*//[/!] ```.*\n(?:[ \t]*//[/!](?! ```).*\n)+", re.M)
_DEEPEST_NESTING = 50


@dataclass(frozen=True)
class _Item:
    """A function, `use` or other item. `inherited` holds the attributes of the modules around it."""

    node: Node
    text: str
    attributes: tuple[str, ...]
    inherited: tuple[str, ...]

    @property
    def is_test(self) -> bool:
        return self.node.type == "function_item" and any(map(TEST.match, self.attributes))

    @property
    def is_import(self) -> bool:
        """Whether it is a `use` that can give no old name a new meaning."""
        return self.node.type == "use_declaration" and " as " not in self.text

    @property
    def is_only_for_tests(self) -> bool:
        return any(map(ONLY_FOR_TESTS.match, self.inherited + self.attributes))


def outline(path: str, text: str, *, only_tests: bool = False) -> Outline:
    """Return the functions and other items of a file, or with `only_tests` those that only tests compile."""
    root = syntax.parse_whole(path, text)
    if root is None:
        return Outline(whole=False)
    found = Outline()
    for item in _items(root, syntax.Source(text), ()):
        if only_tests and not (item.is_test or item.is_only_for_tests):
            continue
        if item.node.type == "function_item":
            found.definitions.append(_definition(item))
        if item.is_import:
            found.rest.append(Statement(item.text, (), is_import=True))
        elif not item.is_test:
            found.rest.append(Statement(item.text, ("",)))
    return found


def may_hold_tests(text: str) -> bool:
    """Return whether a source file seems to have inline tests or doctests."""
    return any(sign in text for sign in ("test]", "::test(", "cfg(test)", "cfg(all(test", "```"))


def inline_tests(path: str, text: str) -> Counter[str]:
    """Return the tests in a source file, the items that only they use, and its doctests."""
    pieces = _DOCTEST.findall(text)
    root = syntax.parse_whole(path, text)
    if root is None:
        return Counter([*pieces, text.partition("#[cfg(test)]")[2]])
    for item in _items(root, syntax.Source(text), ()):
        holds_tests = item.is_test or (item.node.type != "mod_item" and "#[test]" in item.text)
        if holds_tests or (item.is_only_for_tests and not item.is_import):
            pieces.append(squeeze(item.text))
    return Counter(pieces)


def _items(block: Node, source: syntax.Source, inherited: tuple[str, ...], depth: int = 0) -> Iterator[_Item]:
    """Yield the items of a file or module, each with its attributes. A module's own text is only its head."""
    attributes: list[Node] = []
    for node in syntax.parts_of(block):
        if node.type == "attribute_item":
            attributes.append(node)
            continue
        if node.type == "inner_attribute_item":
            inherited += (compact(node),)
        own = tuple(map(compact, attributes))
        start = [*attributes, node][0].start_byte
        attributes = []
        body = node.child_by_field_name("body")
        if node.type == "mod_item" and body is not None and depth < _DEEPEST_NESTING:
            yield _Item(node, source.between(start, body.start_byte), own, inherited)
            yield from _items(body, source, inherited + own, depth + 1)
        else:
            yield _Item(node, source.between(start, node.end_byte), own, inherited)


def compact(attribute: Node) -> str:
    """Return an attribute without white space."""
    return "".join(syntax.text_of(attribute).split())


def _definition(item: _Item) -> Definition:
    name = syntax.field_text(item.node, "name")
    markers: list[Marker] = []
    for marker, pattern in _MARKER_BY_ATTRIBUTE.items():
        markers.extend(marker for attribute in item.inherited + item.attributes if pattern.match(attribute))
    return Definition(
        name=name,
        bare=name,
        line=syntax.line_of(item.node),
        text=item.text,
        body=syntax.field_text(item.node, "body"),
        is_test=item.is_test,
        around="\n".join(item.inherited),
        markers=tuple(markers),
    )
