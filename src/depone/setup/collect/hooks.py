"""Each client's hook settings, and the pre-push hook behind them."""

import json
import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any, get_args

from depone.core import limits
from depone.core.errors import DeponeError
from depone.hook.clients import SETTINGS
from depone.policy import jsonc
from depone.setup.models import Client, SetupFile
from depone.system import files
from depone.system.git.repository import Repository

PROGRAM = "depone-hook"
FILES: dict[Client, str] = {client: SETTINGS[client] for client in get_args(Client)}
_SECONDS = 30
# The stop hook runs the tests.
_STOP_SECONDS = 600
# How long each client waits for a hook whose entry does not say.
_DEFAULT_SECONDS = {"claude": 600, "codex": 600, "gemini": 60, "qwen": 60, "opencode": _STOP_SECONDS}
_ABSENT = "Depone is not installed here, so its guard is off."
# A command that first tests whether its program is there.
_IF_INSTALLED = re.compile(rf"if command -v (.+) >/dev/null; then (\1 .+); else echo '{re.escape(_ABSENT)}' >&2; fi")
_BOM = "\ufeff"
# The names that any client gives to the events that Depone uses, in lower case.
_USED_EVENTS = (
    *("userpromptsubmit", "userpromptsubmitted", "beforesubmitprompt", "beforeagent"),
    *("pretooluse", "beforetool"),
    *("stop", "agentstop", "afteragent"),
)
# The user's own pre-push hook is kept under this name, and Depone's runs it first.
_EARLIER = "pre-push.before-depone"
_PRE_PUSH = f"""#!/bin/sh
# Depone's backstop. `depone init --client NAME --hooks --remove` takes it out.
updates=$(cat)
earlier="$(dirname "$0")/{_EARLIER}"
if [ -x "$earlier" ]; then
  printf '%s\\n' "$updates" | "$earlier" "$@" || exit
fi
printf '%s\\n' "$updates" | PROGRAM pre-push
"""

# The keys and positions that lead from an event's list to an entry, or to one handler of it.
_Place = tuple[str | int, ...]


def program() -> str:
    """Return how settings name the hook. A bare name can be committed, but works only if it is on PATH."""
    if shutil.which(PROGRAM):
        return PROGRAM
    return beside_depone()


def beside_depone() -> str:
    """Return the path of the hook that was installed with this Depone."""
    return os.path.join(sysconfig.get_path("scripts"), PROGRAM)


def install(repo: Repository, client: Client, *, write: bool = True) -> Iterator[SetupFile]:
    """Add the hooks to a client's settings, and then Git's pre-push hook. Yield what became of each file.

    Without `write`, only yield what would. Raises DeponeError rather than overwrite what is the user's.
    """
    name = FILES[client]
    saved = _read_as_saved(repo.root / name)
    text = saved.removeprefix(_BOM)
    if client == "opencode":
        text = _opencode_plugin(name, text)
        addition = ""
    else:
        entries = _entries(client, f"{shlex.quote(program())} {client}")
        text = _with_entries(client, text, entries)
        addition = json.dumps({"hooks": {event: [entry] for event, entry in entries.items()}}, indent=2)
    pre_push = _pre_push_file(repo)
    if not write:
        is_present = text == saved.removeprefix(_BOM)
        yield SetupFile(path=name, addition=addition, state="present" if is_present else "proposed")
        if pre_push and not _is_backstop(pre_push):
            yield SetupFile(path=os.path.relpath(pre_push, repo.root), addition="", state="proposed")
        return
    yield _write(repo.root, name, saved, text, addition)
    if pre_push:
        yield _install_backstop(repo, pre_push)


def remove(repo: Repository, client: Client) -> Iterator[SetupFile]:
    """Take the hook out of a client's settings, and the pre-push hook too once no client has it. Yield each file."""
    if client in installed(repo):
        _remove_from_settings(repo, client)
        yield SetupFile(path=FILES[client], addition="", state="removed")
    pre_push = _pre_push_file(repo)
    if pre_push and _is_backstop(pre_push) and not installed(repo):
        earlier = pre_push.with_name(_EARLIER)
        if earlier.exists():
            earlier.replace(pre_push)
        else:
            pre_push.unlink()
        yield SetupFile(path=os.path.relpath(pre_push, repo.root), addition="", state="removed")


