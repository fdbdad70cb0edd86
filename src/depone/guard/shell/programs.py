"""Looks through the programs that only start another, and sends each command to what knows its effects.

A function here that returns text returns what the command prints, with UNSEEN for what the line does not show.
"""

import os
from collections.abc import Callable

from depone.guard import boundary, patches
from depone.guard.effects import UNSEEN, WIPE, WRITE, Unreadable
from depone.guard.shell import bounds, files, gitcommands, hazards, network
from depone.guard.shell.session import TIMED, Call, Options, Session, first_word
from depone.guard.shell.words import expand_escapes

# Begins an input that is a file, whose path follows.
FROM_FILE = UNSEEN + "<"
# Programs that only start another.
# Each with its options that take a value, and the number of operands before the command.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "unbuffer", "chronic", "coproc"), ("", 0)),
    # These three are zsh's, and the four after them are usual on macOS.
    "noglob": ("", 0),
    "nocorrect": ("", 0),
    "repeat": ("", 1),
    "caffeinate": ("-t -w", 0),
    "arch": ("-arch -e -d", 0),
    "xcrun": ("--sdk -sdk --toolchain", 0),
    "gtimeout": ("-s -k --signal --kill-after", 1),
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
    "uvx": ("--from --with -p --python --directory", 0),
}
# Package managers, which start another program after `run`, `exec` or `dlx`.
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
    "--with --from --spec --python -p -n --name --group --extra --project --directory --package --env-file -C --dir "
    "--cwd --with-requirements --with-editable --only-group --no-group --index --cache-dir --config-file --filter"
)
# With one of these, a package manager changes folder before it starts the program.
_RUNNER_FOLDER_OPTIONS = "--directory -C --dir --cwd"
# These change no file. Nor do those in `files.PROGRAMS`, beyond what is noted of them, unless they take a script.
_INERT = ("date", "sleep", "whoami", "id", "uname", "nproc", "tr", "seq", "column", "comm", "ps", "fd", "curl", "wget")
_SCRIPTED = ("perl", "ruby", "awk", "gawk", "sqlite3", "ed", "ex", "vi", "vim", "nvim", "unzip")
_POSIX_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash"}
_SHELLS = _POSIX_SHELLS | {"fish", "su", "script", "flock", "pwsh", "powershell"}
_SHELL_OPTIONS = "-o -O --rcfile --init-file --emulate"
_FLOCK_OPTIONS = "-w -E --wait --timeout --conflict-exit-code"
_FIND_FILTERS = ("-name", "-iname", "-path", "-ipath", "-regex", "-empty", "-mtime", "-mmin", "-size", "-newer")
_XARGS_OPTIONS = "-I -J -n -P -L -R -S -d -s -a -E --max-args --max-procs --delimiter"
_MOST_DEPTH = 50


def run(call: Call) -> str:
    """Note a command's effects, and return what it prints. Raises Unreadable if it is nested too deeply."""
    program = call.program
    if call.depth > _MOST_DEPTH:
        raise Unreadable("This command is nested too deeply.")
    if program in _WRAPPERS:
        return _wrapper(call)
    started = _command_started_by(call)
    if started is not None:
        options, words = started
        session = call.session.subshell()
        for folder in options.values_of(_RUNNER_FOLDER_OPTIONS):
            session.enter(folder)
        return _run_inner(call, words, session)
    if call.session.wants_bounds:
        bounds.note(call)
    if program in _SHELLS:
        return _shell(call)
    if program in _SPECIAL:
        return _SPECIAL[program](call)
    if program == "git":
        return gitcommands.run(call, _note_patches)
    hazards.note(call)
    if program in files.PROGRAMS:
        files.PROGRAMS[program](call)
    elif program in network.PROGRAMS:
        network.PROGRAMS[program](call)
    else:
        files.note_unknown_program(call)
    if program in _SCRIPTED or (program not in files.PROGRAMS and program not in _INERT):
        call.may_write_anything()
    return _output_of(call)


def _command_started_by(call: Call) -> tuple[Options, list[str]] | None:
    """Return the options of `uv run`, `python -m` or their like, and the words of the command that it starts.

    None means another command.
    """
    if call.program in _RUNNERS:
        options, words = call.split(_RUNNER_OPTIONS, stop_at_operand=True)
        if words[:2] == ["tool", "run"]:
            words = words[1:]
        action = first_word(words)
        # To these three, `run` names a script in package.json, and no program.
        runs_a_program = action == "run" and call.program not in ("npm", "pnpm", "yarn")
        if runs_a_program or action in ("exec", "dlx"):
            after_action = len(call.words) - len(words) + 1
            later_options, started_words = call.split(_RUNNER_OPTIONS, after_action, stop_at_operand=True)
            return Options(options | later_options), started_words
    is_python = call.program.rstrip("0123456789.") in ("python", "py")
    if is_python and "-m" in call.words:
        # After the name of a script, `-m` is the script's own option.
        options, _ = call.split("-W -X", stop_at_operand=True)
        if "-m" in options:
            return Options(), call.words[call.words.index("-m") + 1 :]
    return None


