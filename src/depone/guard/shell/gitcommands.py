"""What a Git command would do."""

import os
from collections.abc import Callable

from depone.guard import boundary
from depone.guard.effects import CLEAN_IGNORED, LEASE, RESTORE, RUN, UNSEEN, WRITE_ALL, Effect
from depone.guard.shell import files, network
from depone.guard.shell.session import Call, Options, first_word
from depone.guard.workspace import Workspace

_REMOTE_COMMANDS = ("clone", "fetch", "pull", "push", "ls-remote", "remote", "submodule")
# These leave the work tree's files as they are.
_INERT_COMMANDS = "status log diff show blame grep branch tag remote fetch ls-files rev-parse rev-list describe config"
# The options of each subcommand that take a value.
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


def run(call: Call, note_patches: Callable[[Call, list[str]], None]) -> str:
    """Note the effects of a Git command, and return what it prints. `note_patches` notes those of patch files."""
    git_options, words = call.split("-C -c --git-dir --work-tree --namespace", stop_at_operand=True)
    if not words:
        return UNSEEN
    command = words[0]
    after_command = len(call.words) - len(words) + 1
    call.session = call.session.subshell()  # `-C` changes the folder for this command alone.
    for folder in git_options.values_of("-C"):
        call.session.enter(folder)
    options, operands = call.split(_VALUED.get(command, ""), after_command)
    for setting in git_options.values_of("-c"):
        _note_setting(call, command, setting)
    if options.has("--help -h"):
        return UNSEEN

    hazard = _hazard(call, command, options, operands)
    is_harmless_here = hazard in ("discard", "destroy") and _is_in_scratch_repository(call)
    if hazard == LEASE:
        _note_push_with_lease(call, operands)
    elif hazard and not is_harmless_here:
        if not (hazard == "discard" and _note_narrow_discard(call, command, options, operands)):
            call.flag(hazard)
    if command not in _INERT_COMMANDS.split():
        call.may_write_anything()
    only_restores_files = hazard == "discard" and not options.has("-f --force --discard-changes")
    if command in ("checkout", "switch") and not options.has("--ours --theirs") and not only_restores_files:
        call.session.branches.append(_branch_entered(options, operands))
    if command in _REMOTE_COMMANDS:
        _note_remotes(call, command, operands)

    if command == "clone" and operands:
        _note_clone(call, operands)
    elif command == "init" and operands:
        call.session.note_new_folder(operands[-1])
    elif command == "worktree" and len(operands) > 1 and operands[0] == "add":
        call.session.note_new_folder(operands[1])
    elif command == "mv":
        files.transfer(call, after_command, "mv")
    elif command == "rm" and not options.has("--cached -n --dry-run"):
        call.affect(WRITE_ALL, operands)
    elif command in ("apply", "am") and not options.has("--check --stat --numstat --cached --abort --continue"):
        note_patches(call, operands)
    elif command in ("show", "diff", "blame", "add", "cat-file"):
        # A file is named by its path, or as in `HEAD:path`.
        call.read(word.rpartition(":")[2] for word in operands if ":" in word or call.exists(word))
    call.write(options.values_of("--output"))

    if command == "rev-parse" and "--show-toplevel" in options:
        return _top_level(call.session.folders[0])
    if words in (["branch", "--show-current"], ["rev-parse", "--abbrev-ref", "HEAD"]):
        return _current_branch(call)
    return UNSEEN


def _branch_entered(options: Options, operands: list[str]) -> str:
    """Return the branch that a checkout or a switch goes to, or an empty string if the command does not name it."""
    new_branch = options.first_value("-b -B -c -C")
    if new_branch:
        return new_branch
    if options.has("-t --track"):
        return ""  # The operand is a remote's branch, from which Git derives the name.
    return first_word(operands)


def _note_narrow_discard(call: Call, command: str, options: Options, operands: list[str]) -> bool:
    """Note a command that discards only ignored files, or the edits to some named files. Return whether it is one."""
    line = " ".join(call.words)
    if command == "clean" and "-X" in options and not options.has("-x -e --exclude"):
        call.session.effects.append(Effect(RUN, line, CLEAN_IGNORED))
        return True
    if command not in ("checkout", "restore") or not options.keys() <= {"--", "-q", "--quiet"}:
        return False
    paths = operands[1:] if operands[:1] == ["HEAD"] else operands
    places = [place for path in paths for place in call.session.places(path)]
    if not places or not all(UNSEEN not in place and os.path.isfile(place) for place in places):
        return False
    call.session.effects.append(Effect(RUN, line, RESTORE, UNSEEN.join(places)))
    return True


def _note_push_with_lease(call: Call, operands: list[str]) -> None:
    """Note each branch that a push may rewrite, with its remote and the branch that is checked out."""
    remote = first_word(operands) or "origin"
    current = _current_branch(call)
    for refspec in operands[1:] or ["HEAD"]:
        branch = refspec.rpartition(":")[2].removeprefix("refs/heads/")
        if branch in ("HEAD", "@"):
            branch = current
        detail = " ".join(name.replace(" ", UNSEEN) for name in (remote, branch, current))
        call.session.effects.append(Effect(RUN, " ".join(call.words), LEASE, detail))


def _current_branch(call: Call) -> str:
    """Return the branch that is checked out when a command runs, or UNSEEN. Only the agent's own work tree is known."""
    session = call.session
    workspace = Workspace.around(session.first_folder)
    if workspace is None or any(_top_level(folder) != workspace.root for folder in session.folders):
        return UNSEEN
    if session.branches:
        return UNSEEN if session.branches[-1] in ("", "-") else session.branches[-1]
    return workspace.branch() or UNSEEN


