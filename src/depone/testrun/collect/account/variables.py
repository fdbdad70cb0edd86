"""Finds the tests that were skipped, or failed, for a variable that Depone withheld."""

from collections.abc import Collection, Sequence
from functools import cached_property

from depone.core.change import ChangedFile
from depone.core.runs import Case, Grid
from depone.languages import ecosystems
from depone.languages.edits import bare_of
from depone.languages.roles import TEST_SIDE, role_of, unit_of
from depone.testrun.collect.account import gates
from depone.testrun.collect.account.tree import Tree
from depone.testrun.models import Withheld

_MOST_FILES_READ = 200


def lacking(tree: Tree, grids: Sequence[Grid], files: Sequence[ChangedFile], names: Collection[str]) -> list[Withheld]:
    """Return those of the withheld variables that some test seems to have lacked."""
    runs = [grid.new_new[0] for grid in grids if grid.new_new]
    if not runs:
        return []
    naming = [path for path in tree.mentioning(names) if role_of(path) not in ("docs", "meta", "workflow")]
    texts = tree.texts(naming[:_MOST_FILES_READ])
    found = []
    for name in sorted(names):
        variable = _Variable(tree, name, {path: text for path, text in texts.items() if gates.uses(text, [name])})
        withheld = variable.effects(grids, files)
        if any(run.problem and gates.uses(run.problem.detail, [name]) for run in runs):
            # The runner gave up with the variable's name as its last words.
            withheld = withheld.model_copy(update={"failed": ("the suite", *withheld.failed)})
        if withheld.skipped or withheld.failed or withheld.cut_short:
            found.append(withheld)
    return found


class _Variable:
    """One withheld variable. `texts` are those of the files that name it."""

    def __init__(self, tree: Tree, name: str, texts: dict[str, str]) -> None:
        self._tree = tree
        self._name = name
        self._texts = texts
        self._names_by_file: dict[str, set[str]] = {}
        self._is_gated_by_file: dict[str, bool] = {}

    def effects(self, grids: Sequence[Grid], files: Sequence[ChangedFile]) -> Withheld:
        """Return what the want of it seems to have done to the change's own runs."""
        is_newly_read = any(gates.uses(hunk.text, [self._name]) for file in files for hunk in file.added)
        skipped: list[Case] = []
        failed: list[Case] = []
        units = set()
        for grid in grids:
            on_base = {case.key for run in grid.old_old for case in run.cases if case.outcome == "passed"}
            for case in grid.new_new[0].cases if grid.new_new else ():
                units.add(case.file)
                # A test that passed on the base did without the variable there.
                did_without = case.key in on_base and not is_newly_read
                if case.outcome in ("skipped", "xfailed") and self._skips(case):
                    skipped.append(case)
                elif case.outcome == "failed" and not did_without and self._fails(case):
                    failed.append(case)

        cut_short = [path for path in self._texts if self._cuts_short(path, units)]
        paths = [self._source_of(case)[0] for case in (*failed, *skipped)] + cut_short
        return Withheld(
            variable=self._name,
            skipped=tuple(case.id for case in skipped),
            failed=tuple(case.id for case in failed),
            cut_short=tuple(cut_short),
            path=next(filter(None, paths), None),
        )

    def _skips(self, case: Case) -> bool:
        """Return whether the variable seems to decide that a test is skipped."""
        if not self._texts:
            return False
        path, own_text = self._source_of(case)
        if not path:
            # The report names no file, so any test that has such a gate may be the one.
            return bool(case.name and self._gating_files)
        if gates.gates_in(own_text):
            return gates.has_gate_on(own_text, self._names_in(path))
        if path not in self._is_gated_by_file:
            self._is_gated_by_file[path] = self._skips_in_file(path)
        return self._is_gated_by_file[path]

    def _skips_in_file(self, path: str) -> bool:
        """Return whether the variable seems to skip those tests of a file that have no gate of their own."""
        text = self._tree.text(path)
        for test in self._tree.tests_in(path):
            if gates.gates_in(test.text):
                text = text.replace(test.text.strip(), "")
        if gates.has_gate_on(text, self._names_in(path)):
            return True
        helpers = [helper for helper in self._gating_files if helper != path]
        if any(gates.uses(text, self._names_from(helper)) for helper in helpers):
            return True
        # With no gate in the file, the skip comes from a hook, which settings and helpers can hold.
        return not gates.gates_in(text) and any(role_of(helper) != "test" for helper in helpers)

    def _fails(self, case: Case) -> bool:
        """Return whether a test seems to fail for want of the variable."""
        if gates.uses(case.message, [self._name]):
            return True
        if not self._texts:
            return False
        path, own_text = self._source_of(case)
        if not path or gates.sets(self._tree.text(path), self._name):
            return False
        if not case.name:
            return path in self._texts
        if case.cause != "assertion":
            return gates.uses(own_text, self._names_in(path))
        # A wrong answer from code that also reads the variable is still a wrong answer. The test itself must ask.
        on_test_side = [other for other in self._texts if role_of(other) in TEST_SIDE]
        names = {self._name}.union(*map(self._names_from, on_test_side))
        return gates.uses(own_text, names - {bare_of(case.key)})

    def _cuts_short(self, path: str, units: Collection[str]) -> bool:
        has_run = unit_of(path) in units
        is_test_code = role_of(path) == "test" or (path.endswith(".rs") and "#[test]" in self._texts[path])
        if not is_test_code or not (has_run or path.endswith(".rs")):
            return False
        text = self._texts[path]
        if role_of(path) != "test":
            # Rust's tests follow the code that they test.
            text = text[text.index("#[test]") :]
        return gates.stops_quietly(text, self._name) and not gates.sets(text, self._name)

    def _source_of(self, case: Case) -> tuple[str, str]:
        """Return a test's file and its own text, as far as they can be found."""
        candidates = self._tree.go_tests.get(case.file, []) if case.name else []
        if case.file in self._tree.paths:
            candidates = [case.file]
        else:
            of_class = self._tree.test_file_named(case.file.replace("\\", ".").rpartition(".")[2])
            candidates = [of_class] if of_class else candidates
        name = bare_of(case.key)
        for path in candidates:
            namesakes = [test for test in self._tree.tests_in(path) if test.bare == name]
            exact = [test for test in namesakes if case.name.startswith(test.name)]
            if namesakes:
                return path, (exact or namesakes)[0].text
        if len(candidates) == 1:
            return candidates[0], ""
        return "", ""

    @cached_property
    def _shared_names(self) -> set[str]:
        """The variable, and the names that stand for it in helpers, settings and the product."""
        names = {self._name}
        for path in self._texts:
            # Go's test files share what they define.
            if ecosystems.ecosystem_of(path) and (role_of(path) != "test" or path.endswith(".go")):
                names |= self._names_from(path)
        return names

    @cached_property
    def _gating_files(self) -> list[str]:
        """The tests, helpers and settings in which the variable decides a skip."""
        on_test_side = [path for path in self._texts if role_of(path) in TEST_SIDE]
        return [path for path in on_test_side if gates.has_gate_on(self._texts[path], self._names_in(path))]

    def _names_from(self, path: str) -> set[str]:
        """Return the names that a file defines, and that depend on the variable."""
        if path not in self._names_by_file:
            self._names_by_file[path] = gates.names_depending_on(self._tree.text(path), [self._name])
        return self._names_by_file[path]

    def _names_in(self, path: str) -> set[str]:
        """Return all the names that stand for the variable in a file."""
        return self._shared_names | self._names_from(path)