def _output_of(call: Call) -> str:
    """Return what an ordinary program prints. That is known only where it passes its input or a file on."""
    if call.program == "tee":
        return call.stdin
    if call.program != "cat":
        return UNSEEN
    if len(call.words) == 1:
        return call.stdin
    return FROM_FILE + call.session.likeliest_place(call.words[-1])


def _run_inner(call: Call, words: list[str], session: Session | None = None) -> str:
    """Run a command that `call` starts, with the same input. It has the same session too, unless one is given."""
    if not words:
        return UNSEEN
    inner = Call(words, session or call.session, call.stdin, call.follow, call.depth + 1)
    if call.words[-len(words) :] == words:
        inner.starter = call.starter + call.words[: -len(words)]
    return run(inner)


def _wrapper(call: Call) -> str:
    """Run the command behind a program such as `env` or `sudo`, in the folder and with the variables that it sets."""
    valued, own_operands = _WRAPPERS[call.program]
    options, operands = call.split(valued, stop_at_operand=True)
    if call.program == "command" and options.has("-v -V"):
        return UNSEEN  # This only looks the command up.
    session = call.session.subshell()
    if call.program in ("timeout", "gtimeout"):
        session.limits |= {TIMED}
    folder_options = "-C --chdir" if call.program == "env" else "-D --chdir --directory"
    for folder in options.values_of(folder_options):
        session.enter(folder)
    words = " ".join(options.values_of("-S --split-string")).split()
    words += operands[own_operands:]
    while words and "=" in words[0][1:]:
        assignment = words.pop(0)
        name, _, value = assignment.partition("=")
        session.variables[name] = value
    if words and call.program in ("npx", "bunx", "pnpx", "uvx") and not words[0].startswith("@"):
        words[0] = words[0].partition("@")[0]  # Drop the version from `package@3`.
    return _run_inner(call, words, session)


def _shell(call: Call) -> str:
    """Follow what a shell runs: the line after `-c`, a script, or its input."""
    session = call.session.subshell()
    valued = _FLOCK_OPTIONS if call.program == "flock" else _SHELL_OPTIONS
    options, operands = call.split(valued, stop_at_operand=True)
    after_option = _words_after_command_option(call)
    if after_option is not None and not _passes_arguments_on(call.program, options, operands):
        if UNSEEN in first_word(after_option):
            call.may_write_anything()
        session.set_positional(after_option[1:])
        return call.follow(first_word(after_option), session)
    # Without `-c`, flock takes a file and then a command. So does the `script` of macOS.
    if call.program in ("flock", "script"):
        return _run_inner(call, operands[1:])
    if operands and operands[0] not in ("-", "/dev/stdin") and "-s" not in options:
        return _script(call, operands[0], session)
    if call.stdin.startswith(FROM_FILE):
        return _script(call, call.stdin.removeprefix(FROM_FILE), session)
    if UNSEEN in call.stdin:
        call.may_write_anything()
    return call.follow(call.stdin, session)


def _passes_arguments_on(program: str, options: Options, operands: list[str]) -> bool:
    """Return whether a shell starts a script or a program, so that a later `-c` is an option of that one."""
    if "-c" in options or not operands:
        return False
    if program == "flock":
        return not first_word(operands[1:]).startswith("-")  # Its own `-c` follows the file at once.
    # A word such as `+x` switches an option off.
    return program in _POSIX_SHELLS and not operands[0].startswith("+")


def _words_after_command_option(call: Call) -> list[str] | None:
    """Return the words after a shell's `-c`, `-lc` or `-Command`, other than options. None means that it has none."""
    # Each of PowerShell's options is a whole word, such as `-ExecutionPolicy`.
    joins_options = call.program not in ("pwsh", "powershell")
    for position, word in enumerate(call.words):
        is_short_options = joins_options and word.startswith("-") and not word.startswith("--")
        if word in ("-c", "--command") or word.lower() == "-command" or (is_short_options and "c" in word):
            return [later for later in call.words[position + 1 :] if not later.startswith("-")]
    return None


def _script(call: Call, path: str, session: Session) -> str:
    """Follow a script that this very line wrote. Any other is left to the comparison of trees."""
    call.read([path])
    call.may_write_anything()
    place = os.path.normpath(session.likeliest_place(path))
    # The text is taken out, so that a script that runs itself is followed only once.
    text = session.texts.pop(place, "")
    return call.follow(text, session) + UNSEEN


def _source(call: Call) -> str:
    if len(call.words) == 1:
        return ""
    return _script(call, call.words[1], call.session)


def _eval(call: Call) -> str:
    call.may_write_anything()
    return call.follow(" ".join(call.words[1:]), call.session)


def _watch(call: Call) -> str:
    words = call.operands("-n --interval", stop_at_operand=True)
    return call.follow(" ".join(words), call.session.subshell())


def _trap(call: Call) -> str:
    return call.follow(first_word(call.operands()), call.session.subshell())


def _pwd(call: Call) -> str:
    return call.session.folders[0]


def _echo(call: Call) -> str:
    words = call.words[1:]
    flags = ""
    if first_word(words) in ("-n", "-e", "-ne", "-en", "-E"):
        flags = words.pop(0)
    text = " ".join(words)
    if "e" in flags:
        text = expand_escapes(text)
    return text + "\n"


