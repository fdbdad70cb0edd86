"""Lists the steps of a JavaScript or TypeScript function, and puts a mark before each."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.functions import Probe, Site
from depone.languages.routines import NUMBER, Constant, Step, Style

FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "method_definition"),
    *("function_expression", "generator_function", "arrow_function"),
)
# Marked code may run where the probe is missing, as in a build.
PROBE = "globalThis.process?.__deponeCalls?"

_BLOCKS = ("statement_block", "switch_case", "switch_default")
# The body of one of these may be a single statement without braces.
_HOLDERS = ("if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement", "do_statement")
_TYPES = ("type_annotation", "type_parameters", "type_arguments")
_LAYOUT = (";", ",", "(", ")", "'", '"')
_NAMES = ("identifier", "property_identifier", "private_property_identifier")
_SHORTHANDS = ("shorthand_property_identifier", "shorthand_property_identifier_pattern")
_STORES = {"assignment_expression": "left", "augmented_assignment_expression": "left", "update_expression": "argument"}
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\r": "\r", "\\0": "\0"}


class Insertions:
    """Texts to put into a file. Each pair is added before the pairs that lie inside it."""

    def __init__(self) -> None:
        self._texts: list[tuple[int, int, str]] = []

    def at(self, offset: int, text: str) -> None:
        self._texts.append((offset, len(self._texts) + 1, text))

    def around(self, node: Node, before: str, after: str) -> None:
        self.at(node.start_byte, before)
        # Where several end at one place, the innermost closes first, and before anything opens.
        self._texts.append((node.end_byte, -len(self._texts), after))

    def into(self, data: bytes) -> bytes:
        pieces = []
        done = 0
        for offset, _, text in sorted(self._texts):
            pieces += [data[done:offset], text.encode()]
            done = offset
        return b"".join([*pieces, data[done:]])


class Marker:
    """Marks one function that lies in no other."""

    def __init__(self, function: Node, marks: Iterator[int], own_functions: set[str], insertions: Insertions) -> None:
        self._function = function
        self._marks = marks
        self._insertions = insertions
        self._own_functions = own_functions
        self._locals = _local_names(function)
        self._steps: list[Step] = []
        self._essences: dict[int, str] = {}

    def mark(self) -> tuple[Step, ...]:
        """Put in the marks, and return the steps. The first is the function's entry."""
        body = self._function.child_by_field_name("body")
        assert body
        # Parameters may take their arguments apart, and so are a step too.
        heading = self._function.child_by_field_name("parameters") or self._function.child_by_field_name("parameter")
        assert heading
        entry = self._step(heading, essence(heading), constants_in(heading))
        if body.type == "statement_block":
            opening = _last_that_must_lead(body)
            self._insertions.at(opening.end_byte, f";{entry};")
        else:
            self._insertions.around(body, f"({entry}, ", ")")
        for node in syntax.walk(body):
            if _is_step(node):
                self._mark_statement(node)
            elif _is_branch(node):
                self._mark_branch(node)
        return tuple(self._steps)

    def _step(
        self, node: Node, text: str, constants: tuple[Constant, ...] = (), raises: bool = False, acts: bool = False
    ) -> str:
        step = Step(next(self._marks), syntax.line_of(node), text, constants, raises, acts)
        self._steps.append(step)
        return f"{PROBE}.mark({step.mark})"

    def _mark_statement(self, node: Node) -> None:
        own = self._essences[node.id] = essence(node, _is_step)
        nesting = []
        opener = ""
        for holder in syntax.ancestors(node):
            if holder == self._function:
                break
            if holder.type != "statement_block":
                nesting.append(holder.type + syntax.field_text(holder, "value") * (holder.type == "switch_case"))
            # A new condition asks for a run of what it leads to.
            if not opener and not _follows_a_step(node):
                opener = self._essences.get(holder.id, "")
        parts = list(_own_parts(node))
        constants = tuple(constant for part in parts for constant in _constants_of(part))
        mark = self._step(
            node, f"{nesting} {opener} {own}", constants, node.type == "throw_statement", self._acts(parts)
        )
        assert node.parent
        if node.parent.type in _HOLDERS:
            self._insertions.around(node, f"{{{mark};", "}")
        elif _calls_super(node):
            self._insertions.at(node.end_byte, f";{mark};")
        else:
            self._insertions.at(node.start_byte, f";{mark};")

    def _mark_branch(self, node: Node) -> None:
        statement = next((holder for holder in syntax.ancestors(node) if holder.id in self._essences), None)
        if statement is None:
            # It is the body of an arrow function, or lies in that.
            body = self._function.child_by_field_name("body")
            assert body
            parts = list(_own_parts(node))
            constants = tuple(constant for part in parts for constant in _constants_of(part))
            mark = self._step(node, f"branch {essence(body, _is_step)}", constants, acts=self._acts(parts))
        else:
            mark = self._step(
                node, f"branch {self._essences[statement.id]}", raises=statement.type == "throw_statement"
            )
        self._insertions.around(node, f"({mark}, ", ")")

    def _acts(self, parts: list[Node]) -> bool:
        """Return whether code stores where no comparison looks, or calls other code only for its effect."""
        for node in parts:
            target = node.child_by_field_name(_STORES[node.type]) if node.type in _STORES else None
            is_discarded = node.type == "expression_statement" and node.named_children[0].type in (
                "call_expression",
                "await_expression",
                "unary_expression",
            )
            if is_discarded:
                target = node.named_children[0]
            if target is None:
                continue
            text = re.sub(r"^(await|void|delete|Object\.assign\()\s*", "", syntax.text_of(target))
            root = re.match(r"\W*([\w$]*)", text)
            assert root
            is_seen = root[1] in (*self._locals, "this", "super", "console") or root[1] in self._own_functions
            # A field that begins with # cannot be read from outside its class.
            if not is_seen or re.match(r"[\w$.]*\.#[\w$]+(?![\w$(])", text):
                return True
        return False


