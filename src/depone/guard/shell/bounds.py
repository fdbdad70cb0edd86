"""Commands that never end, or that flood the agent with output, and the bounded form of each."""

import os
import sys
from collections.abc import Callable

from tree_sitter import Node

from depone.guard.effects import ENDLESS, FLOOD, LONG_DIFF, LONG_LOG, RUN, UNSEEN, Effect
from depone.guard.shell.session import DIVERTED, TIMED, Call, first_word
from depone.guard.shell.syntax import text_of

_LINES = 200
# macOS has no such program.
_TIMEOUT = "" if sys.platform == "darwin" else "timeout 60 "
_MOST_FILE_BYTES = 256 << 10
_MOST_LISTED_FILES = 2000
# In a pipeline, these pass on all that they are given.
_PASSING_ON = ("cat", "tee", "sort", "nl", "less", "more", "sed", "tr", "cut", "column")
_ENDLESS_DEVICES = ("/dev/zero", "/dev/random", "/dev/urandom")
# The words with which the commands of servers and watchers begin. Commas part the commands.
_SERVERS = (
    "http.server, uvicorn, gunicorn, flask run, fastapi dev, fastapi run, streamlit run, jupyter lab, "
    "jupyter notebook, mkdocs serve, sphinx-autobuild, nodemon, http-server, vite dev, vite serve, vite preview, "
    "next dev, next start, webpack serve, ng serve, rails server, rails s, jekyll serve, hugo server, cargo watch, "
    "vitest watch, ptw, kubectl port-forward, docker events, sleep infinity, htop"
)
_SERVER_SCRIPTS = ("dev", "serve", "watch", "test:watch")
_WATCHING_TOOLS = ("jest", "vitest", "mocha", "ava", "tsc", "webpack", "rollup", "npm", "pnpm", "yarn", "bun", "node")
_LOG_READERS = ("docker", "podman", "docker-compose", "kubectl", "oc")
_FIND_TESTS = ("-name", "-iname", "-path", "-ipath", "-regex", "-newer", "-mtime", "-mmin", "-size", "-prune", "-empty")
_FIND_ACTIONS = ("-maxdepth", "-quit", "-delete")
_SUMMARY_OPTIONS = "--stat --shortstat --numstat --name-only --name-status --quiet --check --summary --dirstat"


def limits_of(command: Node) -> frozenset[str]:
    """Return what its place in a line does to a command: it need not be waited for, or its output goes elsewhere."""
    limits = set()
    node = command
    while node.parent is not None:
        if node.next_sibling is not None and node.next_sibling.type == "&":
            limits.add(TIMED)
        if _takes_output(node.parent, node):
            limits.add(DIVERTED)
        node = node.parent
    return frozenset(limits)


def _takes_output(parent: Node, child: Node) -> bool:
    """Return whether what a part of a construct prints goes to a file, a variable, or a program that reduces it."""
    if parent.type in ("command_substitution", "process_substitution"):
        return True
    if parent.type == "redirected_statement":
        redirects = [text_of(node) for node in parent.children_by_field_name("redirect")]
        return any(text.startswith((">", "1>", "&>")) and not text.startswith((">&", "1>&")) for text in redirects)
    if parent.type == "pipeline":
        later = [text_of(node).split() for node in parent.named_children if node.start_byte > child.start_byte]
        return any(first_word(words) not in _PASSING_ON or words[:2] == ["sed", "-n"] for words in later)
    return False


def note_loop(loop: Node, call: Call) -> None:
    """Flag a `while true` that nothing in it ends. `call` stands for the loop."""
    words = text_of(loop).replace(";", " ").split()
    is_forever = words[:3] in (["while", "true", "do"], ["while", ":", "do"])
    if is_forever and {"break", "exit", "return"}.isdisjoint(words) and TIMED not in limits_of(loop):
        _flag(call, ENDLESS, "for attempt in $(seq 30); do …; done")


def note(call: Call) -> None:
    """Flag a command that would never end or would flood the agent, unless the line has bounded it."""
    options, operands = call.split()
    if options.has("--help --version"):
        return
    if _is_server(call, operands) and TIMED not in call.session.limits:
        in_background = f"{_TIMEOUT}{_line(call.starter + call.words)} > /tmp/output.log 2>&1 &"
        call.session.effects.append(Effect(RUN, " ".join(call.starter + call.words), ENDLESS, in_background))
        return
    _flag(call, ENDLESS, _form_that_ends(call))
    if call.program == "git":
        _note_git(call)
    elif call.program in _FLOODING:
        _flag(call, FLOOD, _FLOODING[call.program](call))


