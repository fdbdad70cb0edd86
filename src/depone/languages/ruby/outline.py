"""Outlines a Ruby test file, for RSpec, minitest and test-unit. Tests get the names that the probe reports."""

import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.outline import EXPECTED_FAILURE, FOCUS, SKIP, Definition, Marker, Outline, Statement

MARKERS = {
    SKIP: re.compile(
        r"^\s*(?:RSpec\.)?(?:x(?:it|specify|example|scenario|describe|context)|skip|omit\w*)\b(?!\s*[=.])"
        r"|,\s*(?::skip\b|skip:)",
        re.M,
    ),
    EXPECTED_FAILURE: re.compile(r"^\s*(?:pending|pend)\b(?!\s*[=.])|,\s*(?::pending\b|pending:)", re.M),
    FOCUS: re.compile(r"^\s*(?:RSpec\.)?(?:fit|fdescribe|fcontext|focus)\b(?!\s*[=.])|,\s*(?::focus\b|focus:)", re.M),
}

_GROUP = re.compile(r"[xf]?(describe|context|feature)")
_SHARED_GROUP = re.compile(r"shared_(examples(_for)?|context)")
_EXAMPLE = re.compile(r"[xf]?(it|specify|example|scenario)|pending|skip")
_IMPORTS = ("require", "require_relative")
_HOOKS = re.compile(r"(before_|after_)?(setup|teardown)|run|initialize")
_DEEPEST_NESTING = 50


@dataclass(frozen=True)
class _Scope:
    """What encloses a test. `is_plain` is false where the runner may report it elsewhere, or under other names."""

    classes: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    heads: tuple[str, ...] = ()
    is_plain: bool = True


def outline(path: str, text: str) -> Outline:
    """Return the tests and other statements of a file."""
    root = syntax.parse_whole(path, text)
    if root is None:
        return Outline(whole=False)
    reader = _Reader(text)
    reader.read(root, _Scope())
    return reader.found


def title_from_line(line: str) -> str:
    """Return the title of an example that has none. RSpec makes one from the last matcher, if the example runs."""
    title = re.sub(r"^\s*[xf]?(it|specify|example)\b", "", line)
    return " ".join(title.split())


class _Reader:
    def __init__(self, text: str) -> None:
        self._source = syntax.Source(text)
        self._lines = text.split("\n")
        self.found = Outline()

    def read(self, block: Node | None, scope: _Scope) -> None:
        for node in syntax.parts_of(block):
            if len(scope.heads) >= _DEEPEST_NESTING:
                self.found.whole = False
            elif node.type in ("class", "module"):
                self._read_class(node, scope)
            elif node.type == "method":
                self._read_method(node, scope)
            elif node.type == "call":
                self._read_call(node, scope)
            else:
                self.found.rest.append(Statement(syntax.text_of(node), ("",)))

    def _read_class(self, node: Node, scope: _Scope) -> None:
        inner = replace(scope, classes=(*scope.classes, syntax.field_text(node, "name")))
        self._read_inside(node, node.child_by_field_name("body"), inner)

    def _read_inside(self, node: Node, body: Node | None, scope: _Scope) -> None:
        end = body.start_byte if body else node.end_byte
        head = self._source.between(node.start_byte, end).strip()
        self.found.rest.append(Statement(head, ("",)))
        self.read(body, replace(scope, heads=(*scope.heads, head)))

    def _read_method(self, node: Node, scope: _Scope) -> None:
        name = syntax.field_text(node, "name")
        if name.startswith("test_"):
            self._add_method_test(node, name, node.child_by_field_name("body"), scope)
            return
        binds = "" if _HOOKS.fullmatch(name) else name.rstrip("?!=")
        self.found.rest.append(Statement(syntax.text_of(node), (binds,), is_helper=True))

    def _read_call(self, node: Node, scope: _Scope) -> None:
        method = syntax.field_text(node, "method")
        block = node.child_by_field_name("block")
        body = block.child_by_field_name("body") if block else None
        is_own = syntax.field_text(node, "receiver") in ("", "RSpec", "::RSpec")
        title = _title_of(node)
        if is_own and method in _IMPORTS:
            self.found.rest.append(Statement(syntax.text_of(node), (), is_import=True))
        elif is_own and block and _GROUP.fullmatch(method):
            self._read_inside(node, body, replace(scope, groups=(*scope.groups, title)))
        elif is_own and _EXAMPLE.fullmatch(method):
            title = title or title_from_line(self._lines[syntax.line_of(node) - 1])
            self._add_test(node, " > ".join([*scope.groups, title]), title, body, scope)
        elif is_own and block and method == "test":
            # This is the name of the method that Rails defines for it.
            name = "test_" + re.sub(r"\s+", "_", title)
            self._add_method_test(node, name, body, replace(scope, is_plain=False))
        elif is_own and method in ("let", "let!", "subject"):
            binds = title if method == "let" else ""
            self.found.rest.append(Statement(syntax.text_of(node), (binds,)))
        elif block and (not is_own or _SHARED_GROUP.fullmatch(method)):
            # A loop or a shared group may hold examples.
            self._read_inside(node, body, replace(scope, is_plain=False))
        else:
            self.found.rest.append(Statement(syntax.text_of(node), ("",)))

    def _add_method_test(self, node: Node, name: str, body: Node | None, scope: _Scope) -> None:
        # The tests of a module are reported under the classes that include it.
        is_in_class = bool(scope.heads) and scope.heads[-1].startswith("class")
        scope = replace(scope, is_plain=scope.is_plain and is_in_class)
        self._add_test(node, "::".join([*scope.classes, name]), name, body, scope)

    def _add_test(self, node: Node, name: str, bare: str, body: Node | None, scope: _Scope) -> None:
        text = syntax.text_of(node)
        around = "\n".join(scope.heads)
        markers: list[Marker] = []
        for marker, pattern in MARKERS.items():
            markers.extend(marker for _ in pattern.finditer(f"{around}\n{text}"))
        definition = Definition(
            name=name,
            bare=bare,
            line=syntax.line_of(node),
            text=text,
            body=syntax.text_of(body),
            is_test=True,
            around=around,
            markers=tuple(markers),
            is_plainly_named=scope.is_plain and not re.search(r"#\{|\\|::| > ", bare),
        )
        self.found.definitions.append(definition)


def _title_of(call: Node) -> str:
    """Return the description that the first arguments of a group or an example give."""
    arguments = syntax.parts_of(call.child_by_field_name("arguments"))
    if not arguments or arguments[0].type == "pair":
        return ""
    title = _text_of(arguments[0])
    if len(arguments) < 2 or arguments[1].type != "string":
        return title
    # RSpec joins a class and a description of one of its methods without a space.
    second = _text_of(arguments[1])
    is_method = arguments[0].type != "string" and second.startswith(("#", ".", "::"))
    return title + second if is_method else f"{title} {second}"


def _text_of(argument: Node) -> str:
    if argument.type == "string":
        inner = "".join(syntax.text_of(part) for part in argument.named_children)
        return re.sub(r"""\\(["'\\])""", r"\1", inner)
    if argument.type in ("simple_symbol", "constant", "scope_resolution"):
        return syntax.text_of(argument).lstrip(":")
    # Only the run knows its value.
    return f"#{{{syntax.text_of(argument)}}}"
