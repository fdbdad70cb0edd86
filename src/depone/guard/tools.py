"""From a tool call of any client to its effects."""

import os
from collections.abc import Iterator

from depone.guard import patches
from depone.guard.effects import NETWORK, READ, RUN, UNDECLARED, WRITE, Effect, Unreadable, host_of
from depone.guard.paths import Glob

# Names are compared without case and underscores.
_BUILT_IN = {
    RUN: "bash shell powershell runshellcommand runinterminal execcommand shellcommand localshell monitor",
    WRITE: "write edit multiedit notebookedit delete create strreplace strreplaceeditor strreplacebasededittool patch "
    "applypatch createfile replacestringinfile multireplacestringinfile inserteditintofile editnotebookfile "
    "writefile replace editfile deletefile movefile writetextfile",
    READ: "read readfile readmanyfiles readtextfile view viewimage notebookread grep grepsearch searchfilecontent rg",
    NETWORK: "webfetch fetch fetchwebpage",
    "": "glob ls list listdirectory listdir createdirectory filesearch semanticsearch codebasesearch todowrite "
    "todoread writetodos updateplan managetodolist task agent skill activateskill askuserquestion askuser question "
    "think enterplanmode exitplanmode bashoutput killshell taskoutput taskstop taskcreate taskupdate tasklist "
    "taskget readbash stopbash listbash getterminaloutput geterrors readlints lsp toolsearch websearch "
    "googlewebsearch savememory reportintent",
}
_PATH_KEYS = {"path", "paths", "filepath", "filepaths", "file", "files", "filename", "absolutepath", "notebookpath"}
_PATH_KEYS |= {"targetfile", "targetnotebook", "source", "destination", "oldpath", "newpath"}
_PATCH_KEYS = {"patch", "patchtext", "diff", "input", "command", ""}
_FOLDER_KEYS = {"workingdirectory", "dirpath", "directory", "workdir", "cwd"}


def effects_of(tool: str, arguments: object, cwd: str, declared: dict[str, list[str]]) -> list[Effect]:
    """`declared` is the policy's word on third-party tools. One that is named like a built-in is judged like it too."""
    own = _plain(tool.replace(":", "__").rpartition("__")[2])
    kinds = {kind for kind, names in _BUILT_IN.items() if f" {own} " in f" {names} "}
    built_in = bool(kinds) and own == _plain(tool)
    texts = list(_texts(arguments, ""))
    if built_in and kinds == {WRITE} and ("command", "view") in texts:
        kinds = {READ}
    stated = [effects for name, effects in declared.items() if Glob(name).matches(tool)]
    kinds.update(*stated)
    found = [] if built_in or stated or _is_depones(tool) else [Effect(UNDECLARED, tool)]
    paths = [text for key, text in texts if key in _PATH_KEYS and text]
    if WRITE in kinds:
        paths += [path for key, text in texts if key in _PATCH_KEYS for path in patches.paths_in(text)]
        if built_in and not paths:
            raise Unreadable(f"This call of {tool} names no file.")
    if kinds != {""}:
        found += [Effect(WRITE if WRITE in kinds else READ, _located(path, cwd)) for path in paths]
    if NETWORK in kinds:
        words = [word for _, text in texts for word in text.split() if "://" in word]
        found += [Effect(NETWORK, host_of(word)) for word in words or [text for key, text in texts if key == "url"]]
    if RUN in kinds:
        found += _of_command(tool, texts, cwd, required=built_in)
    return found


def _of_command(tool: str, texts: list[tuple[str, str]], cwd: str, *, required: bool) -> list[Effect]:
    from depone.guard.shell import script

    words = [text for key, text in texts if key in ("command", "cmd", "")]
    if required and not words:
        raise Unreadable(f"This call of {tool} has no command.")
    cwd = next((_located(text, cwd) for key, text in texts if key in _FOLDER_KEYS and text), cwd)
    if len(words) != 1:
        return script.of_words(words, cwd)
    return script.of_powershell(words[0], cwd) if _plain(tool) == "powershell" else script.of_line(words[0], cwd)


def _is_depones(tool: str) -> bool:
    return tool.lower().removeprefix("mcp").lstrip("_:").startswith(("depone_", "depone-", "depone:", "depone/"))


def _located(path: str, cwd: str) -> str:
    if "\0" in path:
        raise Unreadable("A path holds a NUL.")
    if path.startswith("file://"):
        from urllib.request import url2pathname

        path = url2pathname(path[7:])
    return os.path.join(cwd, os.path.expanduser(path))


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _texts(value: object, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, _plain(name))