def installed(repo: Repository) -> list[Client]:
    """Return the clients whose settings name the hook."""
    return [client for client, name in FILES.items() if PROGRAM in _read_as_saved(repo.root / name)]


def command_of(repo: Repository, client: Client) -> str | None:
    """Return what a client would run before a tool call, as its settings have it. None if they switch that off."""
    name = FILES[client]
    text = _read_as_saved(repo.root / name).removeprefix(_BOM)
    if client == "opencode":
        quoted_program = text.partition("const program = ")[2].partition(";")[0]
        return f"{shlex.quote(json.loads(quoted_program))} opencode"
    _, tool_event, _ = _event_names(client)
    places = [place for event, place in _own_entries(name, text) if event == tool_event]
    settings = jsonc.parse(text)
    if not places or settings.get("disableAllHooks"):
        return None
    position = places[0][0]
    entry = settings["hooks"][tool_event][position]
    for handler in _handlers_of(entry):
        command = str(handler.get("command") or handler.get("bash"))
        if PROGRAM in command:
            tested = _IF_INSTALLED.fullmatch(command)
            return tested[2] if tested else command
    return None


def stop_seconds(repo: Repository, client: Client) -> float:
    """Return how long a client waits for the stop hook, going by the project's settings or else the user's."""
    default = _DEFAULT_SECONDS.get(client, _SECONDS)
    if client == "opencode":
        return default
    name = FILES[client]
    for file in (repo.root / name, (repo.root / name).with_suffix(".local.json"), Path.home() / name):
        try:
            handlers = _own_handlers(name, _read_as_saved(file).removeprefix(_BOM) or "{}", _event_names(client)[2])
        except DeponeError:
            return _SECONDS
        if handlers:
            return _timeout_of(client, handlers[0]) or default
    return default


def is_outdated(repo: Repository, client: Client) -> bool:
    """Return whether a client's settings lack an event that the hook needs, so that installing it again adds that."""
    name = FILES[client]
    text = _read_as_saved(repo.root / name).removeprefix(_BOM)
    if client == "opencode":
        return "session.idle" not in text
    return not set(_event_names(client)) <= {event for event, _ in _own_entries(name, text)}


def _own_handlers(name: str, text: str, event: str) -> list[dict[str, Any]]:
    """Return Depone's handlers of an event. Raises DeponeError for invalid settings."""
    handlers = []
    for its_event, place in _own_entries(name, text):
        if its_event == event:
            handlers += _handlers_of(jsonc.parse(text)["hooks"][event][place[0]])
    return [handler for handler in handlers if isinstance(handler, dict) and PROGRAM in json.dumps(handler)]


def _timeout_of(client: Client, handler: dict[str, Any]) -> float | None:
    """Return a handler's time limit in seconds, if it has one."""
    timeout = handler.get("timeoutSec", handler.get("timeout"))
    if not isinstance(timeout, int | float) or timeout <= 0:
        return None
    # Qwen takes a small number for seconds.
    if client == "gemini" or (client == "qwen" and timeout >= 1000):
        return timeout / 1000
    return timeout


def has_backstop(repo: Repository) -> bool:
    """Return whether Git's pre-push hook is Depone's."""
    pre_push = _pre_push_file(repo)
    return pre_push is not None and _is_backstop(pre_push)


def _opencode_plugin(name: str, old_text: str) -> str:
    """Return the plug-in through which OpenCode runs the hook. Raises DeponeError if its file holds something else."""
    if old_text.strip() and PROGRAM not in old_text:
        raise DeponeError(f"{name} is not Depone's, so it was left alone.", "Rename it.")
    template = resources.files("depone.setup").joinpath("templates", "opencode.js").read_text(encoding="utf-8")
    return template.replace(json.dumps(PROGRAM), json.dumps(program()))


