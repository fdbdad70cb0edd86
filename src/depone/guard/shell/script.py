"""Follows a command line through lists, pipes, loops, substitutions and redirections."""

import os
import re

from tree_sitter import Node

from depone.guard.effects import HIDDEN_WRITE, NETWORK, READ, UNSEEN, WRITE, Effect, Unreadable
from depone.guard.shell import bounds, chains, programs
from depone.guard.shell.session import Call, Session
from depone.guard.shell.syntax import in_doubt, parse, text_of
from depone.guard.shell.words import Expander

_MOST_STEPS = 20_000
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution", "function_definition")
# An escaped character, which starts nothing; or a command in backticks; or one in `$(…)`.
_HEREDOC_SUBSTITUTION = r"\\.|`([^`]*)`|\$\(((?:[^()]|\([^()]*+\))*+)\)"
# These can show a page that was fetched. Any other program on the line might run it.
_PAGE_READERS = ("pandoc", "lynx", "w3m", "html2text", "xmllint", "pup", "htmlq", "awk")


def of_line(line: str, cwd: str, *, strict: bool = True, wants_bounds: bool = False) -> list[Effect]:
    """Return the effects of a command line.

    Raises Unreadable if it is too large or too deep to follow, or if it is `strict` and cannot be parsed.
    """
    session = Session(cwd, wants_bounds=wants_bounds)
    try:
        _Walker(strict).follow(line, session)
    except RecursionError:
        raise Unreadable("This command is nested too deeply.") from None
    if any(effect.kind == HIDDEN_WRITE and effect.target not in _PAGE_READERS for effect in session.effects):
        # What is fetched may be run, as in `curl … | sh`, and that is more than reading.
        for effect in session.effects:
            if effect.kind == NETWORK:
                effect.detail = ""
    return session.effects


def of_words(words: list[str], cwd: str, *, wants_bounds: bool = False) -> list[Effect]:
    """Return the effects of a command whose words no shell expands."""
    return of_line(" ".join(_quoted(word) for word in words), cwd, wants_bounds=wants_bounds)


def of_powershell(line: str, cwd: str) -> list[Effect]:
    """Return the effects of PowerShell's simple commands, which read like a POSIX shell's.

    The rest is left to the comparison of trees.
    """
    return of_line(line.replace("\\", "/"), cwd, strict=False)


