"""Each client's hook settings, and the pre-push hook behind them."""

import json
import os
import shlex
import shutil
import sysconfig
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from depone.core import limits
from depone.core.errors import DeponeError
from depone.policy import jsonc
from depone.setup.models import Client, SetupFile
from depone.system import files
from depone.system.git.repository import Repository

PROGRAM = "depone-hook"
FILES: dict[Client, str] = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".github/hooks/depone.json",
    "vscode": ".github/hooks/depone-vscode.json",
    "gemini": ".gemini/settings.json",
    "qwen": ".qwen/settings.json",
    "opencode": ".opencode/plugins/depone.js",
}
_SECONDS = 30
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


def program() -> str:
    """A bare name can be committed. Without it on PATH, only this machine's path works."""
    return PROGRAM if shutil.which(PROGRAM) else beside_depone()


def beside_depone() -> str:
    return os.path.join(sysconfig.get_path("scripts"), PROGRAM)


def install(repo: Repository, client: Client) -> Iterator[SetupFile]:
    name, entries = FILES[client], _entries(client, f"{shlex.quote(program())} {client}")
    old, text = _read(repo.root / name)
    if client == "opencode":
        shim = resources.files("depone.setup").joinpath("templates", "opencode.js").read_text(encoding="utf-8")
        if text.strip() and PROGRAM not in text:
            raise DeponeError(f"{name} is not Depone's, so it was left alone.", "Rename it.")
        text = shim.replace(json.dumps(PROGRAM), json.dumps(program()))
    else:
        text = text if text.strip() else "{}\n"
        present = {event for event, _ in _own(name, text)}
        for event in reversed([event for event in entries if event not in present]):
            text = jsonc.add(text, ("hooks", event, 0), entries[event])
        if client in ("cursor", "copilot") and "version" not in jsonc.parse(text):
            text = jsonc.add(text, ("version",), 1)
    yield _written(
        repo.root,
        name,
        old,
        text,
        ""
        if client == "opencode"
        else json.dumps({"hooks": {event: [one] for event, one in entries.items()}}, indent=2),
    )
    if hook := _pre_push(repo):
        if hook.exists() and not _is_ours(hook):
            if hook.with_name(_EARLIER).exists():
                raise DeponeError(f"{hook} and {_EARLIER} are both in use.", "Merge them into one, and try again.")
            hook.rename(hook.with_name(_EARLIER))
        script = _PRE_PUSH.replace("PROGRAM", shlex.quote(shutil.which(PROGRAM) or beside_depone()))
        yield _written(repo.root, os.path.relpath(hook, repo.root), _read(hook)[0], script, "")
        hook.chmod(0o755)


def remove(repo: Repository, client: Client) -> Iterator[SetupFile]:
    name = FILES[client]
    if client in installed(repo):
        old, text = _read(repo.root / name)
        for event, path in reversed(_own(name, text)) if client != "opencode" else ():
            text = jsonc.remove(text, ("hooks", event, *path))
            for emptied in (("hooks", event), ("hooks",)):
                held = jsonc.parse(text).get("hooks")
                if (held.get(event) if emptied[1:] else held) in ([], {}):
                    text = jsonc.remove(text, emptied)
        if client == "opencode" or "".join(text.split()) in ("{}", '{"version":1}'):
            (repo.root / name).unlink()
        else:
            _written(repo.root, name, old, text, "")
        yield SetupFile(path=name, addition="", state="removed")
    if (hook := _pre_push(repo)) and _is_ours(hook) and not installed(repo):
        hook.with_name(_EARLIER).replace(hook) if hook.with_name(_EARLIER).exists() else hook.unlink()
        yield SetupFile(path=os.path.relpath(hook, repo.root), addition="", state="removed")


def installed(repo: Repository) -> list[Client]:
    return [client for client, name in FILES.items() if PROGRAM in _read(repo.root / name)[1]]


