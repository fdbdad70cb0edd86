"""What a reviewer expects of a pull request, by its work type and the standard."""

import pytest

from depone.core.evidence import Classification
from depone.pulls.models import gate as models
from depone.pulls.rules import standard
from pull_snapshots import file, snapshot

LINKED = {"linked_issues": [{"repo": "acme/calc", "number": 3, "title": "t", "url": "u", "closes": True}]}
SECURE = "security-focused"
WORKFLOW = ".github/workflows/ci.yml"
RELEASE_NOTES = "Checked with a dry run. To undo it, yank the package."


def findings(work_type="feature", gate=None, coverage="adequate", removed=0, **fields):
    kind = Classification(work_type=work_type, confidence="high", reasons=(), risk="low", risk_reasons=())
    tests = models.TestChanges(written=0, removed=removed, coverage=coverage)
    return standard.judge(snapshot(**fields), kind, models.Gate(conclusion="passing", **gate or {}), tests)


def found(**options):
    """Each finding as its rule, its severity and any path."""
    return [f"{one.rule} {one.severity} {one.path or ''}".strip() for one in findings(**options)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"body": "x" * 20}, []),
        ({"body": "把重复的除法合并"}, []),
        ({"body": "", "gate": LINKED}, []),
        ({"body": "x " * 19}, ["intent.missing medium"]),
        ({"body": "", "standard": "strict"}, ["intent.missing high"]),
        ({"body": "", "standard": SECURE}, ["intent.missing high"]),
        (
            {"body": "## What this is for, and why it is\n<!-- Say it here, in a sentence or two. -->"},
            ["intent.missing medium"],
        ),
    ],
)
def test_a_description_needs_twenty_characters_of_its_own_or_a_linked_issue(options, expected):
    assert found(**options) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["evidence.no_tests medium calc.py"]),
        ({"standard": "strict"}, ["evidence.no_tests high calc.py"]),
        ({"work_type": "bugfix"}, ["evidence.no_regression_test medium calc.py", "intent.no_reproduction medium"]),
        ({"work_type": "bugfix", "gate": LINKED}, ["evidence.no_regression_test medium calc.py"]),
        (
            {"work_type": "bugfix", "body": "It rounds down WHEN the number is odd."},
            ["evidence.no_regression_test medium calc.py"],
        ),
    ],
)
def test_a_feature_or_fix_needs_a_test_and_a_fix_without_one_says_how_the_bug_showed(options, expected):
    assert found(coverage="missing", **options) == expected


@pytest.mark.parametrize(("removed", "words"), [(0, ""), (2, ", and 2 tests removed")])
def test_a_missing_test_names_the_source_files_that_remain(removed, words):
    files = [file("README.md"), file("gone.py", status="deleted"), file("a.py"), file("b.py")]
    (finding,) = findings(coverage="missing", removed=removed, files=files)
    assert (finding.path, finding.message) == ("a.py", f"No test added or edited{words}, for a.py, b.py.")


@pytest.mark.parametrize(
    ("work_type", "body", "state", "expected"),
    [
        ("docs", "The page about halves is longer.", "skipped", ["evidence.no_verification medium"]),
        ("infra", "The image uses the latest Debian.", "passing", ["evidence.no_verification low"]),
        ("docs", "I previewed the page about halves.", "skipped", []),
        ("refactor", "The helper is shorter than it was.", "skipped", []),
    ],
)
def test_work_that_no_test_covers_says_how_it_was_checked(work_type, body, state, expected):
    gate = {"checks": [{"name": "ci", "source": "check_run", "state": state}]}
    assert found(work_type=work_type, body=body, gate=gate) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"commits": 20}, []),
        ({"commits": 21}, ["scope.many_commits low"]),
        ({"additions": 5000}, []),
        ({"standard": "strict", "additions": 400, "deletions": 400}, []),
        ({"standard": "strict", "additions": 400, "deletions": 401}, ["scope.large medium"]),
        ({"standard": SECURE, "additions": 801, "body": "This one rename cannot be split."}, ["scope.large low"]),
    ],
)
def test_over_20_commits_or_800_lines_are_remarked_on(options, expected):
    assert found(**options) == expected