def _is_statement(node: Node) -> bool:
    return node.type.endswith(("statement", "declaration")) and node.type != "empty_statement"


def _is_step(node: Node) -> bool:
    holder = node.parent
    if holder is None or not _is_statement(node) or _is_directive(node):
        return False
    if holder.type in _BLOCKS:
        return True
    bodies = (holder.child_by_field_name("body"), holder.child_by_field_name("consequence"))
    return holder.type == "else_clause" or (holder.type in _HOLDERS and node in bodies)


def _follows_a_step(node: Node) -> bool:
    before = node.prev_named_sibling
    while before is not None and syntax.is_comment(before):
        before = before.prev_named_sibling
    return before is not None and _is_step(before)


def _is_branch(node: Node) -> bool:
    """Return whether a node is an expression that the code around it may skip."""
    holder = node.parent
    if holder is None or syntax.is_comment(node):
        return False
    if holder.type == "ternary_expression":
        return node != holder.child_by_field_name("condition")
    if holder.type == "arrow_function":
        return node == holder.child_by_field_name("body") and node.type != "statement_block"
    is_lazy = holder.type == "binary_expression" and syntax.field_text(holder, "operator") in ("&&", "||", "??")
    return is_lazy and node == holder.child_by_field_name("right")


def _is_directive(node: Node) -> bool:
    return node.type == "expression_statement" and node.named_children[0].type == "string"


def _calls_super(node: Node) -> bool:
    return node.type == "expression_statement" and syntax.field_text(node.named_children[0], "function") == "super"


def _last_that_must_lead(body: Node) -> Node:
    """Return the node after which a statement may first stand in a body, and `this` exists."""
    leading = [part for part in syntax.parts_of(body) if _is_directive(part) or _calls_super(part)]
    return leading[-1] if leading else body.children[0]


def end_of(node: Node) -> Site:
    return Site(syntax.last_line_of(node), node.end_point[1])


def probe_of(function: Node, number: int, style: Style, is_typed: bool) -> Probe | None:
    """Return the probe that hands a call's arguments to the recorder, or None if they cannot be had."""
    body = function.child_by_field_name("body")
    heading = function.child_by_field_name("parameters") or function.child_by_field_name("parameter")
    assert body
    assert heading
    given = "arguments"
    # An arrow function has no `arguments`, and TypeScript refuses them to an async one for older targets.
    if function.type == "arrow_function" or (is_typed and any(part.type == "async" for part in function.children)):
        parameters = [heading] if heading.type == "identifier" else syntax.parts_of(heading)
        parts = [_argument(parameter) for parameter in parameters]
        if None in parts:
            return None
        given = f"[{', '.join(filter(None, parts))}]"
    site = Site(syntax.line_of(body), body.start_point[1], until=(syntax.last_line_of(body), body.end_point[1]))
    if body.type == "statement_block":
        site = end_of(_last_that_must_lead(body))
    receiver = "null" if style == "function" else "this"
    return Probe(number, site, f"note({NUMBER},'{style}',{receiver},{given},globalThis)")


