"""What the programs that work on files read and write."""

import itertools
import os
from collections.abc import Callable

from depone.guard.effects import UNSEEN, WIPE, WRITE, WRITE_ALL, Effect
from depone.guard.shell.session import Call, Options

# These name a file without showing what is in it.
_NAMING = "ls stat test [ file which type du df wc basename dirname realpath readlink tree true false : ssh-add"
_SHOWING = "cat tac less more head tail nl od xxd hexdump strings base64 bat cut diff cmp paste rev get-content gc"
# Each rewrites the files that it is given: always, or with one of these options.
_FORMATTERS = {"gofmt": "-w", "goimports": "-w", "prettier": "-w --write", "clang-format": "-i", "dos2unix": ""}
_RECURSIVE_REMOVERS = ("remove-item", "ri", "del", "rimraf", "trash")
_BACKUP_SUFFIXES = ("", ".bak", ".backup", ".orig", ".old", ".tmp")
_LONGEST_NAME = 255
# Past this many files of a copied folder, the comparison of trees judges the rest.
_MOST_COPIED_FILES = 2000


def note_unknown_program(call: Call) -> None:
    """Note that a program may show any file that it is given, and that a formatter rewrites its files."""
    for previous, word in itertools.pairwise(call.words):
        if "env-file" in previous + word:
            continue  # The program takes this file as its own settings.
        path = word.rpartition("=")[2].lstrip("@")
        if len(path) <= _LONGEST_NAME and not path.startswith("-") and call.exists(path):
            call.read([path])
    if call.program in _FORMATTERS:
        rewriting_options = _FORMATTERS[call.program]
        options, operands = call.split("--config --ignore-path")
        if not rewriting_options or options.has(rewriting_options):
            call.write(path for path in operands if call.exists(path))


def _no_effect(call: Call) -> None:
    """Note nothing, for a program that only names files."""


def _show(call: Call) -> None:
    call.read(call.operands())


def _remove(call: Call) -> None:
    """Note the effects of `rm` and its like."""
    options, paths = call.split()
    if call.program in _RECURSIVE_REMOVERS or options.has("-r -R --recursive"):
        call.affect(WIPE, paths)
        return
    for path in paths:
        may_be_folder = any(call.session.is_folder(place) for place in call.session.places(path))
        if may_be_folder or UNSEEN in path:
            call.write([path])  # Without `-r`, nothing below a folder is removed.
        else:
            # Unlike a write, a wipe changes nothing that is not there, and leaves the target of a link alone.
            call.affect(WIPE, [path])


def transfer(call: Call, start: int = 1, program: str = "") -> None:
    """Note the effects of cp, mv, ln or install. `start` and `program` are for `git mv`, whose words begin later."""
    program = program or call.program
    valued = "-t --target-directory -S"
    if program == "install":
        valued += " -m -o -g"
    options, operands = call.split(valued, start)
    if program == "install" and "-d" in options:
        _make_folder(call)
        return
    for source, destination in _sources_and_destinations(call, program, options, operands):
        if program == "ln":
            _link(call, source, destination, symbolic=options.has("-s --symbolic"))
            continue
        if program == "cp" and _starts_env_file_from_sample(call, source, destination):
            continue
        if program in ("mv", "move-item"):
            call.affect(WRITE_ALL, [source])  # A move changes both ends.
        else:
            call.read([source])
        call.write(_copied_files(call.session.likeliest_place(source), destination))
        if call.names_folder(source):
            call.session.note_new_folder(destination)


def _sources_and_destinations(call: Call, program: str, options: Options, operands: list[str]) -> list[tuple[str, str]]:
    """Return each source of a copy, move or link, with the path at which it arrives."""
    target_folders = options.values_of("-t --target-directory")
    sources = operands
    if target_folders:
        target = target_folders[0]
    elif len(operands) > 1:
        sources = operands[:-1]
        target = operands[-1]
    elif program == "ln":
        target = "."
    else:
        return []
    if not target:
        return []
    is_folder = bool(target_folders) or len(sources) > 1 or call.names_folder(target)
    is_taken_as_file = options.has("-T --no-target-directory") or (program == "ln" and "-n" in options)
    if is_taken_as_file or not is_folder:
        return [(source, target) for source in sources]
    pairs = []
    for source in sources:
        name = os.path.basename(source.rstrip("/"))
        pairs.append((source, os.path.join(target, name)))
    return pairs


