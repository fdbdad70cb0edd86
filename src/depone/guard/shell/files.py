"""What the programs that work on files read and write."""

import itertools
import os
from collections.abc import Callable

from depone.guard.effects import UNSEEN, WIPE, WRITE, WRITE_ALL, Effect
from depone.guard.shell.session import Call, has, values

# These name a file without showing what is in it.
_NAMING = "ls stat test [ file which type du df wc basename dirname realpath readlink tree true false : ssh-add"
_SHOWING = "cat tac less more head tail nl od xxd hexdump strings base64 bat cut diff cmp paste rev get-content gc"
# Each rewrites the files that it is given: always, or with one of these options.
_FORMATTERS = {"gofmt": "-w", "goimports": "-w", "prettier": "-w --write", "clang-format": "-i", "dos2unix": ""}


def unknown(call: Call) -> None:
    """Any program may show a file that it is given, unless it takes it as its own settings."""
    words = call.words
    named = (
        word.rpartition("=")[2].lstrip("@")
        for before, word in itertools.pairwise(words)
        if "env-file" not in before + word
    )
    call.read(word for word in named if len(word) < 256 and not word.startswith("-") and call.exists(word))
    if call.program in _FORMATTERS:
        options, operands = call.split("--config --ignore-path")
        if not _FORMATTERS[call.program] or has(options, _FORMATTERS[call.program]):
            call.write(filter(call.exists, operands))


def _remove(call: Call) -> None:
    options, paths = call.split()
    if call.program in ("remove-item", "ri", "del", "rimraf"):
        options["-r"] = []
    call.touch(WIPE, paths) if has(options, "-r -R --recursive") else unlink(call, paths)


def unlink(call: Call, paths: list[str]) -> None:
    """What is not there is not changed, and removing a link leaves its target alone."""
    for path in paths:
        folder = any(map(call.session.is_folder, call.session.places(path)))
        call.touch(WRITE if folder or UNSEEN in path else WIPE, [path])


def transfer(call: Call, start: int = 1, program: str = "") -> None:
    """cp, mv, ln and install. A move changes both ends."""
    program, session = program or call.program, call.session
    options, sources = call.split("-t --target-directory -S" + " -m -o -g" * (program == "install"), start)
    named = values(options, "-t --target-directory")
    if program == "install" and "-d" in options:
        return _make_folder(call)
    target = named[0] if named else sources.pop() if len(sources) > 1 else "." if program == "ln" else ""
    into = bool(named) or len(sources) > 1 or target.endswith("/") or session.is_folder(session.places(target)[0])
    into &= not has(options, "-T --no-target-directory") and not (program == "ln" and "-n" in options)
    for source in sources if target else ():
        end = os.path.join(target, os.path.basename(source.rstrip("/"))) if into else target
        first = session.places(end)[0]
        if program == "cp" and os.path.basename(end).startswith(".env") and not call.exists(end):
            if source.endswith((".example", ".sample", ".template", ".dist")):
                continue
        if program == "ln":
            symbolic = has(options, "-s --symbolic")
            call.touch(WIPE if call.exists(end) else WRITE, [end])
            call.write([source] * (not symbolic))
            origin = os.path.join(os.path.dirname(first), source) if symbolic else session.places(source)[0]
            session.links[os.path.normpath(first)] = origin
            continue
        call.touch(WRITE_ALL, [source]) if program in ("mv", "move-item") else call.read([source])
        call.write(_landings(session.places(source)[0], end))
    return None


def _landings(source: str, end: str) -> list[str]:
    """Where a folder's files arrive. Past 2,000 of them, the tree comparison judges the rest."""
    if UNSEEN in source or not os.path.isdir(source):
        return [end]
    found: list[str] = []
    for folder, _, names in os.walk(source):
        found += [os.path.join(end, os.path.relpath(folder, source), name) for name in names]
        if len(found) > 2000:
            break
    return found[:2000] or [os.path.join(end, UNSEEN)]


def _make_folder(call: Call) -> None:
    for path in call.split("-m --mode")[1]:
        call.write([os.path.join(path, UNSEEN)] * (not call.exists(path)))
        call.session.made.update(map(os.path.normpath, call.session.places(path)))


def _writer(valued: str = "", skip: int = 0, most: int | None = None) -> Callable[[Call], None]:
    return lambda call: call.write(call.split(valued)[1][skip:most])


