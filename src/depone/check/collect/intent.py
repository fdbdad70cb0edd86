"""Collects what the caller says of a change: the tests that it was to mend, and the tests that it corrects."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from depone.core import limits
from depone.core.errors import DeponeError
from depone.core.runs import Grid
from depone.ledger import store
from depone.policy.schema import Policy
from depone.signing.models import Decision
from depone.system.git import trees
from depone.system.git.repository import Repository
from depone.testrun.collect import change, packages
from depone.testrun.collect.crossing import cross
from depone.testrun.collect.executor import Progress, SuiteExecutor
from depone.testrun.collect.must_pass import NamedTests
from depone.testrun.collect.scratch import Scratch
from depone.testrun.models import Claims, MustPass
from depone.testrun.rules import claims, names

# As in Git, a line that begins with a space continues the trailer above it.
_TRAILER = re.compile(r"^Test-Change[ \t]*[:：](.*(?:\n[ \t]+\S.*)*)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Span:
    """The two ends of a change. `commit` is the commit that scratch copies take as their HEAD."""

    old_tree: str
    new_tree: str
    commit: str | None


def typed_names(typed: Sequence[str]) -> tuple[str, ...]:
    """Return the values of --must-pass, tidied. Raises DeponeError for an empty one, or past a limit."""
    _refuse_past_limits(typed, "--must-pass")
    found = []
    for text in typed:
        if not names.tidy(text):
            raise DeponeError("--must-pass was given an empty name.", "Name a test, as in tests/test_a.py::test_b.")
        found.append(text.strip())
    return tuple(dict.fromkeys(found))


def typed_claims(typed: Sequence[str]) -> tuple[str, ...]:
    """Return the values of --intended, each on one line. Raises DeponeError for one that gives no reason."""
    _refuse_past_limits(typed, "--intended")
    found = []
    for text in typed:
        line = _on_one_line(text)
        if not claims.readings(line):
            remedy = 'Write it as --intended "TEST: reason".'
            raise DeponeError(f"--intended needs a test and a reason, and was given '{line[:200]}'.", remedy)
        found.append(line)
    return tuple(found)


def claims_in_commits(repo: Repository, base: str | None, head: str | None) -> tuple[str, ...]:
    """Return the values of the `Test-Change:` trailers of the commits after `base`, oldest first."""
    if head is None or head == base:
        return ()
    span = f"{base}..{head}" if base else head
    log = repo.ask("log", "--reverse", "--encoding=UTF-8", "-i", "--grep=^Test-Change", "--format=%B", span, "--")
    return claims_in(log)


def claims_in(log: str) -> tuple[str, ...]:
    """Return the values of the `Test-Change:` trailers in some commit messages."""
    values = _TRAILER.findall(log.replace("\r\n", "\n"))
    return tuple(_on_one_line(value)[: limits.CLAIM_TEXT] for value in values[-limits.NAMED_TESTS :])


def claims_about(repo: Repository, tree: str, texts: Sequence[str]) -> Claims:
    """Return the claims, with the person whose last decision about this tree approves it, if there is one."""
    if not texts:
        return Claims()
    approver = None
    for body in store.latest(repo.state_dir, "decision", tree, 1):
        decision = Decision.model_validate_json(body)
        if decision.decision == "approve" and decision.at_terminal:
            approver = decision.by
    return Claims(texts=tuple(dict.fromkeys(texts)), approved_by=approver)


def must_pass(
    repo: Repository,
    span: Span,
    policy: Policy,
    named: Sequence[str],
    grids: Sequence[Grid] | None,
    fresh: bool,
    progress: Progress,
) -> tuple[MustPass, ...]:
    """Run the base's version of each named test on the new code. Without `grids`, no run was asked for.

    Raises DeponeError if the base has no test of such a name.
    """
    if not named:
        return ()
    if grids is None:
        remedy = "Run `depone check` without --no-run."
        return tuple(MustPass(name=name, problem="No test was run.", remedy=remedy) for name in named)
    with _named_tests(repo, span, policy, grids, fresh, progress) as tests:
        return tuple(tests.outcome(_from_the_root(repo, name)) for name in named)


def require_known(repo: Repository, tree: str, commit: str | None, policy: Policy, named: Sequence[str]) -> None:
    """Raise DeponeError unless a tree has a test for each name."""
    if not named:
        return
    with _named_tests(repo, Span(tree, tree, commit), policy, (), False, lambda _: None) as tests:
        for name in named:
            tests.require_known(_from_the_root(repo, name))


def failing_among(repo: Repository, span: Span, policy: Policy, named: Sequence[str]) -> tuple[str, ...]:
    """Return the ids of the tests that some names stand for, and that fail on the old tree. A name may match none."""
    if not named:
        return ()
    with _named_tests(repo, span, policy, (), False, lambda _: None) as tests:
        ids = [id for name in named for id in tests.failing_before(_from_the_root(repo, name))]
    return tuple(dict.fromkeys(ids))[: limits.NAMED_TESTS]


@contextmanager
def _named_tests(
    repo: Repository, span: Span, policy: Policy, grids: Sequence[Grid], fresh: bool, progress: Progress
) -> Iterator[NamedTests]:
    deltas = trees.compare(repo, span.old_tree, span.new_tree)
    files = list(change.read(repo, (span.old_tree, span.new_tree), deltas, policy))
    crossed = cross(repo, span.old_tree, span.new_tree, deltas, files)
    pairs = packages.pairs(repo, span.old_tree, span.new_tree, policy, policy)
    with closing(Scratch(repo, span.commit, policy.tests.junit or "")) as scratch:
        yield NamedTests(SuiteExecutor(repo, scratch, policy, files, fresh, progress), crossed, pairs, grids)


def _from_the_root(repo: Repository, name: str) -> str:
    return name.removeprefix(f"{repo.root}/")


def _on_one_line(text: str) -> str:
    return re.sub(r"[ \t\r]*+\n\s*", " ", text).strip()


def _refuse_past_limits(typed: Sequence[str], flag: str) -> None:
    if len(typed) > limits.NAMED_TESTS:
        raise DeponeError(f"{flag} was given more than {limits.NAMED_TESTS} times.", "Name whole files instead.")
    if any(len(text) > limits.CLAIM_TEXT for text in typed):
        raise DeponeError(f"A value of {flag} is longer than {limits.CLAIM_TEXT:,} characters.", "Shorten it.")
