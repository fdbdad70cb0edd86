"""What a Git command would do."""

import os
from collections.abc import Callable

from depone.guard import boundary
from depone.guard.effects import UNSEEN, WRITE_ALL
from depone.guard.shell import files, network
from depone.guard.shell.session import Call, has, values
from depone.guard.workspace import Workspace

_REMOTE = ("clone", "fetch", "pull", "push", "ls-remote", "remote", "submodule")
_VALUED = {
    "checkout": "-b -B --orphan",
    "switch": "-c -C",
    "restore": "-s --source",
    "clean": "-e --exclude",
    "push": "-o --push-option --repo",
    "clone": "-b -c -o --branch --depth --config --filter --origin --reference",
    "config": "-f --file",
    "apply": "-p --directory",
    "worktree": "-b -B",
    "commit": "-m -F -C -c --message --file",
}


def run(call: Call, patch: Callable[[Call, list[str]], None]) -> str:
    general, words = call.split("-C -c --git-dir --work-tree --namespace", stop=True)
    if not words:
        return UNSEEN
    command, start = words[0], len(call.words) - len(words) + 1
    call.session = call.session.child()
    for folder in values(general, "-C"):
        call.session.enter(folder)
    options, operands = call.split(_VALUED.get(command, ""), start)
    for setting in values(general, "-c"):
        if setting.lower().startswith("core.hookspath") and command == "push":
            call.flag("own")
        elif setting.startswith(f"alias.{command}="):
            meaning = setting.partition("=")[2]
            call.follow(meaning[1:] if meaning.startswith("!") else f"git {meaning}", call.session)
    if "--help" in options or "-h" in options:
        return UNSEEN
    hazard = _hazard(call, command, options, operands)
    if hazard and not (hazard in ("discard", "destroy") and _in_scratch(call)):
        call.flag(hazard)
    if command in _REMOTE:
        addresses = operands[1:3] if command in ("remote", "submodule") else operands[:1]
        call.reach(filter(network.is_remote, addresses))
    if command == "clone" and operands:
        name = operands[1] if operands[1:] else os.path.basename(operands[0].rstrip("/")).removesuffix(".git")
        call.write([os.path.join(name, UNSEEN)])
        call.session.made.update(map(os.path.normpath, call.session.places(name)))
    elif command == "mv":
        files.transfer(call, start, "mv")
    elif command == "rm" and not has(options, "--cached -n --dry-run"):
        call.touch(WRITE_ALL, operands)
    elif command in ("apply", "am") and not has(options, "--check --stat --numstat --cached --abort --continue"):
        patch(call, operands)
    elif command in ("show", "diff", "blame", "add", "cat-file"):
        call.read(word.rpartition(":")[2] for word in operands if ":" in word or call.exists(word))
    call.write(values(options, "--output"))
    if command == "rev-parse" and "--show-toplevel" in options and UNSEEN not in call.session.folders[0]:
        workspace = Workspace.around(call.session.folders[0])
        return workspace.root if workspace else UNSEEN
    return UNSEEN


def _hazard(call: Call, command: str, options: dict[str, list[str]], operands: list[str]) -> str:
    force, first = has(options, "-f --force"), "".join(operands[:1])
    if command == "push" and not has(options, "-n --dry-run"):
        rewrites = has(options, "--force-with-lease --force-if-includes --mirror --delete -d --prune")
        if force or rewrites or any(word.startswith(("+", ":")) for word in operands):
            return "force-push"
        return "own" * has(options, "--no-verify")
    if command == "checkout":
        # A name is taken for a branch first, as Git takes it.
        is_path = first in (".", ":/") or "*" in first or (call.exists(first) and not _is_branch(call, first))
        creating = has(options, "-b -B --orphan")
        paths = operands and not creating and ("--" in options or len(operands) > 1 or is_path)
        return "discard" * bool(force or (paths and not has(options, "--ours --theirs")))
    if command == "config":
        changes = len(operands) > 1 or has(options, "--unset --unset-all")
        return "own" * (changes and first != "get" and any(word.lower() == "core.hookspath" for word in operands))
    if command == "update-ref" and first.startswith("refs/depone"):
        return "own"
    if command == "credential":
        return "credential"
    discards = {
        "reset": has(options, "--hard"),
        "restore": has(options, "-W --worktree") or not has(options, "-S --staged"),
        "switch": force or has(options, "--discard-changes"),
        "clean": not has(options, "-n --dry-run"),
        "rm": force and not has(options, "--cached -n --dry-run"),
        "stash": first in ("drop", "clear"),
        "worktree": first == "remove" and force,
        "checkout-index": force,
        "read-tree": has(options, "--reset") and has(options, "-u"),
    }
    destroys = {
        "branch": has(options, "-D") or (force and has(options, "-d --delete")),
        "reflog": first in ("expire", "delete"),
        "gc": any(when in ("now", "all") for when in values(options, "--prune")),
        "prune": not has(options, "-n --dry-run"),
        "update-ref": has(options, "-d"),
        "filter-branch": True,
        "filter-repo": True,
    }
    return "discard" if discards.get(command) else "destroy" if destroys.get(command) else ""


def _is_branch(call: Call, name: str) -> bool:
    workspace = Workspace.around(call.session.folders[0].replace(UNSEEN, ""))
    return bool(workspace and os.path.isfile(os.path.join(workspace.common_dir, "refs", "heads", name)))


def _in_scratch(call: Call) -> bool:
    """Whether it works on another repository, which lies in the temporary folder."""
    own = Workspace.around(call.session.origin)
    return UNSEEN not in "".join(call.session.folders) and all(
        own and own.relative(place) is None and boundary.is_spare(place, [])
        for place in map(os.path.realpath, call.session.folders)
    )