def command_of(repo: Repository, client: Client) -> str | None:
    """What the client would run before a tool call, as its settings have it. None if they switch that off."""
    name, text = FILES[client], _read(repo.root / FILES[client])[1]
    if client == "opencode":
        return f"{shlex.quote(json.loads(text.partition('const program = ')[2].partition(';')[0]))} opencode"
    own = [path for event, path in _own(name, text) if event == next(iter(_entries(client, "")))]
    settings = jsonc.parse(text)
    if not own or settings.get("disableAllHooks"):
        return None
    entry = settings["hooks"][next(iter(_entries(client, "")))][own[0][0]]
    handlers = entry.get("hooks", [entry])
    return next((line for one in handlers if PROGRAM in (line := str(one.get("command") or one.get("bash")))), None)


def has_backstop(repo: Repository) -> bool:
    return bool((hook := _pre_push(repo)) and _is_ours(hook))


def _entries(client: Client, command: str) -> dict[str, Any]:
    """The entry before a tool call, then the one for a stop."""
    commands = (command, f"{command} stop")
    if client == "cursor":  # With failClosed, Cursor would take silence for a refusal.
        return {
            event: {"command": line, "timeout": _SECONDS}
            for event, line in zip(("preToolUse", "stop"), commands, strict=True)
        }
    if client == "copilot":
        handlers = [{"type": "command", "bash": line, "powershell": line, "timeoutSec": _SECONDS} for line in commands]
        return {"preToolUse": handlers[0], "agentStop": handlers[1]}
    timeout = _SECONDS * 1000 if client in ("gemini", "qwen") else _SECONDS
    tool, stop = ({"type": "command", "command": line, "timeout": timeout} for line in commands)
    if client == "vscode":
        return {"PreToolUse": tool, "Stop": stop}
    events = ("BeforeTool", "AfterAgent") if client == "gemini" else ("PreToolUse", "Stop")
    return {events[0]: {"matcher": ".*", "hooks": [tool]}, events[1]: {"hooks": [stop]}}


def _own(name: str, text: str) -> list[tuple[str, tuple[str | int, ...]]]:
    """Each of Depone's entries, as its event and its place there. One that shares an entry is only its own handler."""
    found: list[tuple[str, tuple[str | int, ...]]] = []
    try:
        for event, entries in jsonc.parse(text).get("hooks", {}).items():
            if not isinstance(entries, list):
                if event.lower() in ("pretooluse", "beforetool", "stop", "agentstop", "afteragent"):
                    raise ValueError
                continue
            for at, entry in enumerate(entries):
                handlers = entry.get("hooks", [entry]) if isinstance(entry, dict) else []
                ours = [index for index, handler in enumerate(handlers) if PROGRAM in json.dumps(handler)]
                whole = ours and len(ours) == len(handlers)
                found += [(event, (at,))] if whole else [(event, (at, "hooks", index)) for index in ours]
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise DeponeError(
            f"{name} is not valid, or its hooks are not lists, so it was left alone.", "Correct it."
        ) from None
    return found


def _pre_push(repo: Repository) -> Path | None:
    """None where Git's hooks lie in a folder that something else manages."""
    return None if repo.ask("config", "--get-all", "core.hooksPath").count("\n") else repo.common_dir / "hooks/pre-push"


def _is_ours(hook: Path) -> bool:
    return hook.is_file() and b"# Depone's backstop." in hook.read_bytes()[:200]


def _read(file: Path) -> tuple[str, str]:
    """The text as it is saved, and without its byte-order mark."""
    old = files.read_verbatim(file, limits.PACKET_BYTES) if file.is_file() else ""
    return old, old.removeprefix("\ufeff")


def _written(root: Path, name: str, old: str, text: str, addition: str) -> SetupFile:
    new = "\ufeff" * old.startswith("\ufeff") + text
    if new != old:
        files.replace(root / name, new)
    return SetupFile(path=name, addition=addition, state="written" if new != old else "present")
