"""What is collected about the tests of a change, beside their runs. These values are stored in snapshots."""

from depone.core.base import Value
from depone.core.evidence import Finding
from depone.core.runs import Case


class CodeSigns(Value):
    """What the heuristics noticed in the parsed code. Source files that are not among `paths` are read line by line."""

    paths: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()


class MustPass(Value):
    """What the base's version of one named test did on the new code.

    A name may stand for several tests, so `results` has one case for each of them. `not_run` lists those that the base
    has and that gave no result. `problem` says why the run as a whole is no evidence.
    """

    name: str
    results: tuple[Case, ...] = ()
    not_run: tuple[str, ...] = ()
    problem: str = ""
    remedy: str = ""


class Claims(Value):
    """The author's word that some tests were corrected on purpose. Each text has the form `TEST: reason`.

    `approved_by` names the person who approved this very tree at a terminal.
    """

    texts: tuple[str, ...] = ()
    approved_by: str | None = None


class Reversal(Value):
    """What was learnt about one old test that fails on the new code, and that the change deleted or weakened.

    Parts of the change to the source are taken back, to find the edits that broke the test.
    """

    file: str
    name: str
    # Functions, options and inputs that the test uses, and that the change removed from the source.
    lost_names: tuple[str, ...] = ()
    # The test passes once the definitions and files that the change removed are put back.
    needs_removed_code: bool = False
    # The test fails for want of a name, even with those put back.
    lacks_a_name: bool = False
    # The edits, as PATH:LINE, without which the test passes. It is empty if no such set was found.
    broken_at: tuple[str, ...] = ()
    # Some new or edited test fails on the old code, and may run more than the functions that the change adds.
    has_witnesses: bool = False
    # Those of them that fail once the edits in `broken_at` are taken back.
    shown_by: tuple[str, ...] = ()


class Unreached(Value):
    """Changed code in one package and language, which no test that ran is known to reach.

    `test_files` are some of its own that gave no result, out of `test_file_count`. `why` is a sentence.
    """

    language: str
    root: str
    changed: tuple[str, ...]
    test_files: tuple[str, ...] = ()
    test_file_count: int = 0
    why: str
    remedy: str


class IdleFile(Value):
    """A test file that gave no result, while others of its package did.

    The change edits it, or else `subject` is the changed file that it seems to test.
    """

    path: str
    subject: str | None = None


class Withheld(Value):
    """A variable that the user has set and the tests did not get, and the tests that seem to have lacked it.

    `skipped` and `failed` hold the ids of tests. `cut_short` lists the files whose tests pass unseen or are left out
    without it. `may_be_passed` is false where the organisation's policy does not let tests have it.
    """

    variable: str
    skipped: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    cut_short: tuple[str, ...] = ()
    path: str | None = None
    may_be_passed: bool = True


class StepsLeftOut(Value):
    """A part of a suite's own command that did not run. `why` is a sentence."""

    root: str
    why: str
    remedy: str


class Account(Value):
    """What the tests ran with, and what did not run.

    `toolchains` has a line for each suite. `extensions` are the folders of crates that have no tests of their own, and
    are compiled into a tested package. `passed_by_user` lists the variables that DEPONE_PASS_ENV let through.
    """

    toolchains: tuple[str, ...] = ()
    unreached: tuple[Unreached, ...] = ()
    idle_files: tuple[IdleFile, ...] = ()
    extensions: tuple[str, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    passed_by_user: tuple[str, ...] = ()
    steps_left_out: tuple[StepsLeftOut, ...] = ()
