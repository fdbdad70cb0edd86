"""Outlines a Go test file."""

import re

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.outline import SKIP, Definition, Marker, Outline, Statement

# For single lines of a patch, which cannot be parsed.
MARKERS = {SKIP: re.compile(r"\.Skip(f|Now)?\(|^//(go:build| \+build)")}

_TEST_NAME = re.compile(r"(Test|Example|Fuzz)(?![a-z])")
_BUILD_CONSTRAINT = re.compile(r"//(go:build|\s*\+build)\s")
_OUTPUT_COMMENT = re.compile(r"(//|/\*)\s*(unordered )?output:", re.I)
_FUNCTIONS = ("function_declaration", "method_declaration")
_STRINGS = ("interpreted_string_literal", "raw_string_literal")
_SPECS = ("var_spec", "const_spec", "type_spec", "type_alias")
# Go calls the first two by itself. A package that defines one of the others changes what its own code means.
_IMPLICIT = re.compile(
    r"init|TestMain|true|false|nil|iota|any|error|string|bool|byte|rune|u?int\d*|float\d+"
    r"|append|cap|clear|close|copy|delete|len|make|max|min|new|panic|print(ln)?|recover"
)


def outline(path: str, text: str) -> Outline:
    """Return the functions and other declarations of a test file."""
    root = syntax.parse_whole(path, text)
    if root is None:
        return Outline(whole=False)
    constraints = _build_constraints(root)
    file = _File(root, constraints)
    found = Outline(rest=[Statement(constraint, ("",)) for constraint in constraints])
    for node in syntax.parts_of(root):
        if node.type in _FUNCTIONS:
            definition = file.definition(node)
            found.definitions.append(definition)
            # A suite's methods run through another test, so an edit to one can be felt outside its own name.
            if not definition.is_test or node.type == "method_declaration":
                found.rest.append(Statement(definition.text, file.function_binds(node)))
        elif node.type == "import_declaration":
            found.rest += [_import(spec) for spec in syntax.walk(node) if spec.type == "import_spec"]
        elif node.type == "package_clause":
            found.rest.append(Statement(syntax.text_of(node), (), is_import=True))
        else:
            found.rest.append(Statement(syntax.text_of(node), _declaration_binds(node)))
    return found


class _File:
    """What one function of a file needs to know about the others."""

    def __init__(self, root: Node, constraints: list[str]) -> None:
        self._constraints = constraints
        self._types: set[str] = set()
        self._skipping_helpers: set[str] = set()
        for node in syntax.parts_of(root):
            if node.type == "type_declaration":
                self._types.update(_declared_by(node))
            elif node.type in _FUNCTIONS and _skips(node, set()):
                self._skipping_helpers.add(syntax.field_text(node, "name"))

    def definition(self, function: Node) -> Definition:
        name = syntax.field_text(function, "name")
        is_test = bool(_TEST_NAME.match(name)) and name != "TestMain"
        is_example = name.startswith("Example")
        markers = [SKIP for _ in self._constraints] + _skips(function, self._skipping_helpers)
        output = _expected_output(function) if is_example else []
        if is_example and not output:
            markers.append(SKIP)  # Go compiles such an example, and does not run it.
        return Definition(
            name=name,
            bare=name,
            line=syntax.line_of(function),
            text=syntax.text_of(function),
            body=syntax.field_text(function, "body"),
            is_test=is_test,
            around="\n".join(self._constraints),
            markers=tuple(markers),
            cases=_subtests(function),
            expected_output="\n".join(output),
            is_lasting=_sets_package_state(function),
            is_plainly_named=function.type == "function_declaration" and not is_example,
        )

    def function_binds(self, function: Node) -> tuple[str, ...]:
        name = syntax.field_text(function, "name")
        receiver = function.child_by_field_name("receiver")
        if receiver is None:
            return _binds([name])
        types = [syntax.text_of(node) for node in syntax.walk(receiver) if node.type == "type_identifier"]
        if _TEST_NAME.match(name) or self._types.isdisjoint(types):
            # Reflection finds a suite's tests, and an interface finds a new method of the package's own type.
            return ("",)
        return (name,)


def _build_constraints(root: Node) -> list[str]:
    """Return the lines before the package clause that say when the file is compiled."""
    constraints = []
    for node in root.named_children:
        if not syntax.is_comment(node):
            break
        if _BUILD_CONSTRAINT.match(syntax.text_of(node)):
            constraints.append(syntax.text_of(node).strip())
    return constraints


def _import(spec: Node) -> Statement:
    name = syntax.field_text(spec, "name")
    if name in ("_", "."):
        return Statement(syntax.text_of(spec), ("",))
    if not name:
        name = syntax.field_text(spec, "path").strip('"`').rpartition("/")[2]
    return Statement(syntax.text_of(spec), (name,), is_import=True)