def _event_names(client: Client) -> tuple[str, str, str]:
    """Return what a client calls the events at a prompt, before a tool call, and when its agent stops."""
    if client == "cursor":
        return "beforeSubmitPrompt", "preToolUse", "stop"
    if client == "copilot":
        return "userPromptSubmitted", "preToolUse", "agentStop"
    if client == "gemini":
        return "BeforeAgent", "BeforeTool", "AfterAgent"
    return "UserPromptSubmit", "PreToolUse", "Stop"


def _entries(client: Client, command: str) -> dict[str, Any]:
    """Return the entries for a prompt, a tool call and a stop, each under its event."""
    prompt_event, tool_event, stop_event = _event_names(client)
    on_prompt = _handler(client, f"{command} prompt", _SECONDS)
    on_tool = _handler(client, command, _SECONDS)
    on_stop = _handler(client, f"{command} stop", _STOP_SECONDS)
    if client in ("cursor", "copilot", "vscode"):
        return {prompt_event: on_prompt, tool_event: on_tool, stop_event: on_stop}
    return {
        prompt_event: {"hooks": [on_prompt]},
        tool_event: {"matcher": ".*", "hooks": [on_tool]},
        stop_event: {"hooks": [on_stop]},
    }


def _handler(client: Client, command: str, seconds: int) -> dict[str, Any]:
    """Return the settings that make a client run a command."""
    if client == "cursor":  # With failClosed, Cursor would take silence for a refusal.
        return {"command": command, "timeout": seconds}
    if client == "copilot":
        bash, powershell = _if_installed(command)
        return {"type": "command", "bash": bash, "powershell": powershell, "timeoutSec": seconds}
    if client == "vscode":
        bash, powershell = _if_installed(command)
        return {"type": "command", "command": bash, "windows": powershell, "timeout": seconds}
    if client in ("gemini", "qwen"):  # These count in milliseconds.
        return {"type": "command", "command": command, "timeout": seconds * 1000}
    return {"type": "command", "command": command, "timeout": seconds}


def _if_installed(command: str) -> tuple[str, str]:
    """Return a command, for a POSIX shell and for PowerShell, that only warns where its program is missing.

    Copilot denies a call if its hook fails, and its cloud agent reads `.github/hooks/` where Depone may be missing.
    """
    name = shlex.quote(program())
    bash = f"if command -v {name} >/dev/null; then {command}; else echo '{_ABSENT}' >&2; fi"
    warning = f"[Console]::Error.WriteLine('{_ABSENT}')"
    powershell = f"if (Get-Command {name} -ErrorAction Ignore) {{ {command} }} else {{ {warning} }}"
    return bash, powershell


def _with_entries(client: Client, text: str, entries: dict[str, Any]) -> str:
    """Return a client's settings with each entry that they lack, first under its event."""
    if not text.strip():
        text = "{}\n"
    text = _without_short_stop_entry(client, text)
    present = {event for event, _ in _own_entries(FILES[client], text)}
    # Each is added at the front, so the last goes in first.
    for event in reversed(entries):
        if event not in present:
            text = jsonc.add(text, ("hooks", event, 0), entries[event])
    if client in ("cursor", "copilot") and "version" not in jsonc.parse(text):
        text = jsonc.add(text, ("version",), 1)
    return text


def _without_short_stop_entry(client: Client, text: str) -> str:
    """Return settings without the stop entry of a release that ran no tests there, whose limit is too short for them.

    An entry that the user has edited stays.
    """
    prompt_event, _, stop_event = _event_names(client)
    own_entries = _own_entries(FILES[client], text)
    if any(event == prompt_event for event, _ in own_entries):
        return text
    short_handler = _handler(client, f"{shlex.quote(program())} {client} stop", _SECONDS)
    for event, place in own_entries:
        if event == stop_event and _own_handlers(FILES[client], text, event) == [short_handler]:
            return jsonc.remove(text, ("hooks", event, *place))
    return text


def _remove_from_settings(repo: Repository, client: Client) -> None:
    """Take Depone's entries out of a client's file, or delete the file if it holds nothing else."""
    name = FILES[client]
    file = repo.root / name
    if client == "opencode":
        file.unlink()
        return
    saved = _read_as_saved(file)
    text = _without_own_entries(name, saved.removeprefix(_BOM))
    if "".join(text.split()) in ("{}", '{"version":1}'):
        file.unlink()
    else:
        _write(repo.root, name, saved, text, "")


