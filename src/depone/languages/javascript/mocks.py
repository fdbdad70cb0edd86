"""Finds the names that a JavaScript test's mocks supply, and looks them up in the real modules."""

import posixpath
import re
from collections.abc import Iterator

from depone.languages.idioms import MockedName, Modules
from depone.languages.javascript.traits import SCRIPT_SUFFIXES
from depone.languages.sketch import Part, Sketch, called_name, dotted

_MOCKS_A_MODULE = re.compile(r"(jest|vi)\.(mock|doMock|unstable_mockModule)|(\w+\.)?mock\.module")
_MAKES_A_MOCK = re.compile(r"(jest|vi|(\w+\.)?mock)\.fn\b.*|(sinon|sandbox)\.(stub|fake|spy)\b.*")
# A factory also exports these for the runner, or for the test's own use.
_NOT_FOR_THE_CODE = re.compile(r"default|_.*|mock.*|.*Mock")
_BORROWS_EXPORTS = re.compile(rb"""(export \* from|module\.exports = require\(|Star\(require\()\s*['"](?!\.\.?/)""")
_LIST_BUILT_IN = """
const name = process.argv[1];
if (require("module").isBuiltin(name)) {
  const names = [];
  for (let at = require(name); at; at = Object.getPrototypeOf(at)) names.push(...Object.getOwnPropertyNames(at));
  console.log(names.join(" "));
}
"""


def mocked_names(test: Sketch) -> Iterator[MockedName]:
    """Yield each name that a module's factory returns, and each that is set on an imported module."""
    for call in test.all("call"):
        if len(call.parts) > 2 and call.parts[0].kind == "member" and _MOCKS_A_MODULE.fullmatch(dotted(call)):
            # Vitest also takes `import("./module")` in place of the path.
            paths = call.parts[1].find("string")
            for key in _exported_by(call.parts[2], test) if paths else ():
                if not _NOT_FOR_THE_CODE.fullmatch(key.text):
                    yield MockedName(key, paths[0].text, key.text)
    imports = {part.text: part.parts[0].text for part in test.all("import")}
    for assignment in test.all("assign"):
        place, value = assignment.parts
        if place.kind != "member" or place.parts[0].kind != "name":
            continue
        if value.kind == "function" or _MAKES_A_MOCK.fullmatch(dotted(test.value_of(value))):
            module = imports.get(place.parts[0].text) or _required(test.value_of(place.parts[0]))
            # After `#` comes one export of a module, which may be any object.
            if module and "#" not in module:
                yield MockedName(assignment, module, place.text)


def _exported_by(factory: Part, test: Sketch) -> list[Part]:
    """Return the keys of the object that a factory returns, or of Node's option `namedExports`."""
    if factory.kind == "function":
        objects = [result.parts[0] for result in factory.find("return") if result.parts]
    else:
        objects = [pair.parts[1] for pair in factory.find("pair") if pair.parts[0].text == "namedExports"]
    keys = []
    for exports in map(test.value_of, objects):
        for entry in exports.parts if exports.kind == "mapping" else ():
            if entry.kind == "function":
                keys.append(entry)
            elif entry.kind == "pair" and entry.parts[0].kind in ("label", "string"):
                keys.append(entry.parts[0])
    return keys


def _required(value: Part) -> str:
    if value.kind == "call" and called_name(value) in ("require", "requireActual") and len(value.parts) == 2:
        return value.parts[1].text
    return ""


def lacks(mocked: MockedName, near: str, modules: Modules) -> bool:
    """Return whether the module that the file `near` mocks is sure to lack a name."""
    if mocked.module.startswith((".", "@/", "~/")):
        module = _own_module(mocked.module, near, modules)
        if module is None or mocked.name in module.words:
            return False
        return _shows_all_exports(module, default_counts=mocked.part.kind == "assign")
    if not re.fullmatch(r"(node:)?(@[\w.-]+/)?\w[\w./-]*", mocked.module):
        return False
    built_in = modules.ask(["node", "-e", _LIST_BUILT_IN, mocked.module]).split()
    if built_in:
        return mocked.name not in built_in
    package = "/".join(mocked.module.split("/")[: 2 if mocked.module.startswith("@") else 1])
    files = modules.installed(near, [f"node_modules/{package}"])
    if not files:
        return False
    return not any(mocked.name.encode() in content or _BORROWS_EXPORTS.search(content) for content in files.values())


def _own_module(specifier: str, near: str, modules: Modules) -> Sketch | None:
    """Return the one file of the repository that a relative path, or the usual alias for the source folder, names."""
    is_relative = specifier.startswith(".")
    stem = posixpath.normpath(posixpath.join(posixpath.dirname(near), specifier)) if is_relative else specifier[2:]
    if stem.endswith(SCRIPT_SUFFIXES):
        # TypeScript imports `rates.ts` as `rates.js`.
        stem = posixpath.splitext(stem)[0]
    found = []
    for ending in [f"{stem}{index}{suffix}" for index in ("", "/index") for suffix in SCRIPT_SUFFIXES]:
        for path in modules.paths_named(posixpath.basename(ending)):
            if path == ending or (not is_relative and path.endswith(f"/{ending}")):
                found.append(path)
    return modules.sketch(found[0]) if len(found) == 1 else None


def _shows_all_exports(module: Sketch, *, default_counts: bool) -> bool:
    """Return whether every name that a module exports must stand in its text."""
    whole_values: list[Part] = []
    for block in module.all("block"):
        if block.text == "export *":
            return False
        if block.text == "export default" and default_counts:
            whole_values += block.parts
    for assignment in module.all("assign"):
        place, value = assignment.parts
        if dotted(place) == "module.exports":
            whole_values.append(value)
        elif place.kind == "index" and dotted(place.parts[0]).endswith("exports"):
            return False
    for value in map(module.value_of, whole_values):
        if value.kind != "mapping" or any(entry.kind not in ("pair", "function") for entry in value.parts):
            return False
    return module.words.isdisjoint({"assign", "__exportStar", "Proxy"})
