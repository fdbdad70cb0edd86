"""Turns JavaScript and TypeScript into a sketch."""

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.sketch import Kind, Part, Sketch, called_name, dotted
from depone.languages.sketching import NodeReader, leaf, lines_of, number, string

_CONTAINERS: dict[str, Kind] = {
    "statement_block": "block",
    "class_body": "block",
    "lexical_declaration": "block",
    "variable_declaration": "block",
    "else_clause": "block",
    "array": "list",
    "array_pattern": "list",
    "object_pattern": "list",
    "object": "mapping",
    "return_statement": "return",
    "throw_statement": "raise",
    "export_clause": "export",
}
_WRAPPERS = frozenset(
    {
        "expression_statement",
        "parenthesized_expression",
        "await_expression",
        "as_expression",
        "satisfies_expression",
        "non_null_expression",
        "computed_property_name",
    }
)
_FUNCTIONS = frozenset(
    {
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "arrow_function",
        "method_definition",
    }
)
_TYPES = frozenset({"type_annotation", "type_alias_declaration", "interface_declaration", "type_arguments"})
_NAMES = ("identifier", "shorthand_property_identifier_pattern")


def sketch(path: str, text: str) -> Sketch | None:
    """Return the sketch of a file."""
    return _Reader().sketch(path, text)


class _Reader(NodeReader):
    def read(self, node: Node) -> Part:
        kind = node.type
        if kind in _CONTAINERS:
            return self.holding(_CONTAINERS[kind], node)
        if kind in _WRAPPERS:
            return self.first_child(node)
        if kind in _FUNCTIONS:
            return self._function(node)
        if kind in _TYPES:
            return Part("other", lines_of(node))
        return self._expression(node) or self._statement(node) or self.holding("other", node, kind)

    def _expression(self, node: Node) -> Part | None:
        match node.type:
            case "identifier" | "this" | "shorthand_property_identifier_pattern":
                return leaf("name", node)
            case "property_identifier" | "private_property_identifier":
                return leaf("label", node)
            case "shorthand_property_identifier":
                return Part("pair", lines_of(node), [leaf("label", node), leaf("name", node)])
            case "string":
                return string(node)
            case "template_string" if all(child.type != "template_substitution" for child in node.children):
                return string(node)
            case "regex":
                return Part("other", lines_of(node), [leaf("string", node.named_children[0])], "regex")
            case "number":
                return number(node)
            case "true" | "false":
                return leaf("keyword", node)
            case "null" | "undefined":
                return Part("keyword", lines_of(node), text="null")
            case "member_expression":
                return self.fields("member", node, "object", text=syntax.field_text(node, "property"))
            case "subscript_expression":
                return self.fields("index", node, "object", "index")
            case "call_expression":
                return self._call(node, "function")
            case "new_expression":
                return self._call(node, "constructor")
            case "binary_expression":
                return self.operation(node, "left", "right")
            case "unary_expression":
                return self.operation(node, "argument")
            case "ternary_expression":
                return self.fields("choice", node, "condition", "consequence", "alternative")
            case "pair":
                return _naming(self.fields("pair", node, "key", "value"))
        return None

    def _statement(self, node: Node) -> Part | None:
        lines = lines_of(node)
        match node.type:
            case "variable_declarator":
                return _naming(self.fields("assign", node, "name", "value"))
            case "assignment_expression":
                return _naming(self.fields("assign", node, "left", "right"))
            case "augmented_assignment_expression":
                return Part("assign", lines, [self.field(node, "left"), self.operation(node, "left", "right")])
            case "update_expression":
                return Part("assign", lines, [self.field(node, "argument"), self.operation(node, "argument")])
            case "field_definition" | "public_field_definition":
                return self._field_definition(node)
            case "if_statement" if node.child_by_field_name("alternative"):
                return self.fields("if", node, "condition", "consequence", "alternative")
            case "if_statement":
                return self.fields("if", node, "condition", "consequence")
            case "switch_statement":
                return self._switch(node)
            case "for_in_statement":
                return self.fields("loop", node, "left", "right", "body")
            case "for_statement" | "while_statement" | "do_statement":
                return self.fields("loop", node, "initializer", "condition", "body", "increment")
            case "try_statement":
                return self.holding("try", node)
            case "catch_clause":
                handler = self.fields("handler", node, "body", text=syntax.field_text(node, "parameter"))
                handler.tags = ("broad",)
                return handler
            case "class_declaration" | "abstract_class_declaration" | "class":
                return self._class(node)
            case "import_statement":
                return Part("block", lines, _imports(node))
            case "export_statement":
                return self.holding("block", node, _kind_of_export(node))
        return None

    def _call(self, node: Node, callee_field: str) -> Part:
        arguments = syntax.parts_of(node.child_by_field_name("arguments"))
        call = Part("call", lines_of(node), [self.field(node, callee_field), *map(self.read, arguments)])
        if len(call.parts) > 2 and call.parts[-1].kind in ("function", "number"):
            declarer = dotted(call).partition(".")[0]
            if declarer in ("it", "test", "specify"):
                call.tags = ("test",)
            elif declarer in ("describe", "suite", "context"):
                call.tags = ("group",)
            if call.tags and call.parts[1].kind == "string":
                call.text = call.parts[1].text
        if called_name(call) == "catch" and call.parts[-1].kind == "function":
            return _as_try(call)
        return call

    def _function(self, node: Node) -> Part:
        lines = lines_of(node)
        body = self.field(node, "body")
        if body.kind != "block":
            body = Part("block", lines, [Part("return", (body.line, body.last_line), [body])])
        declared = node.child_by_field_name("parameters") or node.child_by_field_name("parameter")
        names = (
            [leaf("label", name) for name in syntax.walk(declared, skip=_TYPES) if name.type in _NAMES]
            if declared
            else []
        )
        name = syntax.field_text(node, "name").strip("[]")
        function = Part("function", lines, [Part("list", lines, names), body], name)
        if node.type == "method_definition":
            function.tags += ("method",)
        if name.startswith("_") or _is_marked_private(node):
            function.tags += ("private",)
        before = node.prev_named_sibling
        if node.child_by_field_name("decorator") or (before and before.type == "decorator"):
            function.tags += ("decorated",)
        return function

    def _field_definition(self, node: Node) -> Part:
        lines = lines_of(node)
        name = syntax.field_text(node, "name") or syntax.field_text(node, "property")
        field = _naming(Part("assign", lines, [Part("name", lines, text=name), self.field(node, "value")]))
        field.parts[1].tags += ("method",)
        return field

    def _class(self, node: Node) -> Part:
        lines = lines_of(node)
        bases = [self.read(child) for child in node.named_children if child.type == "class_heritage"]
        part = Part(
            "class", lines, [Part("list", lines, bases), self.field(node, "body")], syntax.field_text(node, "name")
        )
        if part.text.startswith("_"):
            part.tags = ("private",)
        return part

    def _switch(self, node: Node) -> Part:
        subject = self.field(node, "value")
        cases = [subject]
        values = []
        for case in syntax.parts_of(node.child_by_field_name("body")):
            lines = lines_of(case)
            statements = [child for child in case.children_by_field_name("body") if not syntax.is_comment(child)]
            values.append(self.field(case, "value"))
            # A case without statements falls through to the next.
            if statements:
                condition = Part("operator", lines, [subject, Part("list", lines, values)], "in")
                cases.append(Part("if", lines, [condition, self.block(case, statements)]))
                values = []
        return Part("block", lines_of(node), cases)