def _declaration_binds(declaration: Node) -> tuple[str, ...]:
    names = _declared_by(declaration)
    # A variable's initial value is computed before any test runs.
    calls = any(node.type == "call_expression" for node in syntax.walk(declaration, skip=("func_literal",)))
    if calls or not names:
        return ("",)
    return _binds(names)


def _declared_by(declaration: Node) -> list[str]:
    names: list[str] = []
    for spec in syntax.walk(declaration, skip=_SPECS):
        if spec.type in _SPECS:
            names.extend(syntax.text_of(name) for name in spec.children_by_field_name("name") if name.is_named)
    return names


def _binds(names: list[str]) -> tuple[str, ...]:
    if any(_IMPLICIT.fullmatch(name) for name in names):
        return ("",)
    return tuple(names)


def _calls(code: Node) -> list[tuple[str, list[Node]]]:
    """Return the name and arguments of each call. The name of a method starts with its dot."""
    calls = []
    for node in syntax.walk(code):
        callee = node.child_by_field_name("function")
        if node.type != "call_expression" or callee is None:
            continue
        arguments = syntax.parts_of(node.child_by_field_name("arguments"))
        if callee.type == "selector_expression":
            calls.append((f".{syntax.field_text(callee, 'field')}", arguments))
        elif callee.type == "identifier":
            calls.append((syntax.text_of(callee), arguments))
    return calls


def _skips(function: Node, skipping_helpers: set[str]) -> list[Marker]:
    markers = []
    for name, _ in _calls(function):
        if name in (".Skip", ".Skipf", ".SkipNow") or name in skipping_helpers:
            markers.append(SKIP)
    return markers


def _expected_output(function: Node) -> list[str]:
    """Return an example's `// Output:` comment and the comments after it."""
    comments = [syntax.text_of(node) for node in syntax.walk(function) if syntax.is_comment(node)]
    for index, comment in enumerate(comments):
        if _OUTPUT_COMMENT.match(comment):
            return comments[index:]
    return []


def _subtests(function: Node) -> tuple[str, ...]:
    """Return the names that `t.Run` is given, either directly or from the rows of a table, as Go reports them."""
    titles: list[Node] = []
    fields: set[str] = set()
    takes_keys = False
    for name, arguments in _calls(function):
        if name != ".Run" or len(arguments) != 2:
            continue
        if arguments[0].type in _STRINGS:
            titles.append(arguments[0])
        elif arguments[0].type == "selector_expression":
            fields.add(syntax.field_text(arguments[0], "field"))
        elif arguments[0].type == "identifier":
            takes_keys = True
    if fields or takes_keys:
        titles += _row_titles(function, fields, takes_keys=takes_keys)
    return tuple(re.sub(r"\s", "_", syntax.text_of(title)[1:-1]) for title in titles)


def _row_titles(function: Node, fields: set[str], *, takes_keys: bool) -> list[Node]:
    """Return the string that names each row of a table: a map's key, a named field or a row's first value."""
    titles = []
    for table in syntax.walk(function, skip=("composite_literal",)):
        if table.type != "composite_literal":
            continue
        for row in syntax.parts_of(table.child_by_field_name("body")):
            if row.type == "keyed_element":
                candidates = [_element(row.child_by_field_name("key"))] if takes_keys else []
            else:
                candidates = _title_fields(_element(row), fields)
            titles += [title for title in candidates if title is not None and title.type in _STRINGS]
    return titles


def _title_fields(row: Node | None, fields: set[str]) -> list[Node | None]:
    if row is None or row.type != "literal_value" or not fields:
        return []
    values = syntax.parts_of(row)
    if values and values[0].type == "literal_element":
        return [_element(values[0])]
    named = [value for value in values if syntax.field_text(value, "key") in fields]
    return [_element(value.child_by_field_name("value")) for value in named]


def _element(literal_element: Node | None) -> Node | None:
    return next(iter(syntax.parts_of(literal_element)), None)


def _sets_package_state(function: Node) -> bool:
    """Return whether a function assigns to a variable that it did not declare."""
    declared = {"_", ""}
    assigned: set[str] = set()
    for node in syntax.walk(function):
        targets = syntax.parts_of(node.child_by_field_name("left"))
        if node.type in ("short_var_declaration", "range_clause", "receive_statement"):
            declared.update(map(syntax.text_of, targets))
        elif node.type in ("var_spec", "parameter_declaration", "variadic_parameter_declaration"):
            declared.update(map(syntax.text_of, node.children_by_field_name("name")))
        elif node.type == "assignment_statement":
            assigned.update(map(_root_name, targets))
        elif node.type in ("inc_statement", "dec_statement"):
            assigned.add(_root_name(node.named_children[0]))
    return not assigned <= declared


def _root_name(target: Node | None) -> str:
    """Return the `a` of `a.b[c].d`."""
    while target is not None and target.type != "identifier":
        target = target.child_by_field_name("operand")
    return syntax.text_of(target)
