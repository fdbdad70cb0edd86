"""How sure a credential on an added line is, by its kind and by the kind of file."""

import pytest

from depone.core.change import Change, Hunk, Leak
from depone.scans.models import Alert, Scan
from depone.scans.rules import secrets
from described_changes import FACTORY, changed
from support import noise

TOKEN = "ghp_" + noise(36)
RANDOM = noise(24, seed=2)
PROVIDERS = f'key = "{TOKEN}"\n'
STRONG = f'password = "{RANDOM}"\n'
WEAK = "password" + ' = "sunflower77"\n'
SURE = "security.secret"
POSSIBLE = "security.possible_secret"


def judged(*files, scan=None):
    judgement, hidden = secrets.judge(FACTORY, files, scan)
    return judgement.evidence[0], [(finding.rule, finding.line) for finding in judgement.findings], hidden


def kingfisher(*alerts, state="done"):
    return Scan(scanner="kingfisher", state=state, alerts=alerts)


@pytest.mark.parametrize(
    ("path", "text", "rules"),
    [
        ("shop.py", PROVIDERS, [SURE]),
        ("tests/test_shop.py", PROVIDERS, [SURE]),
        ("README.md", PROVIDERS, [SURE]),
        ("shop.py", STRONG, [SURE]),
        ("tests/test_shop.py", STRONG, [POSSIBLE]),
        ("README.md", STRONG, [POSSIBLE]),
        ("shop.py", WEAK, [POSSIBLE]),
        ("tests/test_shop.py", WEAK, []),
        ("README.md", WEAK, []),
        ("app.ini", STRONG.replace('"', ""), [SURE]),
        ("shop.py", STRONG.replace('"', ""), []),
    ],
)
def test_tests_and_docs_may_hold_examples_but_no_providers_token(path, text, rules):
    _, findings, _ = judged(changed(path, None, text))
    assert findings == [(rule, 1) for rule in rules]


def test_a_secret_is_placed_on_its_line_of_the_new_file_and_kept_out_of_messages():
    file = changed("shop.py", added=(Hunk(start=3, text="a = 1"), Hunk(start=10, text=f"b = 2\n{TOKEN}\nc = 3")))
    evidence, findings, hidden = judged(file)
    assert (evidence.state, evidence.reason) == ("failed", "1 added line may hold a secret.")
    assert findings == [(SURE, 11)]
    assert TOKEN in hidden
    assert secrets.values([changed("cart.py"), file]) == hidden


def test_a_secret_that_the_base_had_is_not_reported():
    evidence, findings, _ = judged(changed("shop.py", PROVIDERS, PROVIDERS + "a = 1\n"))
    assert (evidence.state, evidence.reason, findings) == ("verified", "None found by the built-in rules.", [])


def test_an_example_in_a_test_does_not_hide_a_later_secret():
    assert judged(changed("tests/test_shop.py", None, WEAK + STRONG))[1] == [(POSSIBLE, 2)]


@pytest.mark.parametrize(
    ("certainties", "rule", "what"),
    [((False, True), SURE, "second"), ((True, False), SURE, "first"), ((False, False), POSSIBLE, "first")],
)
def test_a_line_gets_one_finding_which_is_its_surest(certainties, rule, what):
    leaks = [Leak(line=1, what=what, sure=sure) for what, sure in zip(("first", "second"), certainties, strict=True)]
    judgement, _ = secrets.judge(FACTORY, [changed("shop.py", leaks=leaks)], None)
    [finding] = judgement.findings
    assert finding.rule == rule
    assert finding.message.endswith(f"{what}.")


def test_a_sealed_change_is_judged_the_same_once_its_text_is_gone():
    change, hidden = secrets.sealed(Change(files=(changed("shop.py", None, "a = 1\n" + PROVIDERS),)))
    assert TOKEN in hidden
    assert judged(change.files[0].model_copy(update={"added": ()}))[1] == [(SURE, 2)]


def test_a_binary_file_is_searched_only_for_plain_tokens_and_has_no_lines():
    assert judged(changed("app.bin", None, f"\0{PROVIDERS}"))[1] == [(SURE, None)]
    evidence, findings, _ = judged(
        changed("app.bin", None, f"\0{WEAK}"), changed("old.bin", "\0", None), changed("a.py")
    )
    assert (evidence.state, findings) == ("verified", [])
    assert evidence.limitations == ("Binary files were searched only for plain tokens: app.bin.",)


@pytest.mark.parametrize(("kind", "state"), [("text", "unverified"), ("binary", "verified")])
def test_a_text_that_was_read_in_part_is_missing_evidence(kind, state):
    assert judged(changed("data.csv", kind=kind, unread="it is large"))[0].state == state


@pytest.mark.parametrize(
    ("path", "name", "confidence", "rule"),
    [
        ("shop.py", "acme.1", "high", SURE),
        ("shop.py", "acme.1", "medium", POSSIBLE),
        ("shop.py", "generic.1", "high", POSSIBLE),
        ("README.md", "acme.1", "high", POSSIBLE),
    ],
)
def test_kingfisher_blocks_only_on_a_confident_match_of_a_provider_in_code(path, name, confidence, rule):
    scan = kingfisher(Alert(rule=name, path=path, line=2, confidence=confidence))
    _, findings, hidden = judged(changed(path, None, f"a_long_name_on_another_line\nuse({RANDOM})\n"), scan=scan)
    assert (findings, hidden) == ([(rule, 2)], {RANDOM})


def test_kingfisher_does_not_soften_what_the_built_in_rules_found():
    scan = kingfisher(Alert(rule="generic.1", path="shop.py", line=1))
    assert judged(changed("shop.py", None, PROVIDERS), scan=scan)[1] == [(SURE, 1)]


@pytest.mark.parametrize(("state", "is_named"), [("done", True), ("failed", False), ("absent", False)])
def test_kingfisher_is_credited_only_if_it_ran(state, is_named):
    evidence, _, _ = judged(changed("shop.py"), scan=kingfisher(state=state))
    assert ("Kingfisher" in evidence.reason) is is_named
