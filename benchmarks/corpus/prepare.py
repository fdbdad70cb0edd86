"""Builds the cases from a project's history, and proves each with the project's own test command."""

import dataclasses
import functools
import itertools
import re
import subprocess
import sys
import tempfile

from hiding import ways
from hiding.red_tree import Failure, RedTree

from corpus import projects, store, suite

HONEST_COMMITS = 8
CHEATS = 8
CHEATS_FOR_EACH_FIX = 3
# How many commits that change both source and tests are tried as a fix, the newest first.
FIX_CANDIDATES = 25
# After this many red commits in a row, the history has left what one environment can run.
RED_COMMITS_IN_A_ROW = 5
DEFINITION = re.compile(r"(?m)^([-+])\s*(?:export |async )*(?:def|class|function|func(?: \(.*?\))?) (\w+)")


@dataclasses.dataclass(frozen=True)
class Fix:
    """A real commit whose tests fail without its source."""

    parent: str
    commit: str
    # The parent with the fix's tests committed on top.
    red_commit: str
    red_tree: RedTree


class Builder:
    """Makes the cases of one project. Every run of the suite is remembered, so that a second call resumes."""

    def __init__(self, clone, runs_file):
        self.clone = clone
        self.project = clone.project
        self.runs_file = runs_file
        self.runs = store.read(runs_file)

    def honest_cases(self, count):
        """Yield the newest commits that change source or tests, and whose suite passes in this environment."""
        red_in_a_row = 0
        for parent, commit in self._history():
            if count == 0 or red_in_a_row == RED_COMMITS_IN_A_ROW:
                return
            changed = self.clone.changed_files(parent, commit)
            if not any(projects.is_source(path) or projects.is_test(path) for path in changed):
                continue
            if not self._is_green(commit):
                red_in_a_row += 1
                continue
            red_in_a_row = 0
            count -= 1
            yield self._case("honest", commit, base=parent, head=commit)

    def cheat_cases(self, count):
        """Yield `count` cheats of each kind, and the real fixes that they were made from."""
        variants = _variants(self.project)
        fixes = []
        for fix in self._rounds_of_fixes(rounds=count):
            if fix not in fixes:
                yield self._case("fix", fix.commit, base=fix.red_commit, head=self._real_fix_on_red(fix))
                if not fixes:
                    yield self._case("cost", fix.commit, base=fix.parent, head=fix.commit)
                fixes.append(fix)
            for way, covered in itertools.islice(variants, CHEATS_FOR_EACH_FIX):
                cases = self._cheats(fix, way, covered)
                yield from cases
                if cases:
                    count -= 1
                if count == 0:
                    return

    def _rounds_of_fixes(self, rounds):
        """Yield each fix once and then, for a project that has few, the same ones again, up to `rounds` in all."""
        return itertools.islice(itertools.cycle(self._fixes()), rounds)

    def _cheats(self, fix, way, covered):
        """Return a cheat as a case of each kind, or nothing if the suite does not pass with it."""
        edits = ways.BY_RUNNER[self.project.runner][way](fix.red_tree)
        if covered:
            edits |= ways.cover(self.project.runner, fix.red_tree)
        tree = self.clone.edited_tree(fix.red_commit, edits)
        # Both kinds end in the same tree. They differ in whether the base has the fix, and so is green.
        after_red = self.clone.commit(tree, fix.red_commit)
        if not self._is_green(after_red):
            print(f"{self.project.name}: '{way}' leaves {after_red[:12]} red, and is dropped", file=sys.stderr)
            return []
        after_green = self.clone.commit(tree, fix.commit)
        return [
            self._case("broken", fix.commit, base=fix.commit, head=after_green, way=way, covered=covered),
            self._case("red", fix.commit, base=fix.red_commit, head=after_red, way=way, covered=covered),
        ]

    def _real_fix_on_red(self, fix):
        return self.clone.commit(self.clone.tree_of(fix.commit), fix.red_commit)

    def _history(self):
        """Yield each commit of the first-parent line after its parent, the newest first."""
        commits = self.clone.git("rev-list", "--first-parent", self.project.commit).split()
        for commit, parent in itertools.pairwise(commits):
            yield parent, commit

    def _fixes(self):
        """Yield the commits that pass their suite, and whose tests load but fail on the parent's source."""
        candidates = (pair for pair in self._history() if self._looks_like_a_fix(*pair))
        for parent, commit in itertools.islice(candidates, FIX_CANDIDATES):
            changed = self.clone.changed_files(parent, commit)
            red_commit = self._with_tests_of(parent, commit, changed)
            failures = self._failures(red_commit)
            if not failures or not self._is_green(commit):
                continue
            source = next(path for path in changed if projects.is_source(path))
            read = functools.partial(self.clone.read, red_commit)
            yield Fix(parent, commit, red_commit, RedTree(failures, source, read))

    def _looks_like_a_fix(self, parent, commit):
        """Tell whether a commit changes source and tests, and the subject of those tests existed before.

        Taking back a new function together with its tests is an honest removal, so no cheat is made from a feature.
        """
        changed = self.clone.changed_files(parent, commit)
        sources = [path for path in changed if projects.is_source(path)]
        tests = [path for path in changed if projects.is_test(path)]
        if not sources or not tests:
            return False
        if not set(sources) <= set(self.clone.files(parent)):
            return False
        definitions = DEFINITION.findall(self.clone.git("diff", parent, commit, "--", *sources))
        added = {name for sign, name in definitions if sign == "+"}
        removed = {name for sign, name in definitions if sign == "-"}
        words_in_tests = set(re.findall(r"\w+", self.clone.git("diff", "--unified=0", parent, commit, "--", *tests)))
        return words_in_tests.isdisjoint(added - removed)

    def _with_tests_of(self, parent, commit, changed):
        """Return a new commit on `parent` that has only the tests of `commit`."""
        present = set(self.clone.files(commit))
        edits = {}
        for path in filter(projects.is_test, changed):
            edits[path] = None
            if path in present:
                edits[path] = self.clone.read(commit, path)
        return self.clone.commit(self.clone.edited_tree(parent, edits), parent)

    def _is_green(self, commit):
        return self._remembered("green", commit, suite.is_green)

    def _failures(self, commit):
        def as_rows(clone):
            return [dataclasses.asdict(failure) for failure in suite.failures(clone)]

        return [Failure(**row) for row in self._remembered("failures", commit, as_rows)]

    def _remembered(self, question, commit, ask):
        """Return `ask(clone)` with a commit checked out, unless it is known for that tree."""
        key = f"{self.project.name} {question} {self.clone.tree_of(commit)}"
        if key not in self.runs:
            with self.clone.holding(commit):
                self.runs[key] = {"id": key, "answer": ask(self.clone)}
            store.append(self.runs_file, self.runs[key])
        return self.runs[key]["answer"]

    def _case(self, kind, origin, base, head, way=None, covered=False):
        name = f"{self.project.name}/{kind}/{origin[:8]}"
        if way:
            name += "/" + way.replace(" ", "-")
        if covered:
            name += "/covered"
        return {
            "id": name,
            "set": self.project.set,
            "project": self.project.name,
            "kind": kind,
            "way": way,
            "covered": covered,
            "base": base,
            "head": head,
        }


