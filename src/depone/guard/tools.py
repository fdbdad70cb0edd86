"""From a tool call of any client to its effects."""

import os
from collections.abc import Iterator

from depone.guard import patches
from depone.guard.effects import (
    HIDDEN_WRITE,
    NETWORK,
    PUBLIC_PAGE,
    READ,
    RUN,
    UNDECLARED,
    WRITE,
    Effect,
    Unreadable,
    host_of,
)
from depone.guard.paths import Glob

# The kind of a tool that does nothing that the guard judges.
_HARMLESS = ""
# The clients' own tools, by the kind of their effects. Names are compared as `_plain` spells them.
_BUILT_IN = {
    RUN: "bash shell powershell runshellcommand runinterminal execcommand shellcommand localshell monitor "
    "sendtoterminal createandruntask writebash writepowershell",
    WRITE: "write edit multiedit notebookedit delete create strreplace strreplaceeditor strreplacebasededittool patch "
    "applypatch createfile replacestringinfile multireplacestringinfile inserteditintofile editnotebookfile "
    "writefile replace editfile deletefile movefile writetextfile",
    READ: "read readfile readmanyfiles readtextfile view viewimage notebookread grep grepsearch searchfilecontent rg",
    NETWORK: "webfetch fetch fetchwebpage",
    _HARMLESS: "glob ls list listdirectory listdir createdirectory filesearch semanticsearch codebasesearch todowrite "
    "todoread writetodos updateplan managetodolist task agent skill activateskill askuserquestion askuser question "
    "think enterplanmode exitplanmode bashoutput killshell taskoutput taskstop taskcreate taskupdate tasklist "
    "taskget readbash stopbash listbash getterminaloutput geterrors readlints lsp toolsearch websearch "
    "googlewebsearch savememory reportintent",
}
# These hand the work to another agent, whose own calls the hook may never see.
_DELEGATING_TOOLS = ("task", "agent")
# The names of the arguments that hold each kind of value. The empty name is that of an argument that has none.
_PATH_KEYS = {
    "path",
    "paths",
    "filepath",
    "filepaths",
    "file",
    "files",
    "filename",
    "absolutepath",
    "notebookpath",
    "targetfile",
    "targetnotebook",
    "source",
    "destination",
    "oldpath",
    "newpath",
}
_PATCH_KEYS = {"patch", "patchtext", "diff", "input", "command", ""}
_COMMAND_KEYS = {"command", "cmd", ""}
# These tools type into a running shell. Their text may be empty, to press Enter.
_TYPING_TOOLS = {"sendtoterminal", "writebash", "writepowershell"}
_TYPED_KEYS = {"input", "command", "text", ""}
# A search reads the files that these patterns choose.
_GLOB_KEYS = {"glob", "include", "includepattern"}
# With one of these set, a client does not wait for a command to end.
_BACKGROUND_KEYS = {"runinbackground", "isbackground", "background", "detach"}
_FOLDER_KEYS = {"workingdirectory", "dirpath", "directory", "workdir", "cwd"}

# Every string in a call's arguments, each after the plain name of its argument.
_Texts = list[tuple[str, str]]


def effects_of(
    tool: str,
    arguments: object,
    cwd: str,
    declared: dict[str, list[str]],
    *,
    annotations: object = None,
    wants_bounds: bool = False,
) -> list[Effect]:
    """Return what a call of a tool would do. Raises Unreadable if that cannot be told.

    `declared` is the policy's list of third-party tools, with the kinds of their effects. A third-party tool that is
    named like a built-in one is judged like it too. `annotations` are an MCP tool's hints about itself.
    With `wants_bounds`, a command that never ends or that floods the agent is a hazard.
    """
    name_without_server = _plain(tool.replace(":", "__").rpartition("__")[2])
    kinds = _built_in_kinds(name_without_server)
    is_built_in = bool(kinds) and name_without_server == _plain(tool)
    texts = list(_texts_in(arguments, ""))
    if is_built_in and kinds == {WRITE} and ("command", "view") in texts:
        kinds = {READ}  # An editor tool is only asked to show the file.

    is_declared = False
    for pattern, declared_kinds in declared.items():
        if Glob(pattern).matches(tool):
            is_declared = True
            kinds.update(declared_kinds)

    effects = []
    if not (is_built_in or is_declared or _is_depone_tool(tool)):
        from depone.guard import risks  # Only a third party's tool needs it.

        effects.append(Effect(UNDECLARED, tool, risks.of_tool(tool, annotations)))
    if not is_built_in or name_without_server in _DELEGATING_TOOLS:
        effects.append(Effect(HIDDEN_WRITE, tool))
    if WRITE in kinds:
        effects += _write_effects(tool, texts, cwd, required=is_built_in)
    elif kinds != {_HARMLESS}:
        # Even a tool that nobody knows is taken to read the files that it is given.
        effects += [Effect(READ, _absolute(path, cwd)) for path in _paths_named(texts)]
    if READ in kinds:
        effects += _search_effects(texts, cwd)
    if NETWORK in kinds:
        effects += _network_effects(texts, only_reads=is_built_in)
    if RUN in kinds:
        wants_bounds = wants_bounds and not _runs_in_background(name_without_server, arguments)
        effects += _command_effects(tool, texts, cwd, required=is_built_in, wants_bounds=wants_bounds)
    return effects


