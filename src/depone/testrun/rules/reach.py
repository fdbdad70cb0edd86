"""What the recorder shows: which tests run changed code, and which changed code no test runs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from depone.core.evidence import Finding
from depone.core.recording import ChangedFunction, FunctionId, Recording
from depone.core.rule import Rule
from depone.core.runs import Case
from depone.core.text import listing
from depone.languages.edits import Edits, function_of
from depone.languages.roles import PRODUCT
from depone.testrun.rules.cells import Crossing

NOT_ENTERED = Rule(
    "tests.function_not_run",
    "medium",
    "default",
    "The change adds or edits a function that no test enters.",
    "Add a test that calls the real function, or read it with care.",
)
NOT_REACHED = Rule(
    "tests.lines_not_run",
    "info",
    "default",
    "Tests enter a changed function, but do not reach some of its changed lines. This changes no verdict.",
    "Add a test for these lines if they matter.",
)
RULES = (NOT_ENTERED, NOT_REACHED)

_READS_A_FILE = re.compile(r"read_text|read_bytes|\bopen\(|[rR]eadFile|ParseFile|\?raw\b")
_READS_A_FUNCTION = re.compile(r"\bgetsource\w*\(|\b__code__\b")


def runs_changed_code(crossing: Crossing, test: Case) -> bool:
    """Return whether a test counts as running changed code. In a recorded run, a process out of sight shows nothing."""
    recording = crossing.recording
    if recording is None or recording.unseen:
        return True
    if functions_entered(crossing, test):
        return True
    if _reads_the_source(crossing.edits, test, recording):
        return False
    return bool(recording.entered_for(test.key)) or _changes_more_than_functions(crossing.edits, recording)


def functions_entered(crossing: Crossing, test: Case) -> frozenset[FunctionId]:
    """Return the changed functions that a test was seen to enter."""
    recording = crossing.recording
    if recording is None:
        return frozenset()
    # Go's subtests are recorded under their function.
    return recording.entered_by(test.key) | recording.entered_by((test.file, function_of(test.key)))


def _changes_more_than_functions(edits: Edits, recording: Recording) -> bool:
    """Return whether a test could show the change without entering a function, as with a constant or a template."""
    if recording.changed_on_load:
        return True
    with_functions = {function.path for function in recording.functions}
    for file in edits.change.files:
        if file.roles & PRODUCT and not file.same_program and file.path not in with_functions:
            return True
    return False


def _reads_the_source(edits: Edits, test: Case, recording: Recording) -> bool:
    """Return whether a test's file seems to read a changed source file as text."""
    located = edits.new.find(test.key)
    if located is None:
        return False
    if _READS_A_FUNCTION.search(located.definition.text):
        return True
    names = [f"{re.escape(posixpath.basename(path))}[\"'`?]" for path in recording.watched]
    names_a_source = re.compile("|".join([*names, r"\.__file__"]))
    helpers = [one.text for edit in edits.units[test.file] for one in edit.new.rest if not one.is_import]
    for text in (located.definition.text, *helpers):
        if names_a_source.search(text) and _READS_A_FILE.search(f"{text} {located.definition.text}"):
            return True
    return False


def findings(crossings: Sequence[Crossing]) -> Iterator[Finding]:
    """Yield a finding for each file with changed functions that no test entered, or lines that none reached."""
    recordings = [crossing.recording for crossing in crossings if crossing.recording]
    entered: set[FunctionId] = set()
    reached: dict[str, set[int]] = defaultdict(set)
    for recording in recordings:
        for footprint in recording.footprints:
            entered.update(footprint.functions)
            for path, lines in footprint.lines.items():
                reached[path].update(lines)

    out_of_sight = shown_out_of_sight(crossings)
    for path, functions in _functions_by_file(crossings).items():
        missed = [function for function in functions if function.id not in entered]
        if missed:
            names = listing(function.name for function in missed)
            message = f"No test enters {names}."
            if out_of_sight:
                message = (
                    f"No test was seen to enter {names}. "
                    f"These start a process in which nothing was recorded: {listing(out_of_sight)}."
                )
            yield NOT_ENTERED.finding(message, path, missed[0].line)
        changed = [line for function in functions if function.id in entered for line in function.lines]
        unreached = [line for line in changed if line not in reached[path]]
        if unreached:
            yield NOT_REACHED.finding(
                f"No test reaches these changed lines: {listing(map(str, unreached))}.", path, unreached[0]
            )


def _functions_by_file(crossings: Sequence[Crossing]) -> dict[str, list[ChangedFunction]]:
    """Return the functions that need a test, in the recorded files whose suites all passed."""
    # A suite that failed, or did not finish, may have been about to enter anything.
    unsure = {crossing.grid.runner for crossing in crossings if not _passed_to_its_end(crossing)}
    unseen = {path for crossing in crossings if crossing.recording for path in crossing.recording.unseen}
    functions: dict[str, dict[ChangedFunction, None]] = defaultdict(dict)
    for crossing in crossings:
        if crossing.recording is None or crossing.grid.runner in unsure:
            continue
        for function in crossing.recording.functions:
            if function.needs_test and function.path not in unseen:
                functions[function.path][function] = None
    return {path: list(of_file) for path, of_file in functions.items()}


def shown_out_of_sight(crossings: Sequence[Crossing]) -> list[str]:
    """Return the ids of the tests that fail without the change, and start a process that was not recorded."""
    ids = []
    for crossing in crossings:
        if crossing.recording is not None:
            ids += [case.id for case in crossing.failing_before if case.key in crossing.recording.unwatched]
    return ids


def _passed_to_its_end(crossing: Crossing) -> bool:
    if crossing.now.problem or not crossing.passing:
        return False
    return not any(case.outcome == "failed" for case in crossing.main)
