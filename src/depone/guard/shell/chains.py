"""Reads chains of commands, which `&&` and `||` join."""

from tree_sitter import Node

from depone.guard.shell.syntax import text_of


def chain_before_pipe(pipeline: Node) -> Node | None:
    """Return the chain that the grammar has wrongly put into a pipeline, if there is one.

    It reads `a && b 2>&1 | c` as `{ a && b; } 2>&1 | c`, though only `b` is in the pipeline.
    """
    first = pipeline.named_children[0]
    if first.type != "redirected_statement":
        return None
    body = first.child_by_field_name("body")
    if body is None or body.type != "list":
        return None
    return body


def part_that_needs(command: Node) -> Node | None:
    """Return the part of a line that is left at once if a command fails, such as all of `cd x && make`.

    That is the command itself if nothing depends on it. Return None if its failure ends the shell.
    """
    part = command
    while part.parent is not None and _is_chain_around(part.parent, part):
        operator = part.next_sibling
        if operator is not None and operator.type == "||":
            if _ends_shell(part.parent.named_children[-1]):
                return None
            return part
        part = part.parent
    return part


def _is_chain_around(holder: Node, part: Node) -> bool:
    if holder.type == "pipeline":
        return part == holder.named_children[0] and chain_before_pipe(holder) is not None
    return holder.type in ("list", "redirected_statement")


def _ends_shell(statement: Node) -> bool:
    """Return whether a statement is `exit`, or a group in braces that ends with it."""
    if statement.type == "compound_statement" and statement.named_children:
        return _ends_shell(statement.named_children[-1])
    name = statement.child_by_field_name("name")
    return statement.type == "command" and name is not None and text_of(name) == "exit"
