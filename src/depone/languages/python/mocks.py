"""Finds the names that a Python test's mocks supply, and looks them up in the real modules."""

import builtins
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from depone.languages.idioms import MockedName, Modules
from depone.languages.sketch import Part, Sketch, called_name, dotted, parameters_of

_MOCKS_OWN = re.compile(
    r"assert_\w+|call(ed|_\w+)|await\w+|mock_\w+|\w+_mock|method_calls|side_effect|start|stop|spec\w*|wraps|name|__\w+__"
)
_MOCK_CLASS = re.compile(r"\w*Mock|SimpleNamespace")
# A module that does one of these has names that its text does not show.
_DYNAMIC = frozenset({"*", "__getattr__", "__getattribute__", "globals", "setattr", "exec", "__dict__", "modules"})
_OPEN_PACKAGE = re.compile(rb"^(from \w[\w.]* import \*|def __getattr__)|sys\.modules|globals\(\)", re.M)
_SITE_PACKAGES = (".venv/lib/*/site-packages", "venv/lib/*/site-packages", ".venv/Lib/site-packages")
# Importing these does something, such as opening a browser or a window.
_UNSAFE_TO_IMPORT = frozenset({"antigravity", "this", "idlelib", "turtledemo", "test", "__main__"})
# Tests supply names that exist only on another system, such as `os.startfile`.
_ABOUT_SYSTEMS = re.compile(r"platform|version_info|windows|win32|darwin|macos|linux|posix|\bnt\b|frozen|meipass", re.I)
_LOOK_UP = """
import importlib, sys, types
first, *rest = sys.argv[1].split(".")
found = importlib.import_module(first)
for name in rest:
    if not isinstance(found, types.ModuleType):
        break
    try:
        found = getattr(found, name) if hasattr(found, name) else importlib.import_module(f"{found.__name__}.{name}")
    except ModuleNotFoundError:
        print("missing")
        break
"""
_MOST_IMPORTS_FOLLOWED = 5


def mocked_names(test: Sketch) -> Iterator[MockedName]:
    """Yield each name that a patch creates, that is set on a module, or that is used on a module's stand-in."""
    imports = {part.text: part.parts[0].text for part in test.all("import")}
    uses = _member_chains(test)
    for part, target, stand_ins, replacement in _replacements(test, imports):
        if _is_about_systems(part):
            continue
        module, _, name = target.rpartition(".")
        if module and _creates_the_name(part):
            yield MockedName(part, module, name)
        for label in _given_names(replacement, test):
            yield MockedName(label, target, label.text)
        for stand_in in stand_ins:
            for member, chain in uses.pop((part.enclosing("function"), stand_in), ()):
                yield MockedName(member, target, chain)


def _replacements(test: Sketch, imports: dict[str, str]) -> Iterator[tuple[Part, str, list[str], Part | None]]:
    """Yield what replaces something: its part, its dotted target, the variables for the mock, and the new value."""
    for call in test.all("call"):
        patched = _patched(call, imports)
        if patched:
            target, replacement = patched
            yield call, target, _stand_ins(call, replacement, imports), replacement
        elif dotted(call).endswith("patch.dict") and len(call.parts) > 2 and "modules" in call.parts[1].spelling():
            for pair in call.parts[2].parts:
                if pair.kind == "pair" and pair.parts[0].kind == "string":
                    yield pair, pair.parts[0].text, [pair.parts[1].text], pair.parts[1]
    for assignment in test.all("assign"):
        place, value = assignment.parts
        if place.kind == "index" and dotted(place.parts[0]) == "sys.modules":
            yield assignment, place.parts[1].text, [value.text], value
        elif place.kind == "member" and (value.kind == "function" or _is_mock(test.value_of(value))):
            target = _imported_path(place, imports)
            if target:
                yield assignment, target, [value.text], value


def _patched(call: Part, imports: dict[str, str]) -> tuple[str, Part | None] | None:
    """Return the dotted target of a call of `patch`, `patch.object` or `setattr`, and the value that replaces it."""
    callee = dotted(call)
    arguments = [part for part in call.parts[1:] if part.kind != "pair"]
    if not arguments or not callee.endswith(("patch", "patch.object", "setattr", "setitem")):
        return None
    if arguments[0].kind == "string":
        target, rest = arguments[0].text, arguments[1:]
    elif len(arguments) > 1 and arguments[1].kind == "string":
        owner = _imported_path(arguments[0], imports)
        target, rest = f"{owner}.{arguments[1].text}".removeprefix("sys.modules."), arguments[2:]
        if not owner or (callee.endswith("setitem") and owner != "sys.modules"):
            return None
    else:
        return None
    if not re.fullmatch(r"[\w.]+", target):
        return None
    return target, rest[0] if rest else _keyword(call, "new")


def _imported_path(part: Part, imports: dict[str, str]) -> str:
    first, dot, rest = dotted(part).partition(".")
    if first not in imports:
        return ""
    return imports[first] + dot + rest


def _keyword(call: Part, name: str) -> Part | None:
    for pair in call.parts[1:]:
        if pair.kind == "pair" and pair.parts[0].text == name:
            return pair.parts[1]
    return None


def _creates_the_name(replacement: Part) -> bool:
    """Return whether a replacement works on a name that does not exist. Other patches fail by themselves."""
    if replacement.kind != "call":
        return replacement.kind == "assign" and replacement.parts[0].kind == "member"
    create, raising = _keyword(replacement, "create"), _keyword(replacement, "raising")
    if create is not None:
        return create.text == "true"
    if raising is not None:
        return raising.text == "false"
    return dotted(replacement) == "setattr"


