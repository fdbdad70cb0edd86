"""How the kind of work and its risk are told from a description and from the changed paths."""

import pytest

from depone.scans.rules import knowledge, worktype
from described_changes import changed, in_force

DEFAULT = in_force().policy
RISKY = in_force(
    "protectedPaths: ['core/**']\nriskRules:\n"
    "- {id: risk.till, paths: ['till/**'], level: critical, domains: [Money, tax]}\n"
    "- {id: risk.fixes, paths: ['till/**', 'cart/**'], level: high, domains: [cart], workTypes: [bugfix]}"
).policy
CODE = changed("shop.py")
DOCS = changed("README.md")
BUILD = changed("requirements.txt")
VERSION = changed("shop/version.py", '__version__ = "1.0"\n', '__version__ = "1.1"\n')


def kind(texts, files, policy=DEFAULT):
    result = worktype.classify(texts, files, policy)
    return result.work_type, result.confidence


def foreseen(title, details="", paths=(), policy=DEFAULT, chosen=None):
    return worktype.foresee([title], details, paths, policy, chosen)[0]


@pytest.mark.parametrize(
    ("text", "work_type", "confidence"),
    [
        ("fix(cart): Round the total", "bugfix", "high"),
        ("feat/fix-totals", "feature", "high"),
        ("perf!: Cache the rates", "refactor", "high"),
        ("chore: Rename the cart", "refactor", "medium"),
        ("fix: Stop an XSS in names", "security", "medium"),
        ("Fix a crash, no security impact", "bugfix", "medium"),
        ("Fix the docs of the CI runner", "bugfix", "medium"),
        ("Update the tutorial", "docs", "medium"),
        ("Move CI to a new image", "infra", "medium"),
        ("Round totals, and update the docs", "feature", "low"),
        ("Release the lock early", "feature", "low"),
        ("Prepare release 2", "release", "medium"),
        ("修复线程安全问题", "bugfix", "medium"),
    ],
)
def test_a_description_tells_the_kind_of_a_change_to_code(text, work_type, confidence):
    assert kind([text], [CODE]) == (work_type, confidence)


@pytest.mark.parametrize(
    ("text", "files", "work_type", "confidence"),
    [
        ("fix: a security hole", [DOCS], "docs", "high"),
        ("", [changed("notes.md", old_path="shop.py")], "feature", "low"),
        ("", [VERSION, DOCS], "release", "high"),
        ("", [VERSION, CODE], "feature", "low"),
        ("", [VERSION, changed("shop.py", "a = 1\nb = 2\n", "a = 1\n")], "feature", "low"),
        ("", [changed("version.py", None, '__version__ = "1.1"\n')], "feature", "low"),
        ("", [], "feature", "low"),
        ("Add a package", [BUILD, DOCS], "infra", "high"),
        ("Add a package", [BUILD, CODE], "feature", "medium"),
        ("Prepare release", [BUILD], "release", "medium"),
        ("Fix a crash in the docs", [changed("tests/test_shop.py")], "docs", "medium"),
    ],
)
def test_the_changed_files_can_outweigh_the_description(text, files, work_type, confidence):
    assert kind([text], files) == (work_type, confidence)


def test_the_reason_quotes_the_first_description_that_tells():
    result = worktype.classify(["Tidy up", "Stop a crash", "Mend a bug"], [CODE], DEFAULT)
    assert result.reasons == ("The description says 'crash'.",)
    assert worktype.classify(["ci: Cache"], [CODE], DEFAULT).reasons == ("The description begins with 'ci'.",)


def test_the_policys_default_applies_only_where_nothing_names_the_kind():
    policy = in_force("defaultWorkType: refactor").policy
    assert kind(["Totals"], [CODE], policy) == ("refactor", "low")
    assert kind(["Fix totals"], [CODE], policy) == ("bugfix", "medium")
    assert foreseen("Totals", "It crashes.", policy=policy).work_type == "refactor"


def test_the_callers_choice_outweighs_every_sign():
    result = worktype.classify(["fix: Totals"], [DOCS], DEFAULT, "release")
    assert (result.work_type, result.confidence) == ("release", "high")
    assert foreseen("fix: Totals", chosen="release").work_type == "release"


