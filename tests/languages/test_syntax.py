import pytest

from depone.languages import syntax


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "const view = <a href='//x'>It's here</a>"),
        ("a.cjs", "\ufeffmodule.exports = /[/(]/\r\n"),
        ("a.ts", "const size = <number>value"),
        ("a.tsx", "const view = <List<string> items={[]} />"),
        ("a.go", "package a\nconst raw = `{`\n"),
        ("a.rs", "fn first<'a>(text: &'a str) -> char { '{' }"),
    ],
)
def test_the_suffix_chooses_the_grammar(path, text):
    assert not syntax.parse(path, text).root_node.has_error
    assert syntax.parse(path, text + "\n)").root_node.has_error


def test_other_files_have_no_tree():
    assert syntax.parse("a.py", "x = 1") is None


def test_nodes_come_in_order_with_their_text_and_lines():
    root = syntax.parse("a.js", "f('价格', /* why */ 2)\nconst g = () => {\n  h()\n}").root_node
    calls = [node for node in syntax.walk(root) if node.type == "call_expression"]
    assert [(syntax.field_text(call, "function"), syntax.line_of(call)) for call in calls] == [("f", 1), ("h", 3)]
    arguments = syntax.parts_of(calls[0].child_by_field_name("arguments"))
    assert [syntax.text_of(argument) for argument in arguments] == ["'价格'", "2"]
    assert calls[1] not in list(syntax.walk(root, skip={"arrow_function"}))
    assert list(syntax.ancestors(calls[1]))[-1] == root


def test_deep_nesting_does_not_exhaust_the_stack():
    root = syntax.parse("a.js", "[" * 5000 + "]" * 5000).root_node
    assert sum(node.type == "array" for node in syntax.walk(root)) == 5000
