"""Looks through the programs that only start another, and sends each command to what knows its effects."""

import os
from collections.abc import Callable

from depone.guard import boundary, patches
from depone.guard.effects import UNSEEN, WIPE, WRITE, Unreadable
from depone.guard.shell import files, gitcommands, hazards, network
from depone.guard.shell.session import Call, Session, has, values
from depone.guard.shell.words import escapes

# Begins an input that is a file, whose path follows.
FROM_FILE = UNSEEN + "<"
# Each with its options that take a value, and the number of operands before the command.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "unbuffer", "chronic", "coproc"), ("", 0)),
    "exec": ("-a", 0),
    "time": ("-f -o", 0),
    "sudo": ("-u -g -h -p -C -D -U --user --group --chdir", 0),
    "doas": ("-u", 0),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "taskset": ("", 1),
    "strace": ("-o -e -p -s", 0),
    "xvfb-run": ("-s -n", 0),
    "cross-env": ("", 0),
    "corepack": ("", 0),
    **dict.fromkeys(("npx", "bunx", "pnpx"), ("-p --package", 0)),
    "uvx": ("--from --with -p --python", 0),
}
_RUNNERS = {
    "uv",
    "poetry",
    "pipx",
    "pipenv",
    "pdm",
    "hatch",
    "rye",
    "conda",
    "micromamba",
    "bundle",
    "npm",
    "pnpm",
    "yarn",
}
_RUNNER_OPTIONS = (
    "--with --from --spec --python -p -n --name --group --extra --project --directory --package --env-file"
)
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su", "script", "flock", "pwsh", "powershell"}
_MOST_DEPTH = 50


def run(call: Call) -> str:
    """Notes the command's effects, and gives what it prints."""
    program = call.program
    if call.depth > _MOST_DEPTH:
        raise Unreadable("This command is nested too deeply.")
    if program in _WRAPPERS:
        return _wrapper(call)
    if program in _RUNNERS and (words := call.split(_RUNNER_OPTIONS, stop=True)[1]):
        if words[0] in ("exec", "dlx") or (words[0] == "run" and program not in ("npm", "pnpm", "yarn")):
            return _inner(call, call.split(_RUNNER_OPTIONS, len(call.words) - len(words) + 1, stop=True)[1])
    if program.rstrip("0123456789.") in ("python", "py") and "-m" in call.words[1:5]:
        return _inner(call, call.words[call.words.index("-m") + 1 :])
    if program in _SHELLS:
        return _shell(call)
    if program in _SPECIAL:
        return _SPECIAL[program](call)
    if program == "git":
        return gitcommands.run(call, _patch)
    hazards.note(call)
    (files.PROGRAMS.get(program) or network.PROGRAMS.get(program) or files.unknown)(call)
    fed = program == "tee" or (program == "cat" and len(call.words) == 1)
    return call.stdin if fed else FROM_FILE + call.session.places(call.words[-1])[0] if program == "cat" else UNSEEN


def _inner(call: Call, words: list[str], session: Session | None = None) -> str:
    return run(Call(words, session or call.session, call.stdin, call.follow, call.depth + 1)) if words else UNSEEN


def _wrapper(call: Call) -> str:
    valued, skipped = _WRAPPERS[call.program]
    (options, words), session = call.split(valued, stop=True), call.session.child()
    if call.program == "command" and has(options, "-v -V"):
        return UNSEEN
    for folder in values(options, "-C --chdir" if call.program == "env" else "-D --chdir"):
        session.enter(folder)
    words = [*" ".join(values(options, "-S --split-string")).split(), *words[skipped:]]
    while words and "=" in words[0]:
        name, _, session.variables[name] = words.pop(0).partition("=")
    if words and call.program in ("npx", "bunx", "pnpx", "uvx") and not words[0].startswith("@"):
        words[0] = words[0].partition("@")[0]
    return _inner(call, words, session)


def _shell(call: Call) -> str:
    words = ["-c" if word.lower() in ("-command", "--command") else word for word in call.words]
    at = next((at for at, word in enumerate(words) if word[:1] == "-" and word[1:2] != "-" and "c" in word), None)
    session = call.session.child()
    if at is not None:
        rest = [word for word in words[at + 1 :] if word[:1] != "-"] or [""]
        session.variables |= {str(number): word for number, word in enumerate(rest[1:])} | {"@": " ".join(rest[2:])}
        return call.follow(rest[0], session)
    options, operands = call.split("-o -O", stop=True)
    if call.program == "flock":
        return _inner(call, operands[1:])
    if operands and operands[0] not in ("-", "/dev/stdin") and "-s" not in options:
        return _script(call, operands[0], session)
    fed = call.stdin
    return _script(call, fed[len(FROM_FILE) :], session) if fed.startswith(FROM_FILE) else call.follow(fed, session)


