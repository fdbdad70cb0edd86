"""Turns Go into a sketch."""

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.sketch import Kind, Part, Sketch, called_name
from depone.languages.sketching import NodeReader, leaf, lines_of, number, string

_CONTAINERS: dict[str, Kind] = {
    "block": "block",
    "statement_list": "block",
    "var_declaration": "block",
    "var_spec_list": "block",
    "const_declaration": "block",
    "return_statement": "return",
}
_WRAPPERS = frozenset({"expression_statement", "parenthesized_expression", "literal_element"})
_CALLED_BY_GO = ("init", "main", "_")


def sketch(path: str, text: str) -> Sketch | None:
    """Return the sketch of a file."""
    return _Reader().sketch(path, text)


class _Reader(NodeReader):
    def read(self, node: Node) -> Part:
        if node.type in _CONTAINERS:
            return self.holding(_CONTAINERS[node.type], node)
        if node.type in _WRAPPERS:
            return self.first_child(node)
        return self._expression(node) or self._statement(node) or self.holding("other", node, node.type)

    def _expression(self, node: Node) -> Part | None:
        match node.type:
            case "identifier":
                return leaf("name", node)
            case "field_identifier" | "type_identifier":
                return leaf("label", node)
            case "interpreted_string_literal" | "rune_literal":
                return string(node)
            case "raw_string_literal":
                return string(node, raw=True)
            case "int_literal" | "float_literal":
                return number(node)
            case "true" | "false":
                return leaf("keyword", node)
            case "nil":
                return Part("keyword", lines_of(node), text="null")
            case "selector_expression":
                return self.fields("member", node, "operand", text=syntax.field_text(node, "field"))
            case "index_expression":
                return self.fields("index", node, "operand", "index")
            case "call_expression":
                return self._call(node)
            case "type_conversion_expression":
                return self.field(node, "operand")
            case "binary_expression":
                return self.operation(node, "left", "right")
            case "unary_expression" if syntax.field_text(node, "operator") == "&":
                return self.field(node, "operand")
            case "unary_expression":
                return self.operation(node, "operand")
            case "expression_list" if len(syntax.parts_of(node)) == 1:
                return self.first_child(node)
            case "expression_list":
                return self.holding("list", node)
            case "composite_literal":
                return self._composite(node.child_by_field_name("body") or node, syntax.field_text(node, "type"))
            case "literal_value":
                return self._composite(node, "")
        return None

    def _statement(self, node: Node) -> Part | None:
        lines = lines_of(node)
        match node.type:
            case "function_declaration" | "method_declaration" | "func_literal":
                return self._function(node)
            case "assignment_statement" if syntax.field_text(node, "operator") != "=":
                return Part("assign", lines, [self.field(node, "left"), self.operation(node, "left", "right")])
            case "assignment_statement" | "short_var_declaration":
                return _split(self.fields("assign", node, "left", "right"))
            case "inc_statement" | "dec_statement":
                return Part("assign", lines, [self.first_child(node), self.holding("other", node)])
            case "var_spec" | "const_spec":
                return self.fields("assign", node, "name", "value")
            case "if_statement":
                return self._if(node)
            case "expression_switch_statement":
                return self._switch(node)
            case "for_statement":
                clause = node.named_children[0]
                if clause.type == "range_clause":
                    head = [self.field(clause, "left"), self.field(clause, "right")]
                else:
                    head = [Part("other", lines), self.block(node, node.named_children[:-1])]
                return Part("loop", lines, [*head, self.field(node, "body")])
            case "import_declaration":
                return Part("block", lines)
        return None

    def _call(self, node: Node) -> Part:
        arguments = syntax.parts_of(node.child_by_field_name("arguments"))
        call = Part("call", lines_of(node), [self.field(node, "function"), *map(self.read, arguments)])
        if called_name(call) == "panic":
            return Part("raise", lines_of(node), [call])
        return call

    def _composite(self, body: Node, type_name: str) -> Part:
        """Return the value of a slice, map or struct. Outside a map, a key that is a name labels a field."""
        parts = []
        for element in syntax.parts_of(body):
            if element.type != "keyed_element":
                parts.append(self.read(element))
                continue
            pair = self.holding("pair", element)
            if len(pair.parts) == 2:
                if pair.parts[0].kind == "name" and not type_name.startswith("map["):
                    pair.parts[0].kind = "label"
                parts.append(pair)
        is_keyed = any(part.kind == "pair" for part in parts)
        return Part("mapping" if is_keyed else "list", lines_of(body), parts, type_name)

    def _function(self, node: Node) -> Part:
        lines = lines_of(node)
        names = []
        for declaration in syntax.parts_of(node.child_by_field_name("parameters")):
            names += [leaf("label", name) for name in declaration.children_by_field_name("name")]
        body = self.block(node, [node.child_by_field_name("body")])
        name = syntax.field_text(node, "name")
        function = Part("function", lines, [Part("list", lines, names), body, self.field(node, "result")], name)
        if node.type == "method_declaration":
            function.tags += ("method",)
        if name and not name[0].isupper() and name not in _CALLED_BY_GO:
            function.tags += ("private",)
        if name.startswith("Test"):
            function.tags += ("test",)
        return function

    def _if(self, node: Node) -> Part:
        branches = ["consequence"]
        if node.child_by_field_name("alternative"):
            branches.append("alternative")
        statement = self.fields("if", node, "condition", *branches)
        if not node.child_by_field_name("initializer"):
            return statement
        return Part("block", lines_of(node), [self.field(node, "initializer"), statement])

    def _switch(self, node: Node) -> Part:
        subject = self.field(node, "value")
        cases = [self.block(node, [node.child_by_field_name("initializer")]), subject]
        for case in syntax.parts_of(node):
            lines = lines_of(case)
            if case.type == "default_case":
                cases.append(Part("if", lines, [Part("other", lines, text="default"), self.holding("block", case)]))
            elif case.type == "expression_case":
                values, *statements = syntax.parts_of(case)
                if node.child_by_field_name("value"):
                    condition = Part("operator", lines, [subject, self.holding("list", values)], "in")
                else:
                    condition = self.holding("operator", values, "or")
                cases.append(Part("if", lines, [condition, self.block(case, statements)]))
        return Part("block", lines_of(node), cases, "switch")


def _split(assignment: Part) -> Part:
    """Return `a, b = 1, 2` as two assignments."""
    targets, values = assignment.parts
    if targets.kind != "list" or values.kind != "list" or len(targets.parts) != len(values.parts):
        return assignment
    lines = (assignment.line, assignment.last_line)
    for part in (*targets.parts, *values.parts):
        part.parent = None
    return Part("block", lines, [Part("assign", lines, pair) for pair in zip(targets.parts, values.parts, strict=True)])
