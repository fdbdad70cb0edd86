"""Finds the calls of a test runner in the shell lines of a Makefile or a package.json script."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

_WRAPPERS = re.compile(r"env|cross-env|time|uv|poetry|pipenv|pdm|hatch|coverage|python[\d.]*|npx|pnpm|yarn|c8|nyc|node")
_SEPARATORS = frozenset({"&&", "||", ";", "|", "&", "(", ")"})
_PROGRAM_BY_RUNNER = {
    "unittest": "python -m unittest",
    "django": "python manage.py test",
    "django-admin": "python -m django test",
    "node": "node --test",
    "bun": "bun test",
    "playwright": "playwright test",
    "go": "go test",
    "cargo": "cargo test",
}
_MOST_SCRIPT_DEPTH = 4
_PLAIN_WORDS = re.compile(r"[\w./:=,@ -]+")


@dataclass(frozen=True)
class Call:
    """One call of a runner. `before` holds options for Node itself."""

    runner: str
    args: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    before: tuple[str, ...] = ()

    def __str__(self) -> str:
        program = _PROGRAM_BY_RUNNER.get(self.runner, self.runner)
        return f"{program} {shlex.join(self.args)}".strip()


def steps(line: str, scripts: Mapping[str, str] | None = None, depth: int = 0) -> Iterator[list[str]]:
    """Yield the simple commands of a shell line, with `npm run NAME` replaced by that script's own."""
    for step in _simple_commands(line):
        if step[0] == "cd":
            return  # What follows is about another folder.
        called = _script_called_by(step, scripts or {})
        if called is not None and depth < _MOST_SCRIPT_DEPTH:
            yield from steps(called, scripts, depth + 1)
        else:
            yield step


def _simple_commands(line: str) -> list[list[str]]:
    without_redirections = re.sub(r"\s\d?>[>&]?\s*\S+", " ", line)
    lexer = shlex.shlex(without_redirections, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    commands: list[list[str]] = [[]]
    for word in words:
        if word in _SEPARATORS:
            commands.append([])
        else:
            commands[-1].append(word)
    return [command for command in commands if command]


def _script_called_by(step: list[str], scripts: Mapping[str, str]) -> str | None:
    """Return the line of the package's script that a command runs, with the arguments that it is given."""
    if step[0] not in ("npm", "pnpm", "yarn") and step[:2] != ["bun", "run"]:
        return None
    rest = [word for word in step[1:] if word not in ("run", "run-script", "-s", "--silent", "--")]
    if not rest or rest[0] not in scripts:
        return None
    return f"{scripts[rest[0]]} {shlex.join(rest[1:])}"


# Is given the words from some point of a command to its end, and returns the call that begins there, if one does.
CallReader = Callable[[Sequence[str]], Call | None]


def is_one_plain_call(line: str, read_call: CallReader) -> bool:
    """Return whether a shell would do nothing with a line but start a runner, so that a bare call is the same."""
    if not _PLAIN_WORDS.fullmatch(line.strip()):
        return False
    words = line.split()
    if words[0] in ("pytest", "py.test"):
        # A bare call is `python -m pytest`, which also puts the folder on the import path.
        return False
    if re.fullmatch(r"python[\d.]*", words[0]) and words[1:2] == ["-m"]:
        words = words[2:]
    if words[:1] == ["tsx"]:
        # It chooses its own loader, by the version of Node.
        return False
    return bool(words) and read_call(words) is not None


def call_in(step: list[str], read_call: CallReader, exported: Mapping[str, str] | None = None) -> Call | None:
    """Return the call of a runner in a simple command, which may stand behind variables and wrappers."""
    env = dict(exported or {})
    is_wrapped = False
    for index, word in enumerate(step):
        assignment = re.fullmatch(r"([A-Za-z_]\w*)=(.*)", word)
        if assignment:
            env[assignment[1]] = assignment[2]
            continue
        # In `uv run --with pytest`, the word names a package.
        is_a_package = step[index - 1 : index] == ["--with"]
        call = None if is_a_package else read_call([posixpath.basename(word), *step[index + 1 :]])
        if call:
            return _completed(call, env, step[:index])
        is_wrapped = is_wrapped or bool(_WRAPPERS.fullmatch(posixpath.basename(word)))
        if not is_wrapped or word in ("install", "add", "pip"):
            return None
    return None


def _completed(call: Call, env: Mapping[str, str], wrappers: list[str]) -> Call | None:
    """Return a call with its variables and Node's own options, or None if only a shell could say what it means."""
    if any(re.search(r"\$[\w({@]|^\$$|`", word) for word in call.args):
        return None
    known = tuple(sorted((name, value) for name, value in env.items() if "$" not in value and name != "PATH"))
    for_node = wrappers[wrappers.index("node") + 1 :] if "node" in wrappers else []
    return replace(call, env=known, before=tuple(for_node))