def _flag(call: Call, hazard: str, bounded_form: str) -> None:
    """Note a hazard, unless there is no `bounded_form` or the line has bounded the command."""
    needed_limit = TIMED if hazard == ENDLESS else DIVERTED
    if not bounded_form or needed_limit in call.session.limits:
        return
    if call.starter:
        bounded_form = f"{_line(call.starter)} {bounded_form}"
    call.session.effects.append(Effect(RUN, " ".join(call.starter + call.words), hazard, bounded_form))


def _form_that_ends(call: Call) -> str:
    """Return what to run in place of a command that never ends, or an empty string for any other command."""
    program = call.program
    options, operands = call.split()
    if program == "tail" and options.has("-f -F --follow") and "--pid" not in options:
        return _line(["tail", "-n", str(_LINES), *call.operands("-n -c -s")])
    if program == "journalctl" and options.has("-f --follow"):
        return _with_log_bound(call, "-n")
    if program in _LOG_READERS and "logs" in operands and _follows_log(call):
        return _with_log_bound(call, "--tail")
    if program in ("kubectl", "oc") and "get" in operands and options.has("-w --watch"):
        return _line(_without(call.words, "-w", "--watch"))
    if program in ("docker", "podman", "docker-compose"):
        is_compose = program == "docker-compose" or "compose" in operands[:1]
        ends_by_itself = options.has("-d --detach --wait --no-start --exit-code-from --abort-on-container-exit")
        if is_compose and "up" in operands and not ends_by_itself:
            return _line([*call.words, "--detach"])
        if operands[:1] == ["stats"] and "--no-stream" not in options:
            return _line([*call.words, "--no-stream"])
    if program == "watch":
        return " ".join(call.operands("-n --interval", stop_at_operand=True))
    if program == "ping" and not _ping_ends(call):
        return _line(["ping", "-c", "4", *call.words[1:]])
    if program == "top" and not options.has("-n -l"):
        return f"ps aux | head -n {_LINES}"
    if program in _WATCHING_TOOLS and not {"--watch", "--watchAll"}.isdisjoint(call.words):
        return _line(_without(call.words, "--watch", "--watchAll"))
    return ""


def _ping_ends(call: Call) -> bool:
    options, _ = call.split("-n")
    # On Windows `-n` takes a count. Elsewhere it only turns the lookup of names off.
    if options.first_value("-n").isdigit():
        return True
    options, _ = call.split()
    return options.has("-c -w")


def _follows_log(call: Call) -> bool:
    # Before `logs`, Compose's `-f` names a file.
    options, _ = call.split("", call.words.index("logs") + 1)
    return options.has("-f --follow") and "false" not in options.values_of("--follow")


def _with_log_bound(call: Call, bound: str) -> str:
    """Return a command that reads a log, with no following and with a bound on its lines."""
    start = call.words.index("logs") + 1 if "logs" in call.words else 1
    rest = _without(call.words[start:], "--follow", "--follow=true")
    # An `f` may stand among other letters, as in `-fu`.
    rest = [word.replace("f", "") if _is_short_options(word) else word for word in rest]
    rest = _without(rest, "-")
    if not any(word.startswith(("--tail", "--lines", "-n")) for word in rest) or call.program in ("kubectl", "oc"):
        rest = [bound, str(_LINES), *rest]
    return _line([*call.words[:start], *rest])


def _is_short_options(word: str) -> bool:
    return word.startswith("-") and word[1:].isalpha() and len(word) <= 4


def _is_server(call: Call, operands: list[str]) -> bool:
    if call.program in ("npm", "pnpm", "yarn", "bun"):
        return first_word(_without(operands, "run")) in _SERVER_SCRIPTS
    words = [call.program, *operands]
    if "runserver" in operands and any(word.endswith(("manage.py", "django-admin")) for word in words):
        return True
    starts = [phrase.split() for phrase in _SERVERS.split(", ")]
    return words == ["vite"] or any(words[: len(start)] == start for start in starts)


def _log(call: Call) -> str:
    options, operands = call.split()
    if call.program == "journalctl":
        if options.has("-n --lines -S --since -e --disk-usage --list-boots"):
            return ""
        return _with_log_bound(call, "-n")
    if "logs" not in operands or options.has("--tail --since --since-time --limit-bytes"):
        return ""
    if "-n" in options and call.program not in ("kubectl", "oc"):  # To those two, it names a namespace.
        return ""
    return _with_log_bound(call, "--tail")