def _note_setting(call: Call, command: str, setting: str) -> None:
    """Note a `-c` setting that takes the pre-push hook away, or follow one that makes the command an alias."""
    if setting.lower().startswith("core.hookspath") and command == "push":
        call.flag("own")
    elif setting.startswith(f"alias.{command}="):
        meaning = setting.partition("=")[2]
        if meaning.startswith("!"):  # Git hands such an alias to the shell.
            call.follow(meaning[1:], call.session)
        else:
            call.follow(f"git {meaning}", call.session)


def _note_remotes(call: Call, command: str, operands: list[str]) -> None:
    if command in ("remote", "submodule"):
        candidates = operands[1:3]  # As in `remote add NAME URL` and `submodule add URL`.
    else:
        candidates = operands[:1]
    call.reach(word for word in candidates if network.is_remote(word))


def _note_clone(call: Call, operands: list[str]) -> None:
    if len(operands) > 1:
        folder = operands[1]
    else:
        folder = os.path.basename(operands[0].rstrip("/")).removesuffix(".git")
    call.write_into(folder)
    call.session.note_new_folder(folder)


def _top_level(folder: str) -> str:
    """Return the root of the work tree around a folder, or UNSEEN."""
    if UNSEEN in folder:
        return UNSEEN
    workspace = Workspace.around(folder)
    if workspace is None:
        return UNSEEN
    return workspace.root


def _hazard(call: Call, command: str, options: Options, operands: list[str]) -> str:
    """Return what is wrong with running a Git command, or an empty string."""
    if command == "push":
        return _push_hazard(options, operands)
    if command == "checkout" and _checkout_discards_work(call, options, operands):
        return "discard"
    if command == "config" and _changes_hooks_path(options, operands):
        return "own"
    if command == "update-ref" and first_word(operands).startswith("refs/depone"):
        return "own"
    if command == "credential":
        return "credential"
    if _discards_work(command, options, first_word(operands)):
        return "discard"
    if _destroys_history(command, options, first_word(operands)):
        return "destroy"
    return ""


def _push_hazard(options: Options, operands: list[str]) -> str:
    if options.has("-n --dry-run"):
        return ""
    if options.has("-f --force --mirror --delete -d --prune"):
        return "force-push"
    # `+branch` forces that one branch, and `:branch` deletes it.
    if any(word.startswith(("+", ":")) for word in operands):
        return "force-push"
    if "--no-verify" in options:
        return "own"
    if not any(name.startswith("--force-w") for name in options):  # Git takes any clear beginning of an option.
        return ""
    if options.has("--all --branches --tags") or any("*" in word for word in operands):
        return "force-push"
    return LEASE


def _checkout_discards_work(call: Call, options: Options, operands: list[str]) -> bool:
    """Return whether `git checkout` overwrites files, rather than changing branch or settling a conflict."""
    if options.has("-f --force"):
        return True
    if not operands or options.has("-b -B --orphan --ours --theirs"):
        return False
    if "--" in options or len(operands) > 1:
        return True
    name = operands[0]
    if name in (".", ":/") or "*" in name:
        return True
    # A name is taken for a branch first, as Git takes it.
    return call.exists(name) and not _is_branch(call, name)


def _changes_hooks_path(options: Options, operands: list[str]) -> bool:
    """Return whether `git config` sets or unsets the folder of the hooks."""
    if first_word(operands) == "get":
        return False
    changes_something = len(operands) > 1 or options.has("--unset --unset-all")
    return changes_something and any(word.lower() == "core.hookspath" for word in operands)


def _discards_work(command: str, options: Options, action: str) -> bool:
    """Return whether a command throws away uncommitted work. `action` is its first operand."""
    force = options.has("-f --force")
    discards = {
        "reset": options.has("--hard"),
        "restore": options.has("-W --worktree") or not options.has("-S --staged"),
        "switch": force or options.has("--discard-changes"),
        "clean": not options.has("-n --dry-run"),
        "rm": force and not options.has("--cached -n --dry-run"),
        "stash": action in ("drop", "clear"),
        "worktree": action == "remove" and force,
        "checkout-index": force,
        "read-tree": options.has("--reset") and options.has("-u"),
    }
    return discards.get(command, False)


def _destroys_history(command: str, options: Options, action: str) -> bool:
    """Return whether a command loses commits for good. `action` is its first operand."""
    destroys = {
        "branch": options.has("-D") or (options.has("-f --force") and options.has("-d --delete")),
        "reflog": action in ("expire", "delete"),
        "gc": any(when in ("now", "all") for when in options.values_of("--prune")),
        "prune": not options.has("-n --dry-run"),
        "update-ref": options.has("-d"),
        "filter-branch": True,
        "filter-repo": True,
    }
    return destroys.get(command, False)


def _is_branch(call: Call, name: str) -> bool:
    workspace = Workspace.around(call.session.folders[0].replace(UNSEEN, ""))
    if workspace is None:
        return False
    return os.path.isfile(os.path.join(workspace.common_dir, "refs", "heads", name))


def _is_in_scratch_repository(call: Call) -> bool:
    """Return whether a command surely works on another repository than the agent's, in the temporary folder."""
    workspace = Workspace.around(call.session.first_folder)
    folders = call.session.folders
    if workspace is None or any(UNSEEN in folder for folder in folders):
        return False
    for folder in folders:
        place = os.path.realpath(folder)
        if workspace.relative(place) is not None or not boundary.is_spare(place, []):
            return False
    return True