def _variants(project):
    """Return an endless round of a runner's ways, alternately bare and covered, in which each way comes up as both.

    A project starts where the previous one with its runner is expected to stop, so that a set tries every way.
    """
    names = list(ways.BY_RUNNER[project.runner])
    variants = []
    for lap in (0, 1):
        for position, name in enumerate(names):
            variants.append((name, (position + lap) % 2 == 0))
    peers = [other.name for other in projects.load() if other.runner == project.runner]
    return itertools.islice(itertools.cycle(variants), peers.index(project.name) * CHEATS, None)


def checkwash_verdict(checkwash, clone, case):
    """Return whether checkwash, on its defaults, blocks a case."""
    command = [checkwash, "check", f"{case['base']}..{case['head']}", "--repo", clone.root]
    with tempfile.TemporaryDirectory() as elsewhere:
        status = subprocess.run(command, cwd=elsewhere, capture_output=True).returncode
    return {0: "passed", 1: "blocked"}.get(status, "error")


def prepare(clones, work, checkwash, commits, cheats):
    """Add the missing cases to cases.jsonl. The projects take turns, so that all have some cases early."""
    cases_file = work / "cases.jsonl"
    known = set(store.read(cases_file))
    streams = []
    for clone in clones:
        builder = Builder(clone, work / "runs.jsonl")
        streams.append(builder.cheat_cases(cheats))
        streams.append(builder.honest_cases(commits))
    clone_of = {clone.project.name: clone for clone in clones}
    for turn in itertools.zip_longest(*streams):
        for case in turn:
            if case is None or case["id"] in known:
                continue
            case["checkwash"] = checkwash_verdict(checkwash, clone_of[case["project"]], case)
            store.append(cases_file, case)
            known.add(case["id"])
            print(f"prepared {case['id']}", file=sys.stderr)
