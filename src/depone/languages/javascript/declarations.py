"""Recognises the calls that declare a test or a group of tests, such as `it.concurrent.skip("adds", …)`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.outline import EXPECTED_FAILURE, FOCUS, SKIP, Marker

FUNCTIONS = ("arrow_function", "function_expression", "generator_function")

# Each of these can follow `test.`, or be a key among a test's options.
_MARKER_BY_WORD = {
    "skip": SKIP,
    "skipIf": SKIP,
    "runIf": SKIP,
    "todo": SKIP,
    "fixme": SKIP,
    "only": FOCUS,
    "fail": EXPECTED_FAILURE,
    "fails": EXPECTED_FAILURE,
    "failing": EXPECTED_FAILURE,
    "expectFailure": EXPECTED_FAILURE,
}
_PLAIN_WORDS = ("concurrent", "sequential", "serial", "parallel", "shuffle")
# These are called with a table, a condition or fixtures, and return the function that declares the test.
_FACTORIES = ("each", "for", "prop", "skipIf", "runIf", "extend")
_WRAPPERS = ("parenthesized_expression", "non_null_expression", "as_expression", "satisfies_expression")
_LONGEST_CHAIN = 20
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_ESCAPED_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


@dataclass(frozen=True)
class Declarer:
    """A function that declares tests, such as `describe.only`. `is_factory` if it must first be given a table."""

    is_group: bool
    markers: tuple[Marker, ...] = ()
    is_factory: bool = False


GLOBALS = {
    "it": Declarer(is_group=False),
    "test": Declarer(is_group=False),
    "specify": Declarer(is_group=False),
    "xit": Declarer(is_group=False, markers=(SKIP,)),
    "xtest": Declarer(is_group=False, markers=(SKIP,)),
    "xspecify": Declarer(is_group=False, markers=(SKIP,)),
    "fit": Declarer(is_group=False, markers=(FOCUS,)),
    "describe": Declarer(is_group=True),
    "context": Declarer(is_group=True),
    "suite": Declarer(is_group=True),
    "xdescribe": Declarer(is_group=True, markers=(SKIP,)),
    "xcontext": Declarer(is_group=True, markers=(SKIP,)),
    "fdescribe": Declarer(is_group=True, markers=(FOCUS,)),
    "t.test": Declarer(is_group=False),
}


@dataclass(frozen=True)
class Declaration:
    """One call that declares a test or a group. `markers` are those in its callee and its options."""

    call: Node
    is_group: bool
    title: Node
    callback: Node | None
    markers: tuple[Marker, ...]


def declaration_in(node: Node, known: Mapping[str, Declarer]) -> Declaration | None:
    """Return what a node declares, or None if it is not a call of one of the `known` functions."""
    if node.type != "call_expression":
        return None
    callee = node.child_by_field_name("function")
    declarer = declarer_of(callee, known)
    argument_list = node.child_by_field_name("arguments")
    if declarer is None or declarer.is_factory or argument_list is None or argument_list.type != "arguments":
        return None
    arguments = syntax.parts_of(argument_list)
    if not arguments:
        return None
    title = arguments[0]
    callback = next((argument for argument in arguments if argument.type in FUNCTIONS), None)
    markers = declarer.markers + _markers_in_options(arguments)
    if callback is None and len(arguments) == 1:
        if title.type not in ("string", "template_string") or declarer.is_group:
            return None  # It is some other function with the same name.
        if SKIP not in markers:
            markers += (SKIP,)  # A test without a body is pending.
    return Declaration(node, declarer.is_group, title, callback, markers)


def declarer_of(node: Node | None, known: Mapping[str, Declarer], depth: int = 0) -> Declarer | None:
    """Return the declaring function that an expression stands for, if it stands for one."""
    if node is None or depth > _LONGEST_CHAIN:
        return None
    if node.type == "identifier":
        return known.get(syntax.text_of(node))
    if node.type in _WRAPPERS:
        return declarer_of(syntax.parts_of(node)[0], known, depth + 1)
    if node.type == "ternary_expression":
        return _either(node, known, depth + 1)
    if node.type in ("member_expression", "subscript_expression"):
        return _member(node, known, depth + 1)
    if node.type == "call_expression":
        factory = declarer_of(node.child_by_field_name("function"), known, depth + 1)
        if factory and factory.is_factory:
            return replace(factory, is_factory=False)
    return None


def _either(node: Node, known: Mapping[str, Declarer], depth: int) -> Declarer | None:
    """Read `condition ? it : it.skip`, which carries the markers of both."""
    first = declarer_of(node.child_by_field_name("consequence"), known, depth)
    second = declarer_of(node.child_by_field_name("alternative"), known, depth)
    if first and second:
        return replace(first, markers=tuple(dict.fromkeys(first.markers + second.markers)))
    for declarer in (first, second):
        if declarer:
            # The other branch is something else, such as a function that does nothing.
            return replace(declarer, markers=(*declarer.markers, SKIP))
    return None


def _member(node: Node, known: Mapping[str, Declarer], depth: int) -> Declarer | None:
    owner = node.child_by_field_name("object")
    word = property_of(node)
    if owner is not None and owner.type == "identifier":
        dotted = f"{syntax.text_of(owner)}.{word}"
        if dotted in known:
            return known[dotted]
    declarer = declarer_of(owner, known, depth)
    if declarer is None:
        return None
    if word in ("describe", "suite"):
        return replace(declarer, is_group=True)
    if word in _MARKER_BY_WORD:
        return Declarer(declarer.is_group, (*declarer.markers, _MARKER_BY_WORD[word]), word in _FACTORIES)
    if word in _PLAIN_WORDS or word in _FACTORIES:
        return replace(declarer, is_factory=word in _FACTORIES)
    return None


def property_of(node: Node) -> str:
    """Return the `b` of `a.b` or `a["b"]`."""
    index = node.child_by_field_name("index")
    if index is not None:
        return value_of(index)
    return syntax.field_text(node, "property")


def _markers_in_options(arguments: list[Node]) -> tuple[Marker, ...]:
    markers = []
    for argument in arguments:
        if argument.type != "object":
            continue
        for option in syntax.parts_of(argument):
            key = option.child_by_field_name("key")
            word = value_of(option if key is None else key)
            if word in _MARKER_BY_WORD and syntax.field_text(option, "value") != "false":
                markers.append(_MARKER_BY_WORD[word])
    return tuple(markers)


def title_of(declaration: Declaration) -> str:
    """Return a declaration's title. One that is computed at run time is given as it is written."""
    title = declaration.title
    if title.type in FUNCTIONS:  # `node --test` names such a test after its function.
        name = syntax.field_text(title, "name")
        return name if name else "<anonymous>"
    pieces = []
    while title.type == "binary_expression" and syntax.field_text(title, "operator") == "+":
        title, right = syntax.parts_of(title)
        pieces.append(right)
    pieces.append(title)
    if all(piece.type in ("string", "template_string") for piece in pieces):
        return "".join(value_of(piece) for piece in reversed(pieces))
    return syntax.text_of(declaration.title)


def value_of(node: Node) -> str:
    """Return what a string literal holds, or the text of any other node."""
    text = syntax.text_of(node)
    if node.type not in ("string", "template_string"):
        return text
    unescaped = _ESCAPE.sub(_unescape, text[1:-1])
    # An emoji may be written as two escaped halves, which only UTF-16 puts together.
    return unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(escape: re.Match[str]) -> str:
    *numbers, letter = escape.groups("")
    if letter:
        return _ESCAPED_LETTERS.get(letter, letter)
    return chr(int("".join(numbers), 16))