def _starts_env_file_from_sample(call: Call, source: str, destination: str) -> bool:
    """Return whether a copy is like `cp .env.example .env`, and so neither shows nor replaces a credential."""
    if not os.path.basename(destination).startswith(".env") or call.exists(destination):
        return False
    return source.endswith((".example", ".sample", ".template", ".dist"))


def _link(call: Call, source: str, link: str, *, symbolic: bool) -> None:
    """Note a new link, and remember it, so that a later write through it is judged where it leads."""
    session = call.session
    link_place = session.likeliest_place(link)
    if call.exists(link):
        call.affect(WIPE, [link])
    else:
        call.write([link])
    if symbolic:
        target = os.path.join(os.path.dirname(link_place), source)
    else:
        call.write([source])  # Nothing shows later that a hard link is the same file.
        target = session.likeliest_place(source)
    session.links[os.path.normpath(link_place)] = target


def _copied_files(source: str, destination: str) -> list[str]:
    """Return the paths at which a file, or the files of a folder, arrive."""
    if UNSEEN in source or not os.path.isdir(source):
        return [destination]
    arrivals: list[str] = []
    for folder, _, names in os.walk(source):
        arrivals += [os.path.join(destination, os.path.relpath(folder, source), name) for name in names]
        if len(arrivals) > _MOST_COPIED_FILES:
            break
    if not arrivals:
        return [os.path.join(destination, UNSEEN)]
    return arrivals[:_MOST_COPIED_FILES]


def _make_folder(call: Call) -> None:
    for path in call.operands("-m --mode"):
        if not call.exists(path):
            call.write_into(path)
        call.session.note_new_folder(path)


def _writer(valued: str = "", start: int = 0, end: int | None = None) -> Callable[[Call], None]:
    """Return the handler of a program that writes its operands from `start` to `end`."""

    def note_effects(call: Call) -> None:
        call.write(call.operands(valued)[start:end])

    return note_effects


def _set_mode(call: Call) -> None:
    """Note the effects of chmod, chown or chgrp."""
    options, operands = call.split()
    # The first operand is the mode or the owner, unless that looks like an option or comes from another file.
    if options.has("-x -w -r --reference"):
        paths = operands
    else:
        paths = operands[1:]
    if options.has("-R --recursive"):
        call.affect(WRITE_ALL, paths)
    else:
        call.write(paths)


def _tee(call: Call) -> None:
    for path in call.operands():
        call.write([path])
        place = os.path.normpath(call.session.likeliest_place(path))
        call.session.texts[place] = call.stdin


def _text_filter(valued: str, script_options: str, in_place_options: str = "") -> Callable[[Call], None]:
    """Return the handler of a program such as sed or grep, which reads its files unless it edits them in place.

    Its first operand is a script or a pattern, unless one of `script_options` gives that.
    """

    def note_effects(call: Call) -> None:
        if in_place_options:
            call.words = _without_backup_suffixes(call.words)
        options, paths = call.split(f"{valued} {script_options}")
        if not options.has(script_options):
            paths = paths[1:]
        edits_in_place = options.has(in_place_options)
        if call.program in ("awk", "gawk") and "inplace" not in call.words:
            edits_in_place = False  # Its `-i` includes a library, and only that one edits.
        if edits_in_place:
            call.write(paths)
        else:
            call.read(paths)

    return note_effects


def _without_backup_suffixes(words: list[str]) -> list[str]:
    """Return a command without the suffix that follows -i. On macOS that is a word of its own, and often empty."""
    kept: list[str] = []
    for word in words:
        previous = kept[-1] if kept else ""
        follows_option = previous.startswith("-") and previous.endswith(("i", "I"))  # As in `-i` and `-Ei`.
        if not (follows_option and word in _BACKUP_SUFFIXES):
            kept.append(_without_backup_suffix(word))
    return kept