def _cat(call: Call) -> str:
    for path in call.operands():
        place = call.session.likeliest_place(path)
        if place in _ENDLESS_DEVICES:
            return _line(["head", "-c", "1000", path])
        if UNSEEN not in place and os.path.isfile(place) and os.path.getsize(place) > _MOST_FILE_BYTES:
            return _line(["head", "-c", "20000", path])
    return ""


def _find(call: Call) -> str:
    words = _without(call.words[1:], "-H", "-L", "-P")
    roots = []
    while words and not words[0].startswith(("-", "(", "!")):
        roots.append(words.pop(0))
    if any(word in _FIND_ACTIONS for word in words):
        return ""
    if any(_is_whole_machine(call, root) for root in roots):
        return _cut_short(["find", *roots, "-maxdepth", "3", *words])
    is_selective = any(word in _FIND_TESTS or word.startswith("-exec") for word in words)
    if not is_selective and _holds_many_files(call, roots):
        return _cut_short(call.words)
    return ""


def _listing(call: Call) -> str:
    """Bound `ls -R`, `tree` and `du`, which print a line for each file or folder."""
    options, folders = call.split("-L -I -P --max-depth" if call.program == "tree" else "")
    if call.program == "ls" and not options.has("-R --recursive"):
        return ""
    if call.program == "tree" and options.has("-L -I -P --gitignore"):
        return ""
    if call.program == "du" and options.has("-s -d --summarize --max-depth"):
        return ""
    if _holds_many_files(call, folders):
        return _cut_short(call.words)
    return ""


def _search(call: Call) -> str:
    """Bound a search of the whole machine, and one whose pattern matches every line."""
    options, operands = call.split("-e -f -m -A -B -C -g -t -T --include --exclude --exclude-dir --glob --type")
    is_recursive = call.program == "rg" or options.has("-r -R --recursive")
    if not is_recursive or options.has("-q --quiet"):
        return ""
    patterns = options.values_of("-e")
    if not patterns and operands and not options.has("-f --files"):
        patterns = [operands.pop(0)]
    if any(_is_whole_machine(call, path) for path in operands):
        return _cut_short(call.words)
    matches_all = any(pattern in ("", ".", ".*", "^") for pattern in patterns)
    if matches_all and not options.has("-l -c") and all(call.names_folder(path) for path in operands):
        return _cut_short(call.words)
    return ""


def _yes(call: Call) -> str:
    return _cut_short(call.words)


def _note_git(call: Call) -> None:
    """Flag a log or a diff that nothing narrows. Whether it is long is left to the guard, which can ask Git."""
    git_options, words = call.split("-C -c", stop_at_operand=True)
    if not words or "-C" in git_options:
        return
    options, operands = call.split("", len(call.words) - len(words) + 1)
    if words[0] == "log" and not operands:
        has_count = any(name[1:].isdigit() for name in options)
        if not has_count and not options.has("-n --max-count --since --after --grep --author -S -G -L"):
            _flag(call, LONG_LOG, _line([*call.words, "-n", "20"]))
    elif words[0] == "diff" and operands in ([], ["HEAD"]) and not options.has(_SUMMARY_OPTIONS):
        _flag(call, LONG_DIFF, _line([*call.words, "--stat"]))


def _is_whole_machine(call: Call, path: str) -> bool:
    place = os.path.normpath(call.session.likeliest_place(path))
    return place in ("/", "/usr", "/var", "/home", "/Users", "/proc", "/sys", call.session.variables["HOME"])


def _holds_many_files(call: Call, folders: list[str]) -> bool:
    count = 0
    for folder in folders or ["."]:
        place = call.session.likeliest_place(folder)
        if UNSEEN in place:
            continue
        if _is_whole_machine(call, folder):
            return True
        for _, subfolders, files in os.walk(place):
            count += len(subfolders) + len(files)
            if count > _MOST_LISTED_FILES:
                return True
    return False


def _without(words: list[str], *unwanted: str) -> list[str]:
    return [word for word in words if word not in unwanted]


def _cut_short(words: list[str]) -> str:
    return f"{_line(words)} | head -n {_LINES}"


def _line(words: list[str]) -> str:
    import shlex  # Only a command that is turned back needs it.

    return shlex.join(word.replace(UNSEEN, "…") for word in words)


# Each program that can flood, with the function that returns its bounded form, or an empty string if it needs none.
_FLOODING: dict[str, Callable[[Call], str]] = {
    **dict.fromkeys((*_LOG_READERS, "journalctl"), _log),
    **dict.fromkeys(("ls", "tree", "du"), _listing),
    **dict.fromkeys(("grep", "egrep", "rg"), _search),
    "cat": _cat,
    "find": _find,
    "yes": _yes,
}
