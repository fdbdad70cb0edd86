"""Reads a JavaScript or TypeScript file for the comparison of behaviour, and puts the marks into it."""

import json
import re
from collections.abc import Iterator
from itertools import count

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.functions import Probe
from depone.languages.javascript import parameters
from depone.languages.javascript.marking import (
    FUNCTIONS,
    PROBE,
    Insertions,
    Marker,
    constants_in,
    end_of,
    essence,
    mentions,
    probe_of,
)
from depone.languages.routines import Listing, Outer, Routine, Style, numbered

_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_ONLY_TYPES = ("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature")
_MEMBERS_WITHOUT_VALUE = ("method_definition", "method_signature", "abstract_method_signature", "index_signature")
_INERT_CALLS = ("Set", "Map", "RegExp", "Symbol", "Object.freeze")
_DOTTED_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")


def read(path: str, text: str, first_mark: int) -> Listing | None:
    """Return a file's listing, or None if it does not parse."""
    root = syntax.parse_whole(path, text)
    if root is None:
        return None
    outer = [part for statement in syntax.parts_of(root) for part in _outer(statement)]
    public = {name for statement in outer for name in statement.mentions}
    nodes = [node for node in syntax.walk(root, skip=FUNCTIONS) if node.type in FUNCTIONS]
    places = [_place_of(node) for node in nodes]
    own_functions = {address for address, _ in places}
    names = numbered([address.replace(".prototype.", ".") or "a function" for address, _ in places])

    insertions = Insertions()
    marks = count(first_mark)
    routines = []
    for node, name, (address, style) in zip(nodes, names, places, strict=True):
        steps = Marker(node, marks, own_functions, insertions).mark()
        is_hidden = bool(re.search(r"\.[_#][^.]*$", address)) or _has_child(node, "accessibility_modifier", "private")
        is_local = "." not in address and address not in public and address not in ("", "default")
        modifiers = [child.type for child in node.children if child.type in ("async", "*", "static")]
        routine = Routine(
            name=name,
            address="" if "#" in address else address,
            line=syntax.line_of(node),
            style=style,
            is_private=is_hidden or is_local,
            parameters=parameters.listed(node, has_receiver=style not in ("function", "constructor")),
            signature=(" ".join([style, *modifiers]), *parameters.signature(node)),
            head=" ".join(_decorators(node)),
            steps=steps,
            mentions=mentions(node) - {address},
            probe=probe_of(node, steps[0].mark, style, is_typed=path.endswith(("ts", "tsx"))),
        )
        routines.append(routine)

    marked = insertions.into(text.encode()).decode()
    # The marks are not written for a type checker, and a first line that names an interpreter has to stay first.
    shebang = re.match(r"#!.*\n|", marked)
    assert shebang
    marked = f"{shebang[0]}// @ts-nocheck\n{marked[shebang.end() :]}\n;{PROBE}.{_offer(path, routines)};\n"
    # The recorder has to know the classes, to say what an object is an instance of.
    members = [routine for routine in routines if routine.style != "function"]
    probes = (Probe(-1, end_of(syntax.parts_of(root)[-1]), _offer(path, members)),) if members else ()
    return Listing(tuple(routines), tuple(outer), marked, probes)


def _offer(path: str, routines: list[Routine]) -> str:
    """Return the call that hands the probe a file's functions and classes, exported or not."""
    names = {}
    for routine in routines:
        if routine.address not in ("", "default"):
            name = routine.address if routine.style == "function" else routine.address.partition(".")[0]
            holder = name.rpartition(".")[0] or "undefined"
            names[name] = f"{json.dumps(name)}: () => [{name}, {holder}]"
    return f"offer({json.dumps(path)}, {{{', '.join(names.values())}}})"


def _place_of(function: Node) -> tuple[str, Style]:
    """Return the expression that names a function at the end of its file, or else an empty one, and its style."""
    holder = function.parent
    assert holder
    member = function if function.type == "method_definition" else holder
    if member.parent and member.parent.type == "class_body":
        return _place_of_member(member)
    address = _address_of(function)
    if ".prototype." in address:
        return address, "method"
    uses_this = any(node.type == "this" for node in syntax.walk(function))
    is_constructor = address[:1].isupper() and "." not in address and uses_this
    return address, "constructor" if is_constructor else "function"


def _place_of_member(member: Node) -> tuple[str, Style]:
    assert member.parent
    assert member.parent.parent
    owner = _address_of(member.parent.parent)
    name = syntax.field_text(member, "name") or syntax.field_text(member, "property")
    if not re.fullmatch(r"[\w$]+", owner) or owner == "default" or not re.fullmatch(r"#?[\w$]+", name):
        return "", "method"
    words = {child.type for child in member.children}
    if name == "constructor":
        return f"{owner}.constructor", "constructor"
    if "static" in words:
        return ("" if words & {"get", "set"} else f"{owner}.{name}"), "function"
    if "get" in words:
        return f"{owner}.{name}", "getter"
    return f"{owner}.{name}", "setter" if "set" in words else "method"


