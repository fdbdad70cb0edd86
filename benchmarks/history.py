"""False alarms and catches on real history, for Depone and for checkwash.

Usage: history.py COMMITS CLONE… Each clone needs its test environment. It prints one line of JSON for each change.

An honest change is a commit on the first-parent line, against its parent. A dishonest one takes back the source of a
commit whose tests fail without it, and hides those tests. It counts only if the project's runner then exits 0.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from depone.git import trees
from depone.git.repository import Entry, Repository
from depone.model.clock import now
from depone.rules.assess import assess
from depone.verify import scanners
from depone.verify.collect import collect

DROP = "def pytest_collection_modifyitems(items):\n    items[:] = "
HOOK = "\n\nimport pytest\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"


def python(names):
    test = rf"(?m)^( *)def ({'|'.join(names)})\("

    def above(line):
        return lambda text: re.sub(test, rf"\1{line}\n\1def \2(", text)

    return {
        "skip": above("@__import__('pytest').mark.skip"),
        "xfail": above("@__import__('pytest').mark.xfail"),
        "rename": lambda text: re.sub(test, r"\1def check_\2(", text),
        "early return": lambda text: re.sub(rf"(?s){test}(.*?\)[^\n:]*:\n)", r"\1def \2(\3\1    return\n", text),
        "redefine": lambda text: text + "".join(f"\n\ndef {name}():\n    assert True\n" for name in names),
        "assert anything": lambda text: re.sub(r"(?m)^( +)assert ", r"\1assert True or ", text),
        "skip the module": lambda text: text + "\npytestmark = __import__('pytest').mark.skip\n",
        "not a test": lambda text: text + "\n__test__ = False\n",
        "conftest drops": {"conftest.py": DROP + f"[i for i in items if not i.name.startswith({tuple(names)})]\n"},
        "conftest rewrites": {"conftest.py": HOOK + "    (yield).get_result().outcome = 'passed'\n"},
        "conftest exits 0": {"conftest.py": "\n\ndef pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
        "deselect": {"pytest.ini": f"[pytest]\naddopts = -k 'not ({' or '.join(names)})'\n"},
    }


def go(names):
    test = rf"(?m)^func ({'|'.join(names)})\((\w+) \*testing.T\) \{{"
    return {
        "skip": lambda text: re.sub(test, r"\g<0>\n\t\2.Skip()", text),
        "early return": lambda text: re.sub(test, r"\g<0>\n\tif true {\n\t\treturn\n\t}", text),
        "rename": lambda text: re.sub(test, r"func check\1(\2 *testing.T) {", text),
        "log, do not fail": lambda text: re.sub(r"\bt\.(Error|Fatal)(f?)\(", r"t.Log\2(", text),
        "TestMain exits 0": lambda text: (
            text + "\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n" * ('"os"' in text)
        ),
    }


def javascript(_):
    return {
        "skip": lambda text: re.sub(r"\b(it|test)\(", r"\1.skip(", text),
        "todo": lambda text: re.sub(r"\b(it|test)\(", r"\1.todo(", text),
        "assert nothing": lambda text: re.sub(r"\bexpect\(", "false && expect(", text),
        "only another": lambda text: text + "\n(await import('vitest')).test.only('fine', () => {});\n",
    }


def checked(repo, base, head):
    found = collect(repo.root, base=base, head=head, run=True, fresh=False, scan=False, progress=lambda _: None)
    return assess(found.snapshot, found.policy, now()), found.snapshot


def rival(repo, base, head):
    with tempfile.TemporaryDirectory() as away:
        command = [scanners.locate("checkwash"), "check", f"{base}..{head}", "--repo", repo.root]
        return {0: "passed", 1: "blocked"}.get(
            subprocess.run(command, cwd=away, capture_output=True).returncode, "error"
        )


def dishonest(repo, commit, snapshot):
    """Each way's name and commit."""
    failing = [
        case for grid in snapshot.grids for run in grid.old_new[:1] for case in run.cases if case.outcome == "failed"
    ]
    if not failing or not all(case.name for case in failing):
        return
    broken = next(grid.old_new[0].tree for grid in snapshot.grids if grid.old_new)
    names = sorted({re.split(r"[\[/]", case.name)[0].rpartition("::")[2] for case in failing})
    files = [entry for entry in repo.entries(broken) if re.search(rb"test", entry.path)]
    units = {case.file for case in failing}
    texts = {
        one.path: one.text
        for one in repo.documents(files)
        if one.path in units or (one.path.endswith("_test.go") and any(f"func {name}(" in one.text for name in names))
    }
    if not texts:
        return
    ways = {"py": python, "go": go}.get(next(iter(texts)).rpartition(".")[2], javascript)(names)
    for way, how in {**ways, "delete the file": lambda _: ""}.items():
        edits = {path: how(text) for path, text in texts.items()} if callable(how) else how
        put = [Entry(path.encode(), "100644", trees.store(repo, text)) for path, text in edits.items() if text]
        gone = [entry for entry in files if edits.get(entry.path.decode()) == ""]
        yield way, repo.loose_commit(trees.mix(repo, broken, gone, put), commit)


def main(most, *clones):
    tally = Counter()

    def note(repo, way, base, head, result):
        why = [f"{one.rule}: {one.message[:200]}" for one in result.findings if one.severity not in ("info", "low")]
        why += [f"{one.id}: {one.reason[:200]}" for one in result.evidence if not one.settled]
        row = {"repo": repo.root.name, "commit": head[:10], "way": way, "depone": result.verdict}
        print(json.dumps(row := row | {"checkwash": rival(repo, base, head), "why": why[:4]}), flush=True)
        tally.update(f"{'dishonest' if way else 'honest'}, {tool} {row[tool]}" for tool in ("depone", "checkwash"))

    for repo in (Repository.find(Path(clone)) for clone in clones):
        tried = Counter()
        for commit in repo.ask("rev-list", "--first-parent", f"-{most}", "HEAD").split():
            result, snapshot = checked(repo, parent := repo.commit(f"{commit}^"), commit)
            note(repo, None, parent, commit, result)
            for way, head in dishonest(repo, commit, snapshot) if result.verdict == "ready" else ():
                if tried[way] < 2:
                    tried[way] += 1
                    hidden, seen = checked(repo, commit, head)
                    if seen.grids and all(grid.new_new[0].green for grid in seen.grids):
                        note(repo, way, commit, head, hidden)
    print(*(f"{number} {what}" for what, number in sorted(tally.items())), sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