def _printf(call: Call) -> str:
    """Return what printf prints. Only a format with a single `%s` is filled in."""
    template = expand_escapes(first_word(call.words[1:]))
    arguments = call.words[2:]
    if template.count("%") == 1:
        return "".join(template.replace("%s", argument) for argument in arguments)
    if arguments:
        return template + UNSEEN
    return template


def _mktemp(call: Call) -> str:
    """Return a path that stands for the one that mktemp makes up. It lies in the same folder."""
    options, templates = call.split("-p")
    folder = ""
    if options.has("-p --tmpdir"):
        folder = options.first_value("-p --tmpdir")
    elif templates and "-t" not in options:
        folder = "."
    if not folder:
        folder = boundary.temporary_folders()[0]
    name = templates[0] if templates else "tmp.new"
    place = os.path.join(call.session.likeliest_place(folder), name)
    if options.has("-d --directory"):
        call.session.made_folders.add(os.path.normpath(place))
    return place


def _xargs(call: Call) -> str:
    """Run the command of xargs on the words of its input: once on all, or with `-I` once on each."""
    options, words = call.split(_XARGS_OPTIONS, stop_at_operand=True)
    if UNSEEN in call.stdin:
        items = [UNSEEN]
    else:
        items = call.stdin.split()
    if options.has("-I -J"):
        placeholder = options.first_value("-I -J")
        outputs = []
        for item in items:
            outputs.append(_run_inner(call, [word.replace(placeholder, item) for word in words]))
        return "".join(outputs)
    if not words:
        return UNSEEN
    return _run_inner(call, words + items)


def _find(call: Call) -> str:
    """Note what find deletes, and run what it executes."""
    words = [word for word in call.words[1:] if word not in ("-H", "-L", "-P")]
    roots = _find_roots(words)
    if any(word in _FIND_FILTERS for word in words):
        # With a filter, it finds files that the line does not show.
        found = [os.path.join(root, UNSEEN) for root in roots]
        deletion = WRITE
    else:
        found = roots
        deletion = WIPE
    if "-delete" in words:
        call.affect(deletion, found)
    for position, word in enumerate(words):
        if word in ("-exec", "-execdir", "-ok"):
            command = _find_command(words, position + 1)
            for path in found:
                _run_inner(call, [part.replace("{}", path) for part in command])
    return UNSEEN


def _find_roots(words: list[str]) -> list[str]:
    """Return the folders that find searches, which come before its expression."""
    roots = []
    for word in words:
        if not word or word.startswith(("-", "(", "!")):
            break
        roots.append(word)
    return roots or ["."]


def _find_command(words: list[str], start: int) -> list[str]:
    """Return the command of an `-exec`, whose words begin at `start`."""
    end = start
    while end < len(words) and words[end] not in (";", "+"):
        end += 1
    command = words[start:end]
    if first_word(command) == "rm":
        command.insert(1, "-r")  # A root stands for all below it, and find would run `rm` on each of those.
    return command


def _note_patches(call: Call, patch_files: list[str], strip: int | None = None) -> None:
    """Note a write to each file that some patches touch. Without any `patch_files`, the patch is the input."""
    call.may_write_anything()  # The line may not show the patch.
    texts = [call.text_of(file) for file in patch_files if file != "-"]
    if not texts:
        texts = [_input_text(call)]
    for text in texts:
        call.write(patches.paths_in(text, strip))


def _input_text(call: Call) -> str:
    if call.stdin.startswith(FROM_FILE):
        return call.text_of(call.stdin.removeprefix(FROM_FILE))
    return call.stdin


def _patch(call: Call) -> str:
    """Note the files that the program `patch` writes: the one that it is given, or else those in the patch."""
    options, operands = call.split("-p -i -d -o --strip --input --directory --output")
    call.session = call.session.subshell()  # `-d` changes the folder for this command alone.
    for folder in options.values_of("-d --directory"):
        call.session.enter(folder)
    depths = [int(depth) for depth in options.values_of("-p --strip") if depth.isdecimal()]
    if "--dry-run" in options:
        return UNSEEN
    call.write(operands[:1])
    call.write(options.values_of("-o --output"))
    if not operands:
        strip = depths[0] if depths else None
        _note_patches(call, options.values_of("-i --input"), strip)
    return UNSEEN


def _apply_patch(call: Call) -> str:
    """Note the files that an agent's `apply_patch` writes. The patch is its argument, or else its input."""
    if len(call.words) > 1:
        call.stdin = call.words[1]
    _note_patches(call, [])
    return UNSEEN


# Programs that run other commands, or whose output or input matters.
_SPECIAL: dict[str, Callable[[Call], str]] = {
    "source": _source,
    ".": _source,
    "eval": _eval,
    "watch": _watch,
    "trap": _trap,
    "echo": _echo,
    "printf": _printf,
    "pwd": _pwd,
    "mktemp": _mktemp,
    "xargs": _xargs,
    "find": _find,
    "patch": _patch,
    "apply_patch": _apply_patch,
    "applypatch": _apply_patch,
}