def _without_backup_suffix(word: str) -> str:
    """Return `-i` for `-i.bak`, and any other word as it is."""
    if word.startswith("-") and "i." in word[:6]:
        return word.partition(".")[0]
    return word


def _sort(call: Call) -> None:
    options, operands = call.split("-o --output -k -t")
    call.read(operands)
    call.write(options.values_of("-o --output"))


def _dd(call: Call) -> None:
    call.read(word.removeprefix("if=") for word in call.words if word.startswith("if="))
    call.write(word.removeprefix("of=") for word in call.words if word.startswith("of="))


def _tar(call: Call) -> None:
    """Note the folder that tar unpacks into, or else the files that it packs and the archive."""
    if len(call.words) > 1:
        # Its first word holds options even without a dash, as in `tar xf`.
        call.words[1] = "-" + call.words[1].removeprefix("-")
    options, operands = call.split("-f -C --file --directory --exclude")
    if options.has("-x --extract"):
        for folder in options.values_of("-C --directory") or ["."]:
            call.write_into(folder)
    elif options.has("-c -r -u --create"):
        call.read(operands)
        call.write(options.values_of("-f --file"))


def _unzip(call: Call) -> None:
    options, _ = call.split("-d")
    for folder in options.values_of("-d"):
        call.write_into(folder)


def _sqlite(call: Call) -> None:
    """Note a write if the database is one of Depone's. A query cannot be told from an update, so others are let be."""
    operands = call.operands()
    if not operands:
        return
    for place in call.session.places(operands[0]):
        folders = place.split(os.sep)[:-1]
        if folders and folders[-1] == "depone":
            call.session.effects.append(Effect(WRITE, place))


def _writing_cmdlet(call: Call) -> None:
    """Note the write of a PowerShell cmdlet. Its file follows an option that names it, or else comes first."""
    path_position = 1
    for position, word in enumerate(call.words):
        if word.lower() in ("-path", "-filepath", "-literalpath"):
            path_position = position + 1
            break
    if path_position < len(call.words):
        call.write([call.words[path_position]])


_GREP_VALUED = "-m -A -B -C -g -t -T --include --exclude --exclude-dir --glob --type --max-count"
# Each program, with the function that notes its effects.
PROGRAMS: dict[str, Callable[[Call], None]] = {
    **dict.fromkeys(_NAMING.split(), _no_effect),
    **dict.fromkeys(_SHOWING.split(), _show),
    **dict.fromkeys(("rm", "unlink", "rmdir", "trash", "rimraf", "remove-item", "ri", "del"), _remove),
    **dict.fromkeys(("cp", "mv", "ln", "install", "ditto", "copy-item", "move-item"), transfer),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _set_mode),
    **dict.fromkeys(("set-content", "add-content", "out-file", "new-item", "clear-content"), _writing_cmdlet),
    **dict.fromkeys(("grep", "egrep", "fgrep", "rg"), _text_filter(_GREP_VALUED, "-e -f --regexp --file")),
    **dict.fromkeys(("sed", "gsed"), _text_filter("", "-e -f --expression --file", "-i -I --in-place")),
    **dict.fromkeys(("perl", "ruby"), _text_filter("-I -M", "-e -E", "-i")),
    **dict.fromkeys(("awk", "gawk"), _text_filter("-F -v -i", "-f", "-i")),
    **dict.fromkeys(("ed", "ex", "vi", "vim", "nvim", "nano", "sponge", "gzip", "gunzip"), _writer("-c")),
    "jq": _text_filter("", "-f"),
    "yq": _text_filter("", "", "-i --inplace"),
    "mkdir": _make_folder,
    "touch": _writer("-d -r -t"),
    "truncate": _writer("-s -r --size"),
    "shred": _writer("-n -s"),
    "uniq": _writer("-f -s -w", start=1),
    "zip": _writer("-x", end=1),
    "tee": _tee,
    "sort": _sort,
    "dd": _dd,
    "tar": _tar,
    "unzip": _unzip,
    "sqlite3": _sqlite,
}