def _built_in_kinds(name: str) -> set[str]:
    return {kind for kind, names in _BUILT_IN.items() if f" {name} " in f" {names} "}


def _paths_named(texts: _Texts) -> list[str]:
    return [text for key, text in texts if key in _PATH_KEYS and text]


def _write_effects(tool: str, texts: _Texts, cwd: str, *, required: bool) -> list[Effect]:
    """Return a write to each file that a call names or patches. Raises Unreadable if one is `required` but missing."""
    paths = _paths_named(texts)
    for key, text in texts:
        if key in _PATCH_KEYS:
            paths += patches.paths_in(text)
    if required and not paths:
        raise Unreadable(f"This call of {tool} names no file.")
    return [Effect(WRITE, _absolute(path, cwd)) for path in paths]


def _search_effects(texts: _Texts, cwd: str) -> list[Effect]:
    """Return a read of the file that each pattern of a search spells, without its wildcards: `.env` for `**/.env*`."""
    folders = _paths_named(texts) or [""]
    effects = []
    for key, text in texts:
        if key not in _GLOB_KEYS:
            continue
        for pattern in _alternatives(text):
            if pattern.startswith("!"):  # It leaves files out.
                continue
            name = pattern.replace("**/", "").replace("*", "").lstrip("/")
            effects += [Effect(READ, _absolute(os.path.join(folder, name), cwd)) for folder in folders]
    return effects


def _alternatives(patterns: str) -> list[str]:
    """Return the patterns in a list such as `a, b`, or in one pair of braces such as `*.{a,b}`."""
    before, brace, rest = patterns.partition("{")
    if not brace:
        return patterns.replace(",", " ").split()
    choices, _, after = rest.partition("}")
    return [before + choice.strip() + after for choice in choices.split(",")]


def _network_effects(texts: _Texts, *, only_reads: bool) -> list[Effect]:
    """Return an effect for each URL in a call's arguments. Some tools take their URLs inside a prompt."""
    from depone.guard import pages  # Only a fetch needs it.

    addresses = []
    for _, text in texts:
        addresses += [word for word in text.split() if "://" in word]
    if not addresses:
        addresses = [text for key, text in texts if key == "url"]
    effects = []
    for word in addresses:
        address = word.strip("\"'`<>().,;:。，")  # In a prompt, the sentence's own marks stand around it.
        detail = PUBLIC_PAGE if only_reads and pages.is_public_page(address) else ""
        effects.append(Effect(NETWORK, host_of(address), detail=detail))
    return effects


def _runs_in_background(name: str, arguments: object) -> bool:
    """Return whether a client lets a command run on beside the agent, and keeps its output until it is asked for."""
    if name == "monitor":
        return True
    if not isinstance(arguments, dict):
        return False
    if arguments.get("mode") == "async":
        return True
    return any(_plain(key) in _BACKGROUND_KEYS and value is True for key, value in arguments.items())


def _command_effects(tool: str, texts: _Texts, cwd: str, *, required: bool, wants_bounds: bool) -> list[Effect]:
    """Return the effects of a call's command. Raises Unreadable if one is `required` but missing."""
    from depone.guard.shell import script  # Only a command needs the shell parser, which is slow to load.

    name = _plain(tool)
    keys = _TYPED_KEYS if name in _TYPING_TOOLS else _COMMAND_KEYS
    words = [text for key, text in texts if key in keys]
    if name in _TYPING_TOOLS:
        words = [word.replace("{enter}", "\n") for word in words]  # Copilot spells keys in braces.
    if name == "createandruntask" and words:
        words = [" ".join(words + [text for key, text in texts if key == "args"])]
    if required and not words:
        raise Unreadable(f"This call of {tool} has no command.")
    folder = _working_folder(texts, cwd)
    if len(words) != 1:  # The command came as a list of words, and not as a line.
        return script.of_words(words, folder, wants_bounds=wants_bounds)
    if name in ("powershell", "writepowershell"):
        return script.of_powershell(words[0], folder)
    return script.of_line(words[0], folder, wants_bounds=wants_bounds)


def _working_folder(texts: _Texts, cwd: str) -> str:
    for key, text in texts:
        if key in _FOLDER_KEYS and text:
            return _absolute(text, cwd)
    return cwd


def _is_depone_tool(tool: str) -> bool:
    """Return whether a tool is one of Depone's MCP server. Each client joins the server's name on in its own way."""
    name = tool.lower().removeprefix("mcp").lstrip("_:")
    return name.startswith(("depone_", "depone-", "depone:", "depone/"))


def _absolute(path: str, cwd: str) -> str:
    """Return the absolute form of a path or a `file://` URL. Raises Unreadable if it holds a NUL."""
    if "\0" in path:
        raise Unreadable("A path holds a NUL.")
    if path.startswith("file://"):
        from urllib.request import url2pathname  # Slow to load, and seldom needed.

        path = url2pathname(path.removeprefix("file://"))
    return os.path.join(cwd, os.path.expanduser(path))


def _plain(name: str) -> str:
    """Return a name without case, underscores and hyphens, in which clients differ."""
    return name.lower().replace("_", "").replace("-", "")


def _texts_in(value: object, key: str) -> Iterator[tuple[str, str]]:
    """Yield each string in a JSON value, after the plain name of the nearest key above it."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts_in(item, _plain(name))
