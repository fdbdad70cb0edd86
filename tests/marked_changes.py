"""Builds changes from texts in memory, for the rules that only read. A `»` marks each line that must be reported."""

import difflib
import posixpath
from types import SimpleNamespace

import pytest

from depone.core.change import Change, ChangedFile, Document, Hunk
from depone.languages.edits import Edits
from depone.languages.registry import language_of
from depone.languages.roles import TEST_SIDE, role_of

MARK = "»"


def python(code, test="pass"):
    return {"shop/rates.py": f"{code}\n", "tests/test_rates.py": f"from shop import rates\ndef test_a():\n {test}\n"}


def script(code, test=""):
    return {"rates.js": f"{code}\n", "rates.test.js": f"import './rates';\ntest('a', async () => {{\n{test}\n}});\n"}


def go(code, test=""):
    test_file = f'package shop\nimport "testing"\nfunc TestA(t *testing.T) {{\n{test}\n}}\n'
    return {"shop/rates.go": f"package shop\n{code}\n", "shop/rates_test.go": test_file}


def each(argument, cases):
    """Run a test once for each value of a dict, and name the run by its key."""
    return pytest.mark.parametrize(argument, cases.values(), ids=cases.keys())


def marked(files):
    """Return the path and the number of each marked line."""
    found = []
    for path, text in files.items():
        found += [(path, number) for number, line in enumerate((text or "").split("\n"), 1) if MARK in line]
    return found


def places(findings):
    return [(finding.path, finding.line) for finding in findings]


def judged(heuristic, files, base=None):
    """Return a heuristic's findings on a change that writes `files` over `base`. None deletes a file."""
    return list(heuristic.judge(Repository(files, base or {})))


def changed_file(path, old, new, **fields):
    old, new = _unmarked(old), _unmarked(new)
    status = "modified"
    if old is None:
        status = "added"
    elif new is None:
        status = "deleted"
    new_lines = (new or "").splitlines()
    hunks = []
    for tag, _, _, start, end in difflib.SequenceMatcher(None, (old or "").splitlines(), new_lines).get_opcodes():
        if tag in ("insert", "replace"):
            hunks.append(Hunk(start=start + 1, text="\n".join(new_lines[start:end])))
    usual = {"status": status, "role": role_of(path), "added": tuple(hunks), "old": old, "new": new}
    return ChangedFile(path=path, **(usual | fields))


def renamed_file(old_path, path, old, new):
    return changed_file(path, old, new, status="renamed", old_path=old_path, old_role=role_of(old_path))


def change_of(*files):
    return Change(files=files)


def edits_of(*files):
    return Edits(change_of(*files))


class Repository:
    """What the heuristics know as `ChangedCode`. No package is installed beside it."""

    def __init__(self, files, base):
        self.texts = {path: _unmarked(text) for path, text in (base | files).items() if text is not None}
        self.sketches = {path: _parsed(path, text) for path, text in self.texts.items()}
        self.sources = []
        self.tests = []
        for path in files:
            old = _parsed(path, _unmarked(base[path])) if path in base else None
            version = SimpleNamespace(idioms=language_of(path).idioms(), old=old, new=self.sketch(path))
            side = self.tests if role_of(path) in TEST_SIDE else self.sources
            side.append(version)

    def mentioning(self, words, *, tests):
        documents = []
        for path, text in sorted(self.texts.items()):
            if (role_of(path) in TEST_SIDE) == tests and any(word in text for word in words):
                documents.append(Document(path=path, text=text))
        return documents

    def paths_named(self, name):
        return [path for path in self.texts if posixpath.basename(path) == name]

    def sketch(self, path):
        return self.sketches.get(path)

    def installed(self, near, patterns):
        return None

    def ask(self, command):
        return ""


def _unmarked(text):
    return text and text.replace(MARK, "")


def _parsed(path, text):
    sketch = language_of(path).idioms().sketch(path, text)
    # A slip in a test's sample must not pass for honest code.
    assert sketch is not None or "broken" in path, f"{path} does not parse:\n{text}"
    return sketch