def _quoted(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"


class _Streams:
    """Where a command's input comes from and its output goes, once its redirections are made."""

    def __init__(self, stdin: str) -> None:
        self.stdin = stdin
        self.output_files: list[str] = []
        # The grammar takes the arguments that stand behind a redirection for a part of it.
        self.trailing_arguments: list[Node] = []


class _Walker:
    """Walks a syntax tree, and notes effects in the session. Each step returns what it prints, as far as is shown."""

    def __init__(self, strict: bool) -> None:
        self._strict = strict
        self._steps = 0
        self._functions: dict[str, Node] = {}
        # Where the shell is once a part of the line is over, if a `cd` in that part has failed.
        self._folders_after_failure: dict[Node, list[str]] = {}

    def follow(self, line: str, session: Session) -> str:
        """Parse a command line and run through it."""
        # A variable that is never set expands to UNSEEN again.
        root = parse(line.replace(UNSEEN, "${_unseen}"))
        if self._strict and in_doubt(root):
            raise Unreadable("This command could not be parsed. Write it as simpler ones, each on a line of its own.")
        return self._run(root, session, [], UNSEEN)

    def _run(self, node: Node, session: Session, outer_redirects: list[Node], stdin: str) -> str:
        """Run any node.

        The grammar hangs redirections on a whole list or pipeline. They belong to its last command, and are handed
        down to that as `outer_redirects`.
        """
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Unreadable(f"This command has more than {_MOST_STEPS:,} steps.")
        output = self._run_by_type(node, session, outer_redirects, stdin)
        if node in self._folders_after_failure:
            session.may_also_be_in(self._folders_after_failure.pop(node))
        return output

    def _run_by_type(self, node: Node, session: Session, outer_redirects: list[Node], stdin: str) -> str:
        children = [child for child in node.named_children if child.type != "comment"]
        own_redirects = [child for child in children if child.type in _REDIRECTS]
        redirects = own_redirects + outer_redirects

        if node.type == "redirected_statement":
            body = node.child_by_field_name("body")
            if body is not None:
                output = self._run(body, session, redirects, stdin)
                return self._run_rest_of_heredoc_line(own_redirects, session, output)
        if node.type == "list":
            outputs = [self._run(children[0], session, [], stdin)]
            for child in children[1:]:
                outputs.append(self._run(child, session, outer_redirects, stdin))
            return "".join(outputs)
        if node.type == "pipeline":
            return self._run_pipeline(node, children, session, outer_redirects, stdin)
        if node.type == "negated_command":
            return self._run(children[0], session, outer_redirects, stdin)

        streams = self._redirect(redirects, session, stdin)
        if node.type == "command":
            output = self._run_command(node, session, streams)
        else:
            parts = [child for child in children if child.type not in _REDIRECTS]
            output = self._run_construct(node, parts, session, streams.stdin)
        if not streams.output_files:
            return output
        for place in streams.output_files:
            session.texts[place] = session.texts.get(place, "") + output
        return ""

    def _run_pipeline(
        self, node: Node, commands: list[Node], session: Session, redirects: list[Node], stdin: str
    ) -> str:
        """Run each command in a subshell, and feed it what the one before prints."""
        earlier_output = ""
        piped = stdin
        chain = chains.chain_before_pipe(node)
        if chain is not None:
            earlier_output = self._run(chain.named_children[0], session, [], stdin)
            its_redirects = [child for child in commands[0].named_children if child.type in _REDIRECTS]
            piped = self._run(chain.named_children[-1], session.subshell(), its_redirects, stdin)
            commands = commands[1:]
        for command in commands:
            if command == commands[-1]:
                piped = self._run(command, session.subshell(), redirects, piped)
            else:
                piped = self._run(command, session.subshell(), [], piped)
        return earlier_output + piped

    def _run_construct(self, node: Node, parts: list[Node], session: Session, stdin: str) -> str:
        """Run an assignment, a loop, a function's definition or any other node. Every branch is taken to run."""
        if node.type == "variable_assignment":
            value_node = node.child_by_field_name("value")
            value = ""
            if value_node is not None:
                value = self._expander(session).text(value_node)
            session.variables[text_of(parts[0])] = value
            return ""
        if node.type == "for_statement":
            words = self._expander(session).words(node.children_by_field_name("value"))
            for word in words or [UNSEEN]:
                session.variables[text_of(parts[0])] = word
                self._run(parts[-1], session, [], stdin)
            return UNSEEN
        if node.type == "while_statement" and session.wants_bounds:
            bounds.note_loop(node, Call([text_of(node)], session, stdin, self.follow))
        if node.type == "function_definition":
            # The body is also followed at once, in case it is called in a way that the line does not show.
            self._functions[text_of(parts[0])] = parts[-1]
        if node.type in _SUBSHELLS:
            session = session.subshell()
        if not parts:
            return UNSEEN
        return "".join(self._run(part, session, [], stdin) for part in parts)

    def _run_command(self, node: Node, session: Session, streams: _Streams) -> str:
        """Run a simple command, with the assignments before it."""
        words = self._command_words(node, session, streams.trailing_arguments)
        assignments = [child for child in node.named_children if child.type == "variable_assignment"]
        own_words = _without_builtin(words)
        changes_folder = bool(own_words) and own_words[0] in ("cd", "pushd", "popd")
        if assignments and words and not changes_folder:
            session = session.subshell()  # The variables are set for this command alone.
        for assignment in assignments:
            self._run(assignment, session, [], streams.stdin)
        if not words:
            return ""
        if words[0] in self._functions:
            self._run_function(words, session, streams.stdin)
        if changes_folder:
            self._change_folder(node, _folder_entered(own_words, session), session)
            return ""
        outer_limits = session.limits
        if session.wants_bounds:
            session.limits |= bounds.limits_of(node)
        output = programs.run(Call(words, session, streams.stdin, self.follow))
        session.limits = outer_limits
        return output

    def _change_folder(self, command: Node, path: str, session: Session) -> None:
        """Follow a `cd`. If it can fail, the shell may be where it was for all that does not depend on it."""
        dependent_part = chains.part_that_needs(command)
        if dependent_part is not None and not session.can_enter(path):
            self._folders_after_failure.setdefault(dependent_part, []).extend(session.folders)
        session.enter(path)

    def _command_words(self, node: Node, session: Session, trailing_arguments: list[Node]) -> list[str]:
        """Return a command's expanded words, from the first that is not empty."""
        parts = node.children_by_field_name("name") + node.children_by_field_name("argument") + trailing_arguments
        parts.sort(key=lambda part: part.start_byte)
        words = self._expander(session).words(parts)
        for position, word in enumerate(words):
            if word:
                return words[position:]
        return []

    def _run_function(self, words: list[str], session: Session, stdin: str) -> None:
        # The function is unknown while it runs, so that one that calls itself is followed only once.
        body = self._functions.pop(words[0])
        inner = session.subshell()
        inner.set_positional(words)
        self._run(body, inner, [], stdin)
        self._functions[words[0]] = body

    def _redirect(self, redirects: list[Node], session: Session, stdin: str) -> _Streams:
        """Note the effects of a command's redirections, and return its streams."""
        streams = _Streams(stdin)
        # The grammar puts the redirections that follow a here-document inside it.
        all_redirects = list(redirects)
        for redirect in redirects:
            all_redirects += redirect.children_by_field_name("redirect")
        expander = self._expander(session)
        for redirect in all_redirects:
            if redirect.type == "heredoc_redirect":
                streams.stdin = self._heredoc_text(redirect, session)
                streams.trailing_arguments += redirect.children_by_field_name("argument")
            elif redirect.type == "herestring_redirect":
                streams.stdin = expander.text(redirect.named_children[-1])
            else:
                destinations = redirect.children_by_field_name("destination")
                if len(destinations) > 1 and text_of(destinations[0]) == "!":
                    destinations = destinations[1:]  # In zsh, `>! FILE` overwrites the file.
                streams.trailing_arguments += destinations[1:]
                for word in expander.words(destinations[:1]):
                    _redirect_to(word, redirect, session, streams)
        return streams

    def _heredoc_text(self, node: Node, session: Session) -> str:
        """Return a here-document's text, which is data unless a shell reads it. Follow the substitutions in it."""
        delimiter = _child_of_type(node, "heredoc_start")
        body = _child_of_type(node, "heredoc_body")
        if delimiter is None or body is None:
            return ""
        if any(quote in text_of(delimiter) for quote in "'\"\\"):
            return text_of(body)  # With a quoted delimiter, nothing in the text is expanded.
        # The grammar overlooks backticks here, and a substitution on an indented line.
        for match in re.finditer(_HEREDOC_SUBSTITUTION, text_of(body), re.S):
            line = match[1] or match[2]
            if line:
                self._run(parse(line), session.subshell(), [], UNSEEN)
        return self._expander(session).quoted_text(body)

    def _run_rest_of_heredoc_line(self, redirects: list[Node], session: Session, output: str) -> str:
        """Run what follows `<<EOF` on its line, such as `| sh` or `&& rm x`. The grammar puts it in the redirection."""
        heredocs = [redirect for redirect in redirects if redirect.type == "heredoc_redirect"]
        for heredoc in heredocs:
            for child in heredoc.named_children:
                if child.type == "pipeline":
                    output = self._run(child, session, [], output)
        for redirect in redirects:
            for child in redirect.children_by_field_name("right"):
                output += self._run(child, session, [], UNSEEN)
        return output

    def _expander(self, session: Session) -> Expander:
        def substitute(node: Node) -> str:
            output = self._run(node, session, [], UNSEEN)
            if node.type == "command_substitution":
                return output.rstrip("\n")
            return UNSEEN  # `<(…)` stands for the name of a pipe.

        return Expander(session.variables, session.folders[0], substitute)


def _redirect_to(word: str, redirect: Node, session: Session, streams: _Streams) -> None:
    """Note a redirection from or to the file that `word` names, and change `streams` to match."""
    operators = [child.type for child in redirect.children if not child.is_named]
    operator = operators[0]
    if word.startswith(("/dev/tcp/", "/dev/udp/")):  # Bash opens a connection for `/dev/tcp/HOST/PORT`.
        host = word.split("/")[3]
        session.effects.append(Effect(NETWORK, host.lower()))
        return
    names_descriptor = operator.endswith("&") and word.rstrip("-").isdigit()  # As in `2>&1`.
    if not word or names_descriptor:
        return
    places = session.places(word)
    if operator == "<":
        session.effects += [Effect(READ, place) for place in places]
        streams.stdin = programs.FROM_FILE + places[0]
        return
    session.effects += [Effect(WRITE, place) for place in places]
    is_error_stream = text_of(redirect).startswith("2")
    if not is_error_stream:
        streams.output_files.append(os.path.normpath(places[0]))


def _child_of_type(node: Node, kind: str) -> Node | None:
    for child in node.children:
        if child.type == kind:
            return child
    return None


def _without_builtin(words: list[str]) -> list[str]:
    """Return a command without the `builtin` or `command` before it, which leave it in the same shell."""
    if words and words[0] in ("builtin", "command"):
        return words[1:]
    return words


def _folder_entered(words: list[str], session: Session) -> str:
    """Return the folder that `cd`, `pushd` or `popd` goes to. Only the top of the stack of folders is known."""
    operands = [word for word in words[1:] if word == "-" or not word.startswith("-")]
    if operands:
        target = operands[0]
    elif words[0] == "cd":
        target = "~"
    else:
        target = "-"
    if target == "-":
        return session.variables.get("OLDPWD", UNSEEN)
    if target == "~":
        return session.variables["HOME"]
    return target