def _without_own_entries(name: str, text: str) -> str:
    """Return settings without Depone's entries, and without the lists and the object that only they filled."""
    # The last goes first, so that the places of the others stay right.
    for event, place in reversed(_own_entries(name, text)):
        text = jsonc.remove(text, ("hooks", event, *place))
        if jsonc.parse(text)["hooks"].get(event) == []:
            text = jsonc.remove(text, ("hooks", event))
        if jsonc.parse(text)["hooks"] == {}:
            text = jsonc.remove(text, ("hooks",))
    return text


def _own_entries(name: str, text: str) -> list[tuple[str, _Place]]:
    """Return each of Depone's entries, as its event and its place there. Raises DeponeError for invalid settings."""
    invalid = DeponeError(f"{name} is not valid, or its hooks are not lists, so it was left alone.", "Correct it.")
    found: list[tuple[str, _Place]] = []
    try:
        for event, entries in jsonc.parse(text).get("hooks", {}).items():
            if isinstance(entries, list):
                found += [(event, place) for place in _own_places(entries)]
            elif event.lower() in _USED_EVENTS:  # Under other keys, a client may keep settings of any form.
                raise invalid
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise invalid from None
    return found


def _own_places(entries: list[Any]) -> list[_Place]:
    """Return the places of Depone's entries in an event's list. In a shared entry, that is only its own handler."""
    places: list[_Place] = []
    for position, entry in enumerate(entries):
        handlers = _handlers_of(entry)
        own = [index for index, handler in enumerate(handlers) if PROGRAM in json.dumps(handler)]
        if own and len(own) == len(handlers):
            places.append((position,))
        else:
            places += [(position, "hooks", index) for index in own]
    return places


def _handlers_of(entry: object) -> Any:
    """Return an entry's handlers. Some clients list them under `hooks`, and for others the entry is the handler."""
    if not isinstance(entry, dict):
        return []
    return entry.get("hooks", [entry])


def _install_backstop(repo: Repository, pre_push: Path) -> SetupFile:
    """Write Depone's pre-push hook, and keep the user's beside it. Raises DeponeError if that place is taken."""
    if pre_push.exists() and not _is_backstop(pre_push):
        earlier = pre_push.with_name(_EARLIER)
        if earlier.exists():
            raise DeponeError(f"{pre_push} and {_EARLIER} are both in use.", "Merge them into one, and try again.")
        pre_push.rename(earlier)
    # This file is never committed, so it can have the full path, which works with any PATH.
    full_path = shutil.which(PROGRAM) or beside_depone()
    script = _PRE_PUSH.replace("PROGRAM", shlex.quote(full_path))
    written = _write(repo.root, os.path.relpath(pre_push, repo.root), _read_as_saved(pre_push), script, "")
    pre_push.chmod(0o755)
    return written


def _pre_push_file(repo: Repository) -> Path | None:
    """Return the place of Git's pre-push hook, or None where the hooks lie in a folder that something else manages."""
    if repo.ask("config", "--get-all", "core.hooksPath").count("\n"):
        return None
    return repo.common_dir / "hooks/pre-push"


def _is_backstop(hook: Path) -> bool:
    return hook.is_file() and b"# Depone's backstop." in hook.read_bytes()[:200]


def _read_as_saved(file: Path) -> str:
    """Return a file's text with its byte-order mark and its line ends, or an empty string if there is no file."""
    if not file.is_file():
        return ""
    return files.read_verbatim(file, limits.PACKET_BYTES)


def _write(root: Path, name: str, saved: str, text: str, addition: str) -> SetupFile:
    """Give a file a new text, unless it has that already. It keeps the byte-order mark that `saved` has."""
    if saved.startswith(_BOM):
        text = _BOM + text
    if text == saved:
        return SetupFile(path=name, addition=addition, state="present")
    files.replace(root / name, text)
    return SetupFile(path=name, addition=addition, state="written")