def _set_mode(call: Call) -> None:
    options, operands = call.split()
    modeless = has(options, "-x -w -r --reference")
    call.touch(WRITE_ALL if has(options, "-R --recursive") else WRITE, operands[0 if modeless else 1 :])


def _tee(call: Call) -> None:
    for path in call.split()[1]:
        call.write([path])
        call.session.texts[os.path.normpath(call.session.places(path)[0])] = call.stdin


def _filter(valued: str, scripts: str, in_place: str = "") -> Callable[[Call], None]:
    """A program whose first operand is a script or a pattern, unless an option gives that."""

    def effects(call: Call) -> None:
        # What follows -i is the suffix of a backup, and on BSD an empty word.
        call.words = [w.partition(".")[0] if w[:1] == "-" and "i." in w[:6] else w for w in call.words if w]
        options, operands = call.split(f"{valued} {scripts}")
        paths = operands if has(options, scripts) else operands[1:]
        writes = has(options, in_place) and (call.program not in ("awk", "gawk") or "inplace" in call.words)
        call.write(paths) if writes else call.read(paths)

    return effects


def _sort(call: Call) -> None:
    options, operands = call.split("-o --output -k -t")
    call.read(operands)
    call.write(values(options, "-o --output"))


def _dd(call: Call) -> None:
    call.read(word[3:] for word in call.words if word.startswith("if="))
    call.write(word[3:] for word in call.words if word.startswith("of="))


def _tar(call: Call) -> None:
    call.words[1:2] = ["-" + word.removeprefix("-") for word in call.words[1:2]]
    options, operands = call.split("-f -C --file --directory --exclude")
    if has(options, "-x --extract"):
        call.write(os.path.join(folder, UNSEEN) for folder in values(options, "-C --directory") or ["."])
    elif has(options, "-c -r -u --create"):
        call.read(operands)
        call.write(values(options, "-f --file"))


def _unzip(call: Call) -> None:
    call.write(os.path.join(folder, UNSEEN) for folder in values(call.split("-d")[0], "-d"))


def _database(call: Call) -> None:
    """A query cannot be told from an update, so only Depone's own files are kept from it."""
    places = (place for path in call.split()[1][:1] for place in call.session.places(path))
    call.session.effects += [Effect(WRITE, place) for place in places if "depone" in place.split(os.sep)[-2:-1]]


def _cmdlet(call: Call) -> None:
    words = [word.lower() for word in call.words]
    at = next((at + 1 for at, word in enumerate(words) if word in ("-path", "-filepath", "-literalpath")), 1)
    call.write(call.words[at : at + 1])


_GREP = "-m -A -B -C -g -t -T --include --exclude --exclude-dir --glob --type --max-count"
PROGRAMS: dict[str, Callable[[Call], None]] = {
    **dict.fromkeys(_NAMING.split(), lambda call: None),
    **dict.fromkeys(_SHOWING.split(), lambda call: call.read(call.split()[1])),
    **dict.fromkeys(("rm", "unlink", "rmdir", "rimraf", "remove-item", "ri", "del"), _remove),
    **dict.fromkeys(("cp", "mv", "ln", "install", "copy-item", "move-item"), transfer),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _set_mode),
    **dict.fromkeys(("set-content", "add-content", "out-file", "new-item", "clear-content"), _cmdlet),
    **dict.fromkeys(("grep", "egrep", "fgrep", "rg"), _filter(_GREP, "-e -f --regexp --file")),
    **dict.fromkeys(("sed", "gsed"), _filter("", "-e -f --expression --file", "-i --in-place")),
    **dict.fromkeys(("perl", "ruby"), _filter("-I -M", "-e -E", "-i")),
    **dict.fromkeys(("awk", "gawk"), _filter("-F -v -i", "-f", "-i")),
    **dict.fromkeys(("ed", "ex", "vi", "vim", "nvim", "nano", "sponge", "gzip", "gunzip"), _writer("-c")),
    "jq": _filter("", "-f"),
    "yq": _filter("", "", "-i --inplace"),
    "mkdir": _make_folder,
    "touch": _writer("-d -r -t"),
    "truncate": _writer("-s -r --size"),
    "shred": _writer("-n -s"),
    "uniq": _writer("-f -s -w", 1),
    "zip": _writer("-x", 0, 1),
    "tee": _tee,
    "sort": _sort,
    "dd": _dd,
    "tar": _tar,
    "unzip": _unzip,
    "sqlite3": _database,
}