def _naming(binding: Part) -> Part:
    """Give a function without a name the name that an assignment or a pair binds it to."""
    target, value = binding.parts
    if value.kind == "function" and not value.text:
        value.text = target.text
        if target.text.startswith("_"):
            value.tags += ("private",)
        if binding.kind == "pair" or ".prototype." in dotted(target):
            value.tags += ("method",)
    return binding


def _as_try(call: Part) -> Part:
    """Return `promise.catch(handle)` as a `try` whose handler holds the function's body."""
    lines = (call.line, call.last_line)
    promise, function = call.parts[0].parts[:1], call.parts[-1]
    parameters, body = function.parts
    for part in (*promise, body):
        part.parent = None
    name = parameters.parts[0].text if parameters.parts else ""
    handler = Part("handler", (function.line, function.last_line), [body], name)
    handler.tags = ("broad",)
    return Part("try", lines, [Part("block", lines, promise), handler])


def _kind_of_export(node: Node) -> str:
    marks = {child.type for child in node.children}
    if "*" in marks or "=" in marks:
        return "export *"
    return "export default" if "default" in marks else "export"


def _is_marked_private(node: Node) -> bool:
    return any(child.type == "accessibility_modifier" and child.text == b"private" for child in node.children)


def _imports(node: Node) -> list[Part]:
    """Return one part for each name that is bound. A named export follows its module after `#`."""
    source = syntax.field_text(node, "source")[1:-1]
    lines = lines_of(node)
    parts = []
    for child in syntax.walk(node, skip=("import_specifier",)):
        if child.type == "import_specifier":
            exported = syntax.field_text(child, "name")
            bound = syntax.field_text(child, "alias") or exported
            parts.append(Part("import", lines, [Part("string", lines, text=f"{source}#{exported}")], bound))
        elif child.type == "identifier":
            parts.append(Part("import", lines, [Part("string", lines, text=source)], syntax.text_of(child)))
    return parts