@pytest.mark.parametrize(
    ("changed", "rule"),
    [
        (file("dist/app.js"), "scope.generated"),
        (file("web/app.min.css"), "scope.generated"),
        (file("web/package-lock.json"), "security.lockfile"),
        (file("uv.lock"), "security.lockfile"),
        (file("uv.lock", status="deleted"), None),
        (file("redist/lock.py"), None),
    ],
)
def test_built_files_and_lock_files_matter_only_under_the_security_focused_standard(changed, rule):
    assert found(files=[changed], standard=SECURE) == ([f"{rule} medium {changed.path}"] if rule else [])
    assert found(files=[changed], standard="strict") == []


@pytest.mark.parametrize(
    ("changed", "chosen", "severity"),
    [
        (file(".env"), "strict", "medium"),
        (file("app/.env.production"), SECURE, "critical"),
        (file(".env.local.example"), SECURE, None),
        (file(".envrc"), SECURE, None),
        (file(".env", status="deleted"), SECURE, None),
        (file("tests/fixtures/.env", role="support"), SECURE, None),
    ],
)
def test_a_real_environment_file_is_flagged(changed, chosen, severity):
    expected = [f"security.env_file {severity} {changed.path}"] if severity else []
    assert found(files=[changed], standard=chosen) == expected


@pytest.mark.parametrize(
    ("approved", "requested", "draft", "expected"),
    [
        (False, False, False, ["ownership.unasked medium a.py"]),
        (False, False, True, []),
        (False, True, False, []),
        (True, False, False, []),
        (None, False, False, []),
    ],
)
def test_an_owner_whom_nobody_asked_is_pointed_out(approved, requested, draft, expected):
    group = models.Ownership(owners=["@bob"], paths=["a.py"], required=False, approved=approved, requested=requested)
    assert found(gate={"ownership": [group]}, draft=draft) == expected


@pytest.mark.parametrize(
    ("paths", "options", "expected"),
    [
        ([WORKFLOW, "app/migrations/002.py"], {}, ["fallback.missing medium app/migrations/002.py"]),
        ([WORKFLOW], {}, [f"fallback.missing low {WORKFLOW}"]),
        ([WORKFLOW], {"standard": "strict"}, [f"fallback.missing medium {WORKFLOW}"]),
        (["main.tf"], {"body": "It can be rolled straight back."}, []),
        (["docs/deploy/guide.md"], {}, []),
        ([], {"work_type": "release", "title": "1.2.0", "body": "Tested on every platform."}, ["fallback.missing low"]),
    ],
)
def test_a_migration_workflow_or_release_says_how_to_undo_it(paths, options, expected):
    assert found(files=[file(path) for path in paths], **options) == expected


@pytest.mark.parametrize(
    ("title", "lines", "message"),
    [
        ("Release 1.2.0", {}, None),
        ("Release", {"CHANGELOG.md": "Halves", "pyproject.toml": 'version = "1.2.0"'}, None),
        ("Release 1.1.0 → 1.2.0", {"pyproject.toml": 'version = "1.2.0"\nrequires = "3.4.5"'}, None),
        ("Release 1.2.0", {"uv.lock": 'version = "3.4.5"', "README.md": "version: 0.1.0"}, None),
        ("Release", {}, "Neither the title nor a manifest names the version."),
        ("Release 1.3.0", {"pyproject.toml": 'version = "1.2.0"'}, "The title and the manifests name 1.2.0, 1.3.0."),
        (
            "Release",
            {"package.json": '"version": "1.2.1"', "calc.py": '__version__ = "1.2.0"'},
            "The title and the manifests name 1.2.0, 1.2.1.",
        ),
    ],
)
def test_a_release_names_one_version(title, lines, message):
    files = [file(path, added) for path, added in lines.items()]
    said = [(one.rule, one.message) for one in findings("release", title=title, body=RELEASE_NOTES, files=files)]
    assert said == ([("policy.release_version", message)] if message else [])


@pytest.mark.parametrize(
    ("body", "left_out"),
    [
        ("The parser is stricter than it was.", "the threat, permissions, secrets"),
        ("An attacker could read the token.", "permissions"),
        ("An attacker with read access could steal the token.", None),
    ],
)
def test_security_work_describes_the_threat_permissions_and_secrets(body, left_out):
    said = [(one.rule, one.message) for one in findings("security", body=body)]
    assert said == ([("security.no_analysis", f"The description says nothing about {left_out}.")] if left_out else [])
