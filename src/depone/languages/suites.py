"""Finds the test suites of a tree: one for each package that has tests."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from depone.guard.paths import inside
from depone.languages import makefile
from depone.languages.javascript.workspace import Built, Workspace
from depone.languages.makefile import Makefile
from depone.languages.recipes import Call, call_in, is_build, steps
from depone.languages.roles import SCRIPT_SUFFIXES, in_test_folder, role_of
from depone.languages.settings import read_package, scripts_of
from depone.policy.schema import Policy
from depone.system.git.repository import Repository, shown

SUFFIXES = {"python": (".py",), "javascript": SCRIPT_SUFFIXES, "go": (".go",), "rust": (".rs",), "command": ("",)}
_MANIFESTS = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "requirements.txt"),
    "javascript": ("package.json",),
    "go": ("go.mod",),
    "rust": ("Cargo.toml",),
}
_RUNNERS = {
    "python": ("pytest", "unittest"),
    "javascript": ("vitest", "jest", "node"),
    "go": ("go",),
    "rust": ("cargo",),
}
_NEEDS_PYTEST = r"^(import|from) pytest|^(async )?def (test_|pytest_)|^class Test[A-Za-z0-9_]*:"
_FOREIGN = re.compile(r"(^|/)(node_modules|vendor|third_party|site-packages|\.[^/]+)/")


@dataclass(frozen=True)
class Suite:
    """`declared`: a Makefile or script spells the calls out. With no calls, `unknown` holds what could not be read."""

    root: str
    language: str
    calls: tuple[Call, ...] = ()
    declared: bool = False
    unknown: str = ""
    build: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    nested: tuple[str, ...] = ()
    discovery: tuple[tuple[str, str], ...] = ()
    unittest_only: bool = False
    junit: str = ""
    built: tuple[Built, ...] = ()

    @property
    def runner(self) -> str:
        return self.calls[0].runner if self.calls else "unknown"

    def calling(self, calls: tuple[Call, ...]) -> "Suite":
        return replace(self, calls=calls)

    @property
    def command(self) -> str:
        if self.language == "command":
            return self.calls[0].args[0]
        return " && ".join([*self.build, *map(str, self.calls)]) or self.unknown


def from_policy(policy: Policy) -> list[Suite]:
    if not policy.tests.command:
        return []
    call = Call("command", (policy.tests.command,))
    return [Suite("", "command", (call,), declared=True, junit=policy.tests.junit or "")]


def discover(repo: Repository, tree: str) -> list[Suite]:
    entries = {path: entry for entry in repo.entries(tree) if not _FOREIGN.search(path := shown(entry.path))}
    names = {*makefile.NAMES, *(name for group in _MANIFESTS.values() for name in group)}
    wanted = [
        entry for path, entry in entries.items() if posixpath.basename(path) in names and not in_test_folder(path)
    ]
    texts = {document.path: document.text for document in repo.documents(wanted)}
    suites, workspace = [], Workspace(texts, entries)
    for language in _MANIFESTS:
        homes = _homes(language, list(entries), texts)
        for root, files in sorted(homes.items()):
            nested = tuple(other for other in sorted(homes) if other != root and inside(other, root))
            if suite := _suite(language, root, files, nested, texts):
                if language == "javascript":
                    suite = replace(suite, built=workspace.built_for(root))
                suites.append(_with_unittest(repo, tree, suite, files, entries) if language == "python" else suite)
    return suites


def _with_unittest(repo: Repository, tree: str, suite: Suite, files: list[str], paths: Collection[str]) -> Suite:
    """Adds what it takes to run the suite where pytest is not installed."""
    roots = set()
    for path in files:
        folder = posixpath.dirname(path)
        while folder != suite.root and posixpath.join(folder, "__init__.py") in paths:
            folder = posixpath.dirname(folder)
        roots.add((folder, "test*.py" if posixpath.basename(path).startswith("test") else "*_test*.py"))
    plain = repo.matching(tree, _NEEDS_PYTEST, [f"{suite.root or '.'}/*test*.py"])
    needs_pytest = any(path in files or path.endswith("conftest.py") for path in plain)
    return replace(suite, discovery=tuple(sorted(roots)), unittest_only=not needs_pytest)


def _homes(language: str, paths: list[str], texts: dict[str, str]) -> dict[str, list[str]]:
    """Each package's folder, with the test files for which it is the nearest."""
    manifests = {path: text for path, text in texts.items() if posixpath.basename(path) in _MANIFESTS[language]}
    roots = {posixpath.dirname(path) for path in manifests}
    if language == "rust":
        spaces = [posixpath.dirname(path) for path, text in manifests.items() if "[workspace]" in text]
        return {root: [] for root in roots if not any(root != space and inside(root, space) for space in spaces)}
    homes: dict[str, list[str]] = defaultdict(list)
    if language == "javascript":
        roots = {posixpath.dirname(path) for path, text in manifests.items() if _has_test_script(text)}
    for path in paths:
        if path.endswith(SUFFIXES[language]) and role_of(path) == "test":
            folder = posixpath.dirname(path)
            while folder and folder not in roots:
                folder = posixpath.dirname(folder)
            if folder in roots or language != "go":
                homes[folder].append(path)
    if language == "javascript":  # A script may run tests that have unusual names.
        homes |= {root: [] for root in roots - homes.keys() if not any(inside(home, root) for home in homes)}
    return homes