def _argument(parameter: Node) -> str | None:
    """Return an expression for what a parameter was given, or None if it takes that apart beyond repair."""
    pattern = parameter.child_by_field_name("pattern") or parameter.child_by_field_name("left") or parameter
    if pattern.type in ("identifier", "rest_pattern", "shorthand_property_identifier_pattern"):
        return syntax.text_of(pattern)
    parts = [_argument(part) for part in syntax.parts_of(pattern)]
    if pattern.type not in ("object_pattern", "array_pattern") or None in parts:
        return None
    joined = ", ".join(filter(None, parts))
    return f"{{{joined}}}" if pattern.type == "object_pattern" else f"[{joined}]"


def _local_names(function: Node) -> set[str]:
    names: set[str] = set()
    for node in syntax.walk(function):
        field = {"variable_declarator": "name", "for_in_statement": "left", "arrow_function": "parameter"}.get(
            node.type
        )
        declared = node.child_by_field_name(field) if field else None
        if node.type == "formal_parameters":
            declared = node
        if declared is not None:
            names |= mentions(declared, _TYPES)
        if node.type == "function_declaration" and node != function:
            names.add(syntax.field_text(node, "name"))
    return names


def _own_parts(root: Node) -> Iterator[Node]:
    """Yield a node and those below it, without the statements inside it."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(child for child in reversed(node.named_children) if not _is_step(child))


def essence(root: Node, is_left_out: Callable[[Node], bool] = lambda _: False) -> str:
    """Return a text that is equal for two nodes only if they run alike, apart from the parts that are left out."""
    words = []
    pending: list[Node | str] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            words.append(node)
        elif node.type in _TYPES or syntax.is_comment(node) or (node != root and is_left_out(node)):
            continue
        elif not node.children or node.type == "template_string":
            # A comma counts where it can leave a hole in an array.
            is_hole = node.type == "," and node.prev_sibling is not None and node.prev_sibling.type in (",", "[")
            if node.type not in _LAYOUT or is_hole:
                words.append(repr(syntax.text_of(node)))
        elif node.type == "parenthesized_expression":
            pending.extend(reversed(node.children))
        else:
            pending.extend([")", *reversed(node.children), f"({node.type}"])
    return " ".join(words)


def mentions(root: Node, skip: Collection[str] = ()) -> frozenset[str]:
    nodes = syntax.walk(root, skip=skip)
    return frozenset(syntax.text_of(node) for node in nodes if node.type in (*_NAMES, *_SHORTHANDS))


def constants_in(root: Node, skip: Collection[str] = ()) -> tuple[Constant, ...]:
    return tuple(constant for node in syntax.walk(root, skip=skip) for constant in _constants_of(node))


def _constants_of(node: Node) -> list[Constant]:
    if node.type == "regex_pattern":
        # The words and signs in a pattern are what it looks for.
        return re.findall(r"[A-Za-z]{2,}|[^\w\\^$()\[\]{}|*+]", re.sub(r"\\[A-Za-z]", "", syntax.text_of(node)))
    value = literal(node)
    return [] if value is None else [value]


def literal(node: Node) -> Constant | None:
    """Return the value of a string, a number, or a product of numbers."""
    if node.type == "string":
        return re.sub(r"\\.", lambda found: _ESCAPES.get(found[0], found[0][1]), syntax.text_of(node)[1:-1])
    if node.type == "number":
        text = syntax.text_of(node)
        with suppress(ValueError):
            number = int(text, 0) if text[:2].lower() in ("0x", "0o", "0b") else float(text)
            if abs(number) <= 2**53:
                return int(number) if number == int(number) else number
    if node.type == "binary_expression" and syntax.field_text(node, "operator") == "*":
        factors = [literal(part) for part in syntax.parts_of(node)]
        if isinstance(factors[0], int | float) and isinstance(factors[1], int | float):
            return min(factors[0] * factors[1], 2**53)
    return None