def _script(call: Call, path: str, session: Session) -> str:
    """A script that this very line wrote is followed. Any other is left to the tree comparison."""
    call.read([path])
    return call.follow(session.texts.pop(os.path.normpath(session.places(path)[0]), ""), session) + UNSEEN


def _source(call: Call) -> str:
    return _script(call, call.words[1], call.session) if call.words[1:] else ""


def _eval(call: Call) -> str:
    return call.follow(" ".join(call.words[1:]), call.session)


def _watch(call: Call) -> str:
    return call.follow(" ".join(call.split("-n --interval", stop=True)[1]), call.session.child())


def _trap(call: Call) -> str:
    return call.follow("".join(call.split()[1][:1]), call.session.child())


def _echo(call: Call) -> str:
    flags = [word for word in call.words[1:2] if word in ("-n", "-e", "-ne", "-en", "-E")]
    text = " ".join(call.words[1 + len(flags) :])
    return (escapes(text) if "e" in "".join(flags) else text) + "\n"


def _printf(call: Call) -> str:
    form, *given = call.words[1:] or [""]
    form = escapes(form)
    return "".join(form.replace("%s", word) for word in given) if form.count("%") == 1 else form + UNSEEN * bool(given)


def _mktemp(call: Call) -> str:
    options, names = call.split("-p")
    folder = [*values(options, "-p --tmpdir"), "." * bool(names and "-t" not in options)][0]
    place = os.path.join(call.session.places(folder or boundary.temporary_folders()[0])[0], *names[:1] or ["tmp.new"])
    call.session.made.update([os.path.normpath(place)] * has(options, "-d --directory"))
    return place


def _xargs(call: Call) -> str:
    options, words = call.split("-I -n -P -L -d -s -a -E --max-args --max-procs --delimiter", stop=True)
    given = [UNSEEN] if UNSEEN in call.stdin else call.stdin.split()
    for mark in values(options, "-I")[:1]:
        return "".join(_inner(call, [word.replace(mark, one) for word in words]) for one in given)
    return _inner(call, [*words, *given] if words else [])


def _find(call: Call) -> str:
    """With a filter it names files that the line does not show. Without one it names all."""
    words = [word for word in call.words[1:] if word not in ("-H", "-L", "-P")]
    roots = words[: next((at for at, word in enumerate(words) if word[:1] in "-(!"), len(words))] or ["."]
    filters = ("-name", "-iname", "-path", "-ipath", "-regex", "-empty", "-mtime", "-mmin", "-size", "-newer")
    some = any(word in filters for word in words)
    found = [os.path.join(root, UNSEEN) if some else root for root in roots]
    call.touch(WRITE if some else WIPE, found if "-delete" in words else [])
    for at in (at for at, word in enumerate(words) if word in ("-exec", "-execdir", "-ok")):
        end = next((end for end in range(at, len(words)) if words[end] in (";", "+")), len(words))
        command = words[at + 1 : end]
        command[1:1] = ["-r"] * (command[:1] == ["rm"])
        for path in found:
            _inner(call, [word.replace("{}", path) for word in command])
    return UNSEEN


def _patch(call: Call, sources: list[str], strip: int | None = None) -> None:
    fed = call.stdin
    texts = [call.text_of(source) for source in sources if source != "-"]
    texts = texts or [call.text_of(fed[len(FROM_FILE) :]) if fed.startswith(FROM_FILE) else fed]
    call.write(path for text in texts for path in patches.paths_in(text, strip))


def _patch_program(call: Call) -> str:
    options, operands = call.split("-p -i -d -o --strip --input --directory --output")
    call.session = call.session.child()
    for folder in values(options, "-d --directory"):
        call.session.enter(folder)
    depths = [int(depth) for depth in values(options, "-p --strip") if depth.isdecimal()]
    if "--dry-run" not in options:
        call.write([*operands[:1], *values(options, "-o --output")])
        if not operands:
            _patch(call, values(options, "-i --input"), *depths[:1])
    return UNSEEN


def _apply_patch(call: Call) -> str:
    call.stdin = call.words[1] if call.words[1:] else call.stdin
    _patch(call, [])
    return UNSEEN


_SPECIAL: dict[str, Callable[[Call], str]] = {
    "source": _source,
    ".": _source,
    "eval": _eval,
    "watch": _watch,
    "trap": _trap,
    "echo": _echo,
    "printf": _printf,
    "pwd": lambda call: call.session.folders[0],
    "mktemp": _mktemp,
    "xargs": _xargs,
    "find": _find,
    "patch": _patch_program,
    "apply_patch": _apply_patch,
    "applypatch": _apply_patch,
}
