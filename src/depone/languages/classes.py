"""Outlines a test file in a language whose tests are the methods of classes."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.outline import SKIP, Definition, Outline, Statement

_DEEPEST_NESTING = 50


@dataclass(frozen=True)
class ClassSyntax:
    """The types of a grammar's nodes, and how its test libraries mark a method.

    A method's or a class's head is its text before the body, with its annotations.
    """

    classes: Collection[str]
    methods: Collection[str]
    bodies: Collection[str]
    imports: Collection[str]
    # Is given a method's name and head.
    is_test: Callable[[str, str], bool]
    # Is given a method's name and head, and says whether the runner calls it around each test.
    is_hook: Callable[[str, str], bool]
    # Found in a head or in a test's body.
    skip: re.Pattern[str]
    # Found in a comment that the runner reads as an annotation.
    active_comment: re.Pattern[str] | None = None


def outline(path: str, text: str, language: ClassSyntax) -> Outline:
    """Return the methods and other statements of a file. A test's name joins its classes and method with `::`."""
    root = syntax.parse_whole(path, text)
    if root is None:
        return Outline(whole=False)
    reader = _Reader(language, syntax.Source(text))
    reader.read(root, (), "")
    return reader.found


class _Reader:
    def __init__(self, language: ClassSyntax, source: syntax.Source) -> None:
        self._language = language
        self._source = source
        self.found = Outline()

    def read(self, block: Node, classes: tuple[str, ...], around: str) -> None:
        """Add the members of a file or class. `around` holds the heads of the classes that enclose them."""
        for node in syntax.parts_of(block):
            body = self._body_of(node)
            if node.type in self._language.classes and body and len(classes) < _DEEPEST_NESTING:
                self._read_class(node, body, classes, around)
            elif node.type in self._language.methods and body:
                self._read_method(node, body, classes, around)
            elif node.type in self._language.imports:
                self._read_import(syntax.text_of(node))
            else:
                self._read_other(syntax.text_of(node))

    def _read_class(self, node: Node, body: Node, classes: tuple[str, ...], around: str) -> None:
        head = self._head_of(node, body)
        self.found.rest.append(Statement(head, ("",)))
        name = _name_of(node)
        # A namespace is no part of a test's name.
        if name and "namespace" not in node.type:
            classes = (*classes, name)
        self.read(body, classes, f"{around}\n{head}".strip())

    def _read_method(self, node: Node, body: Node, classes: tuple[str, ...], around: str) -> None:
        name = _name_of(node)
        head = self._head_of(node, body)
        text = head + syntax.text_of(body)
        is_test = bool(classes) and self._language.is_test(name, head)
        skips = len(self._language.skip.findall(f"{around}\n{text}"))
        definition = Definition(
            name="::".join([*classes, name]),
            bare=name,
            line=syntax.line_of(node.child_by_field_name("name") or node),
            text=text,
            body=syntax.text_of(body),
            is_test=is_test,
            around=around,
            markers=(SKIP,) * skips,
            # The tests of an abstract class or a trait are reported under the classes that inherit them.
            is_plainly_named=not re.search(r"\b(abstract|interface|trait|open)\b", around),
        )
        self.found.definitions.append(definition)
        if is_test:
            return
        binds = "" if self._language.is_hook(name, head) else name
        self.found.rest.append(Statement(text, (binds,), is_helper=True))

    def _read_import(self, text: str) -> None:
        last_word = re.findall(r"\w+", text)[-1]
        self.found.rest.append(Statement(text, (last_word,), is_import=True))

    def _read_other(self, text: str) -> None:
        """Add a field or any other statement. It may work without being mentioned, as a JUnit rule does."""
        self.found.rest.append(Statement(text, ("",)))

    def _body_of(self, node: Node) -> Node | None:
        for child in node.named_children:
            if child.type in self._language.bodies:
                return child
        return None

    def _head_of(self, node: Node, body: Node) -> str:
        start = node.start_byte
        comment = node.prev_named_sibling
        active = self._language.active_comment
        if active and comment and syntax.is_comment(comment) and active.search(syntax.text_of(comment)):
            start = comment.start_byte
        return self._source.between(start, body.start_byte)


def _name_of(node: Node) -> str:
    # Kotlin allows any words between backticks.
    return syntax.field_text(node, "name").strip("`")