def _has_test_script(text: str) -> bool:
    script = scripts_of(read_package(text)).get("test", "")
    return bool(script and "no test specified" not in script) or bool(re.search(r'"(vitest|jest)"\s*:', text))


def _suite(language: str, root: str, files: list[str], nested: tuple[str, ...], texts: dict[str, str]) -> Suite | None:
    def text(name: str) -> str:
        return texts.get(posixpath.join(root, name), "")

    manifest = "\n".join(map(text, _MANIFESTS[language]))
    scripts = scripts_of(read_package(manifest)) if language == "javascript" else {}
    found = list(steps(f"{scripts.get('pretest', '')} ; {scripts.get('test', '')}", scripts))
    calls = [call for step in found if (call := call_in(step)) and call.runner in _RUNNERS[language]]
    first = next((index for index, step in enumerate(found) if call_in(step)), 0)
    build = tuple(shlex.join(step) for step in found[:first] if is_build(step))
    calls = calls or _make_calls(Makefile(next(filter(None, map(text, makefile.NAMES)), "")), language)
    declared, unknown = bool(calls), ""
    if not calls:
        calls, unknown = _default_calls(language, manifest, scripts.get("test", ""), files)
    if not calls and not unknown:
        return None
    named = re.findall(r'^\s*(?:name\s*=|module\b)\s*"?([\w@/.-]+)|"name"\s*:\s*"([^"]+)"', manifest, re.M)[:1]
    names = [posixpath.basename(root), *("".join(groups) for groups in named)]
    spelt = tuple(sorted({variant for name in names if name for variant in (name, name.replace("-", "_"))}))
    return Suite(root, language, tuple(dict.fromkeys(calls)), declared, unknown, build, spelt, nested)


def _make_calls(parsed: Makefile, language: str) -> list[Call]:
    lines = parsed.commands("test") or parsed.commands("tests") or parsed.commands("check")
    calls = (call_in(step, parsed.exports()) for line in lines for step in steps(line))
    return [call for call in calls if call and call.runner in _RUNNERS[language]]


def _default_calls(language: str, manifest: str, script: str, files: list[str]) -> tuple[list[Call], str]:
    if language == "python":
        return [Call("pytest")], ""
    if language == "go":
        return [Call("go", ("./...",))], ""
    if language == "rust":
        return [Call("cargo", ("--workspace",))], ""
    for runner in ("vitest", "jest"):
        if re.search(rf'"{runner}"\s*:', manifest):
            return [Call(runner)], ""
    if script and "no test specified" not in script:
        return [], script if files else ""
    return ([Call("node")] if any(re.search(r"[._-]test\.[cm]?js$", path) for path in files) else []), ""
