"""Follows a command line through lists, pipes, loops, substitutions and redirections."""

import os
import re

from tree_sitter import Node

from depone.guard.effects import NETWORK, READ, UNSEEN, WRITE, Effect, Unreadable
from depone.guard.shell import programs
from depone.guard.shell.session import Call, Session
from depone.guard.shell.syntax import in_doubt, parse, text_of
from depone.guard.shell.words import Expander

_MOST_STEPS = 20_000
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")


def of_line(line: str, cwd: str, *, strict: bool = True) -> list[Effect]:
    session = Session(cwd)
    try:
        _Walker(strict).follow(line, session)
    except RecursionError:
        raise Unreadable("This command is nested too deeply.") from None
    return session.effects


def of_words(words: list[str], cwd: str) -> list[Effect]:
    return of_line(" ".join("'" + word.replace("'", "'\\''") + "'" for word in words), cwd)


def of_powershell(line: str, cwd: str) -> list[Effect]:
    """Its simple commands read like a POSIX shell's. The rest is left to the tree comparison."""
    return of_line(line.replace("\\", "/"), cwd, strict=False)


class _Walker:
    """Each step gives what it prints, as far as that is shown."""

    def __init__(self, strict: bool) -> None:
        self._strict, self._steps = strict, 0
        self._functions: dict[str, Node] = {}

    def follow(self, line: str, session: Session) -> str:
        root = parse(line.replace(UNSEEN, "${_unseen}"))
        if self._strict and in_doubt(root):
            raise Unreadable("This command could not be parsed. Write it as simpler ones, each on a line of its own.")
        return self._run(root, session, [], UNSEEN)

    def _run(self, node: Node, session: Session, redirects: list[Node], stdin: str) -> str:
        """The grammar hangs redirections on a whole list or pipeline. They belong to its last command."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Unreadable(f"This command has more than {_MOST_STEPS:,} steps.")
        kind, children = node.type, [child for child in node.named_children if child.type != "comment"]
        own = [child for child in children if child.type in _REDIRECTS]
        if kind == "redirected_statement" and (body := node.child_by_field_name("body")):
            return self._after_heredocs(own, session, self._run(body, session, [*own, *redirects], stdin))
        if kind == "list":
            said = self._run(children[0], session, [], stdin)
            return said + "".join(self._run(child, session, redirects, stdin) for child in children[1:])
        if kind == "pipeline":
            for child in children:
                stdin = self._run(child, session.child(), redirects if child == children[-1] else [], stdin)
            return stdin
        if kind == "negated_command":
            return self._run(children[0], session, redirects, stdin)
        stdin, outputs, more = self._redirect([*own, *redirects], session, stdin)
        rest = [child for child in children if child not in own]
        said = (
            self._command(node, session, more, stdin) if kind == "command" else self._other(node, rest, session, stdin)
        )
        for place in outputs:
            session.texts[place] = session.texts.get(place, "") + said
        return "" if outputs else said

    def _other(self, node: Node, children: list[Node], session: Session, stdin: str) -> str:
        kind = node.type
        if kind == "variable_assignment":
            value = node.child_by_field_name("value")
            session.variables[text_of(children[0])] = self._expander(session).text(value) if value else ""
            return ""
        if kind == "for_statement":
            words = self._expander(session).words(node.children_by_field_name("value"))
            for word in words or [UNSEEN]:
                session.variables[text_of(children[0])] = word
                self._run(children[-1], session, [], stdin)
            return UNSEEN
        if kind == "function_definition":
            self._functions[text_of(children[0])] = children[-1]
        if kind in ("subshell", "command_substitution", "process_substitution", "function_definition"):
            session = session.child()
        return "".join(self._run(child, session, [], stdin) for child in children) if children else UNSEEN

    def _command(self, node: Node, session: Session, more: list[Node], stdin: str) -> str:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument"), *more]
        words = self._expander(session).words(sorted(parts, key=lambda part: part.start_byte))
        words = words[next((at for at, word in enumerate(words) if word), len(words)) :]
        assignments = [child for child in node.named_children if child.type == "variable_assignment"]
        session = session.child() if assignments and words else session
        for assignment in assignments:
            self._run(assignment, session, [], stdin)
        if not words:
            return ""
        if body := self._functions.pop(words[0], None):
            inner = session.child()
            inner.variables |= {str(at): word for at, word in enumerate(words)} | {"@": " ".join(words[1:])}
            self._run(body, inner, [], stdin)
            self._functions[words[0]] = body
        if words[0] in ("cd", "pushd", "popd"):
            target = next((w for w in words[1:] if w == "-" or w[:1] != "-"), "~" if words[0] == "cd" else "-")
            named = {"-": session.variables.get("OLDPWD", UNSEEN), "~": session.variables["HOME"]}
            session.enter(named.get(target, target), certain=_is_needed(node))
            return ""
        return programs.run(Call(words, session, stdin, self.follow))

    def _redirect(self, redirects: list[Node], session: Session, stdin: str) -> tuple[str, list[str], list[Node]]:
        """The input, the files that get the output, and the arguments that stand behind a redirection."""
        outputs: list[str] = []
        more: list[Node] = []
        expander = self._expander(session)
        inner = [child for node in redirects for child in node.children_by_field_name("redirect")]
        for node in (*redirects, *inner):
            if node.type == "heredoc_redirect":
                stdin = self._heredoc(node, session)
                more += node.children_by_field_name("argument")
            elif node.type == "herestring_redirect":
                stdin = expander.text(node.named_children[-1])
            elif targets := node.children_by_field_name("destination"):
                operator = next(child.type for child in node.children if not child.is_named)
                more += targets[1:]
                for word in expander.words(targets[:1]):
                    if word.startswith(("/dev/tcp/", "/dev/udp/")):
                        session.effects.append(Effect(NETWORK, word.split("/")[3].lower()))
                    elif word and not (operator.endswith("&") and word.rstrip("-").isdigit()):
                        places = session.places(word)
                        session.effects += [Effect(READ if operator == "<" else WRITE, place) for place in places]
                        if operator == "<":
                            stdin = programs.FROM_FILE + places[0]
                        elif not text_of(node).startswith("2"):
                            outputs.append(os.path.normpath(places[0]))
        return stdin, outputs, more

    def _heredoc(self, node: Node, session: Session) -> str:
        """Its text is data, unless a shell reads it. Only substitutions in an unquoted one run in any case."""
        start, body = (next((c for c in node.children if c.type == f"heredoc_{k}"), None) for k in ("start", "body"))
        if body is None or start is None:
            return ""
        if any(mark in text_of(start) for mark in "'\"\\"):
            return text_of(body)
        # The grammar overlooks backticks here, and a substitution on an indented line.
        for match in re.finditer(r"\\.|`([^`]*)`|\$\(((?:[^()]|\([^()]*+\))*+)\)", text_of(body), re.S):
            if line := match[1] or match[2]:
                self._run(parse(line), session.child(), [], UNSEEN)
        return self._expander(session).spliced(body)

    def _after_heredocs(self, redirects: list[Node], session: Session, said: str) -> str:
        """The grammar puts the rest of a here-document's line inside the redirection."""
        for child in (child for node in redirects if node.type == "heredoc_redirect" for child in node.named_children):
            if child.type == "pipeline":
                said = self._run(child, session, [], said)
        for child in (child for node in redirects for child in node.children_by_field_name("right")):
            said += self._run(child, session, [], UNSEEN)
        return said

    def _expander(self, session: Session) -> Expander:
        def substitute(node: Node) -> str:
            said = self._run(node, session, [], UNSEEN).rstrip("\n")
            return said if node.type == "command_substitution" else UNSEEN

        return Expander(session.variables, session.folders[0], substitute)


def _is_needed(node: Node) -> bool:
    """Whether what follows runs only if this command succeeds."""
    while not node.next_sibling and node.parent and node.parent.type == "list":
        node = node.parent
    after = node.next_sibling
    stops = after and after.type == "||" and after.next_sibling and text_of(after.next_sibling).startswith("exit")
    return bool(stops or (after and after.type == "&&"))
