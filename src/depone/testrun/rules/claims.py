"""`tests:intended`: the author's claims that tests were corrected on purpose, and what each one excuses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from depone.core.evidence import AUTHOR_CLAIM, Finding
from depone.core.rule import EvidenceFactory, Judgement, Rule
from depone.core.runs import Key
from depone.testrun.rules import names

ID = "tests:intended"

INTENDED = Rule(
    AUTHOR_CLAIM,
    "medium",
    "default",
    "The author says, with `--intended` or a `Test-Change:` trailer, that a test was corrected on purpose.",
    "Read the edit to the test, and decide whether the author's reason holds.",
)
RULES = (INTENDED,)

# One colon ends the name. Two belong to it, as in `file.py::test`.
_END_OF_NAME = re.compile(r"(?<!:):(?!:)|：")


@dataclass(frozen=True)
class HiddenTest:
    """A test whose hidden failure blocks, with all that a claim may call it by.

    `keys` has its old key first, and then its new one. `paths` are the files that hold it, and `fixtures` the edited
    data files that may have made it pass.
    """

    keys: tuple[Key, ...]
    paths: tuple[str, ...]
    fixtures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Claim:
    """One claim, and the old keys of the tests that it excuses. `objection` says why it excuses none."""

    test: str
    reason: str
    excuses: tuple[Key, ...] = ()
    objection: str = ""


def readings(text: str) -> list[tuple[str, str]]:
    """Return each way to split a claim into a name and a reason, the likeliest first. Both may hold a colon."""
    spaced = []
    tight = []
    for colon in _END_OF_NAME.finditer(text):
        name = text[: colon.start()].strip()
        reason = text[colon.end() :]
        if not name or not reason.strip():
            continue
        if reason[0].isspace() or colon[0] == "：":
            spaced.append((name, reason.strip()))
        else:
            tight.append((name, reason.strip()))
    return spaced + tight


def weigh(text: str, hidden: Sequence[HiddenTest], *, allowed: bool) -> Claim:
    """Return what one claim says, and which of the hidden tests it excuses."""
    possible = readings(text)
    if not possible:
        return Claim(text, "", objection="It gives no reason, so it excuses nothing. Write it as `TEST: reason`.")

    # A title may hold a colon, so the longest name that fits a test is the one that was meant.
    for name, reason in sorted(possible, key=lambda reading: -len(reading[0])):
        named = [test for test in hidden if _is_named(name, test)]
        if not named:
            continue
        if not allowed:
            return Claim(name, reason, objection="The policy sets tests.allowIntended to false, so it excuses nothing.")
        if not _is_one_file(name, named):
            return Claim(name, reason, objection="The name fits tests in several files, so it excuses nothing.")
        return Claim(name, reason, excuses=tuple(test.keys[0] for test in named))

    name, reason = possible[0]
    return Claim(name, reason, objection="No hidden failure has that name, so it excuses nothing.")


def unweighed(text: str) -> Claim:
    """Return what a claim says, where no test was run."""
    name, reason = next(iter(readings(text)), (text, ""))
    return Claim(name, reason)


def _is_named(name: str, test: HiddenTest) -> bool:
    if names.tidy(name) in test.fixtures:
        return True
    for key in test.keys:
        for path in (None, *test.paths):
            if names.names_test(name, key, path):
                return True
    return False


def _is_one_file(name: str, tests: Sequence[HiddenTest]) -> bool:
    if all(names.tidy(name) in test.fixtures for test in tests):
        return True
    return len({test.keys[0][0] for test in tests}) == 1


def judge(factory: EvidenceFactory, claims: Sequence[Claim], *, awaits_person: bool, approver: str | None) -> Judgement:
    """Return the claims as evidence and findings. They are the author's word, so they are never verified."""
    if not claims:
        return Judgement()
    findings = [_finding(claim) for claim in claims]
    must_wait = awaits_person and approver is None and any(claim.excuses for claim in claims)

    limitations = []
    actions = []
    if must_wait:
        limitations.append("The profile of these paths asks a person to approve such a claim.")
        actions.append('Have a person read the claim, and run `depone decide approve --reason "WHY"` in a terminal.')
    elif awaits_person and approver:
        limitations.append(f"{approver} approved this tree at a terminal.")

    evidence = factory.evidence(
        ID,
        "pending",
        " ".join(finding.message for finding in findings[:5]),
        source="caller_assertion",
        required=must_wait,
        limitations=limitations,
        actions=actions,
    )
    return Judgement([evidence], findings)


def _finding(claim: Claim) -> Finding:
    message = f"The author claims that {claim.test} was corrected on purpose."
    if claim.reason:
        message = f'The author claims: "{claim.reason}" (about {claim.test}).'
    if claim.objection:
        message += f" {claim.objection}"
    return INTENDED.finding(message, tests=[claim.test])