def _stand_ins(call: Part, replacement: Part | None, imports: dict[str, str]) -> list[str]:
    """Return the variables that hold a patch's mock."""
    names = []
    if replacement is not None and replacement.kind == "name":
        names.append(replacement.text)
    holder = call.parent
    if holder is not None and holder.kind == "assign":
        names.append(holder.parts[0].text)
    elif holder is not None and holder.kind == "function" and replacement is None:
        # The lowest decorator fills the first parameter, and one that names its own value fills none.
        patches = [(part, _patched(part, imports)) for part in reversed(holder.parts[2:]) if part.kind == "call"]
        filling = [part for part, patched in patches if patched and patched[1] is None]
        position = filling.index(call)
        names += parameters_of(holder)[position : position + 1]
    return names


def _member_chains(test: Sketch) -> dict[tuple[Part | None, str], list[tuple[Part, str]]]:
    """Return the members that are used on each variable of each function, such as `path.exists` on `fake_os`."""
    chains = defaultdict(list)
    for member in test.all("member"):
        if member.parent is not None and member.parent.kind == "member":
            continue
        variable, *rest = dotted(member).split(".")
        names = []
        for name in rest:
            if _MOCKS_OWN.fullmatch(name):
                break
            names.append(name)
        chain = ".".join(names).removesuffix(".return_value")
        if variable and chain not in ("", "return_value"):
            chains[member.enclosing("function"), variable].append((member, chain))
    return chains


def _is_mock(value: Part) -> bool:
    return value.kind == "call" and bool(_MOCK_CLASS.fullmatch(called_name(value)))


def _given_names(replacement: Part | None, test: Sketch) -> list[Part]:
    """Return the labels in a value such as `Mock(load=...)`."""
    if replacement is None or not _is_mock(test.value_of(replacement)):
        return []
    labels = [pair.parts[0] for pair in test.value_of(replacement).parts if pair.kind == "pair"]
    return [
        label for label in labels if label.text not in ("", "return_value") and not _MOCKS_OWN.fullmatch(label.text)
    ]


def _is_about_systems(part: Part) -> bool:
    function = part.enclosing("function") or part
    return bool(_ABOUT_SYSTEMS.search(function.spelling()))


def lacks(name: str, near: str, modules: Modules) -> bool:
    """Return whether a dotted name, as the file `near` would import it, is sure not to exist."""
    for _ in range(_MOST_IMPORTS_FOLLOWED):
        found = _own_module(name, near, modules)
        if found is None:
            return _missing_outside(name.split("."), near, modules)
        near, members = found
        module = modules.sketch(near)
        if module is None or not members:
            return False
        origins = {part.parts[0].text for part in module.all("import") if part.text == members[0]}
        if len(origins) != 1:
            return _missing_in(module, members)
        name = ".".join([*origins, *members[1:]])
    return False


def _own_module(name: str, near: str, modules: Modules) -> tuple[str, list[str]] | None:
    """Return the repository's file for the longest start of a dotted name, and the names that remain."""
    names = name.lstrip(".").split(".")
    levels = len(name) - len(name.lstrip("."))
    if levels:
        names = near.split("/")[:-levels] + names
    elif names[0] in sys.stdlib_module_names:
        return None
    for length in range(len(names), 0, -1):
        stem = "/".join(names[:length])
        for ending in (f"{stem}.py", f"{stem}/__init__.py"):
            paths = [
                path
                for path in modules.paths_named(posixpath.basename(ending))
                if _is_imported_as(path, ending, modules)
            ]
            if len(paths) == 1:
                return paths[0], names[length:]
            if paths:
                # Several projects in one repository have this module, so nothing can be said of it.
                return paths[0], []
    return None


def _is_imported_as(path: str, ending: str, modules: Modules) -> bool:
    if path == ending:
        return True
    # A module inside a package is imported under that package's name, and not by itself.
    root = path.removesuffix(ending)
    return path.endswith(f"/{ending}") and f"{root}__init__.py" not in modules.paths_named("__init__.py")


def _missing_in(module: Sketch, members: Sequence[str]) -> bool:
    """Return whether a module, or a class in it that inherits nothing, never so much as mentions a name."""
    if not module.words.isdisjoint(_DYNAMIC):
        return False
    first, *rest = members
    if first not in module.words:
        return not hasattr(builtins, first) and first != "return_value"
    classes = [part for part in module.all("class") if part.text == first]
    rest = [name for name in rest if name != "return_value"]
    if len(classes) != 1 or not rest or classes[0].parts[0].parts or "decorated" in classes[0].tags:
        return False
    return rest[0] not in module.words


def _missing_outside(names: Sequence[str], near: str, modules: Modules) -> bool:
    """Return whether the standard library or an installed package lacks a name."""
    if len(names) < 2 or not names[0] or names[1] == "return_value":
        return False
    if names[0] in sys.stdlib_module_names:
        if names[0] == "builtins" or not _UNSAFE_TO_IMPORT.isdisjoint(names):
            return False
        return modules.ask([sys.executable, "-I", "-S", "-B", "-c", _LOOK_UP, ".".join(names)]) == "missing"
    files = modules.installed(near, [f"{folder}/{names[0]}" for folder in _SITE_PACKAGES])
    if not files or "__init__.py" not in files or _OPEN_PACKAGE.search(files["__init__.py"]):
        return False
    return not any(names[1] in path or names[1].encode() in content for path, content in files.items())