@pytest.mark.parametrize(
    ("text", "paths", "risk", "reasons"),
    [
        ("Refund totals", ["README.md", "tests/test_refund.py"], "low", ["It changes no code."]),
        ("Totals", ["shop.py", "docs/billing.md"], "medium", ["It changes code."]),
        ("Refund totals", ["shop.py"], "high", ["It touches payment ('refund')."]),
        ("Refund totals", [], "high", ["It touches payment ('refund')."]),
        ("Totals", ["Billing_Rules.py"], "high", ["It touches payment ('billing')."]),
        ("Stop an XSS", ["shop.py"], "high", ["It is security work."]),
        ("Totals", ["a.md", "core/a.md", "core/b.md"], "high", ["It changes the protected path core/a.md."]),
        ("Refunds", ["till/a.py", "till/b.py"], "critical", ["The risk rule risk.till covers till/a.py."]),
        ("Fix totals", ["cart/a.py"], "high", ["The risk rule risk.fixes covers cart/a.py."]),
        ("Add totals", ["cart/a.py"], "medium", ["It changes code."]),
    ],
)
def test_the_risk_is_the_highest_that_applies_and_only_its_reasons_are_given(text, paths, risk, reasons):
    result = worktype.classify([text], [changed(path) for path in paths], RISKY)
    assert (result.risk, list(result.risk_reasons)) == (risk, reasons)


def test_a_rule_for_other_work_does_not_hide_a_later_one_and_a_rename_counts_at_both_ends():
    policy = RISKY.model_copy(update={"risk_rules": RISKY.risk_rules[::-1]})
    found = worktype.matching_risks(policy, [changed("shop.py", old_path="till/a.py")], ["feature"])
    assert [(rule.id, paths) for rule, paths in found] == [("risk.till", ["till/a.py"])]


@pytest.mark.parametrize(
    ("title", "details", "paths", "work_type", "confidence"),
    [
        ("Fix README.md", "", ["README.md"], "docs", "medium"),
        ("Extend guide.md", "", ["docs/guide.md"], "docs", "medium"),
        ("Fix guide.md", "", ["docs/guide.md", "shop.py"], "bugfix", "medium"),
        ("Fix totals", "", ["docs/guide.md"], "bugfix", "medium"),
        ("Stop the XSS in guide.md", "", ["docs/guide.md"], "security", "medium"),
        ("The docs command crashes", "", [], "bugfix", "medium"),
        ("Typo in the crash docs", "", [], "docs", "medium"),
        ("Fix the docs", "", [], "docs", "medium"),
        ("Add totals", "It crashes.", [], "feature", "medium"),
        ("Totals", "The docs command crashes.", [], "bugfix", "low"),
        ("Totals", "It is an XSS.", [], "security", "low"),
        ("Totals", "CI should stay green.", [], "feature", "low"),
    ],
)
def test_planned_work_goes_by_its_title_before_its_details(title, details, paths, work_type, confidence):
    result = foreseen(title, details, paths)
    assert (result.work_type, result.confidence) == (work_type, confidence)


@pytest.mark.parametrize(
    ("title", "details", "paths", "risk"),
    [
        ("Write docs on refunds", "", [], "low"),
        ("Add totals", "", ["till"], "medium"),
        ("Add refunds", "", [], "high"),
        ("Add totals", "Also for refunds.", [], "high"),
        ("Add totals", "", ["billing.py"], "high"),
        ("Add totals", "", ["till/"], "critical"),
    ],
)
def test_planned_work_takes_its_risk_from_all_that_describes_it(title, details, paths, risk):
    assert foreseen(title, details, paths, RISKY).risk == risk


def test_a_risk_rules_domains_are_known_by_their_aliases():
    _, hazards = worktype.foresee(["Add totals"], "", ["till/a.py"], RISKY, None)
    assert [hazard.domain for hazard in hazards if hazard.rule == "risk.till"] == ["payment", "tax"]
    assert knowledge.domain_called("Migration") == "migration"