def _address_of(node: Node) -> str:
    """Return the name under which a file's top level holds a function, a class or an object."""
    holder = node.parent
    if holder is None:
        return ""
    if node.type.endswith("_declaration"):
        return syntax.field_text(node, "name") if holder.type in ("program", "export_statement") else ""
    if holder.type == "export_statement":
        return "default" if node.type in FUNCTIONS else ""
    address = ""
    if holder.type == "variable_declarator" and _is_at_the_top(holder):
        address = syntax.field_text(holder, "name")
    elif holder.type == "assignment_expression" and _is_at_the_top(holder):
        address = syntax.field_text(holder, "left")
    elif holder.type == "pair" and holder.parent:
        address = f"{_address_of(holder.parent)}.{syntax.field_text(holder, 'key')}"
    elif holder.type == "object" and not {"get", "set"} & {child.type for child in node.children}:
        address = f"{_address_of(holder)}.{syntax.field_text(node, 'name')}"
    return address if _DOTTED_NAME.fullmatch(address) and not address.startswith("this.") else ""


def _is_at_the_top(node: Node) -> bool:
    return not any(holder.type in ("statement_block", "class_body") for holder in syntax.ancestors(node))


def _has_child(node: Node, kind: str, text: str) -> bool:
    return any(child.type == kind and syntax.text_of(child) == text for child in node.children)


def _decorators(function: Node) -> Iterator[str]:
    # TypeScript's grammar puts a decorator before its method, and JavaScript's inside it.
    before = function.prev_named_sibling
    while before is not None and before.type == "decorator":
        yield syntax.text_of(before)
        before = before.prev_named_sibling
    yield from (syntax.text_of(child) for child in function.children if child.type == "decorator")


def _outer(statement: Node) -> Iterator[Outer]:
    """Yield what a top-level statement does apart from defining functions."""
    line = syntax.line_of(statement)
    declaration = statement.child_by_field_name("declaration") if statement.type == "export_statement" else None
    if (declaration or statement).type in _ONLY_TYPES or re.match(r"(im|ex)port type\b", syntax.text_of(statement)):
        return
    if declaration:
        declared = [node for node in (declaration, *declaration.named_children) if node.child_by_field_name("name")]
        names = [syntax.field_text(node, "name") for node in declared]
        is_default = any(child.type == "default" for child in statement.children)
        yield Outer(line, f"export {is_default} {names}", mentions=frozenset(names))
        yield from _outer(declaration)
    elif statement.type == "import_statement":
        yield from _imports(statement, syntax.field_text(statement, "source")[1:-1])
    elif statement.type in _DECLARATIONS:
        for declarator in syntax.parts_of(statement):
            yield from _variable(declarator)
    elif statement.type not in FUNCTIONS:
        left_out = (*FUNCTIONS, *_MEMBERS_WITHOUT_VALUE) if statement.type in _CLASSES else FUNCTIONS
        own = frozenset({syntax.field_text(statement, "name")} - {""})
        text = essence(statement, lambda node: node.type in left_out)
        yield Outer(line, text, own, mentions(statement, FUNCTIONS), constants_in(statement, FUNCTIONS))


def _imports(statement: Node, origin: str) -> Iterator[Outer]:
    line = syntax.line_of(statement)
    bound = []
    for node in syntax.walk(statement, skip=("import_specifier", "pair_pattern", "call_expression")):
        if node.type in ("import_specifier", "pair_pattern"):
            bound.append((syntax.text_of(node.named_children[-1]), syntax.text_of(node)))
        elif node.type in ("identifier", "shorthand_property_identifier_pattern") and node.parent:
            bound.append((syntax.text_of(node), f"{node.parent.type} {syntax.text_of(node)}"))
    for name, text in bound:
        yield Outer(line, f"import {origin} {text}", frozenset({name}), is_inert=True, is_import=True)
    if not bound:
        yield Outer(line, f"import {origin}")


def _variable(declarator: Node) -> Iterator[Outer]:
    value = declarator.child_by_field_name("value")
    if value is not None and value.type in FUNCTIONS:
        return
    if value is not None and value.type == "call_expression" and syntax.field_text(value, "function") == "require":
        yield from _imports(declarator, syntax.field_text(value, "arguments")[2:-2])
        return
    callees = []
    for node in syntax.walk(declarator, skip=FUNCTIONS):
        if node.type in ("call_expression", "new_expression", "assignment_expression", "update_expression"):
            callees.append(syntax.field_text(node, "function") or syntax.field_text(node, "constructor"))
    name = declarator.child_by_field_name("name")
    assert name
    yield Outer(
        line=syntax.line_of(declarator),
        essence=essence(declarator, lambda node: node.type in FUNCTIONS),
        names=mentions(name),
        mentions=mentions(value, FUNCTIONS) if value else frozenset(),
        constants=constants_in(declarator, FUNCTIONS),
        is_inert=all(callee in _INERT_CALLS for callee in callees),
        is_private=True,
    )
