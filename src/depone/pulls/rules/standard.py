"""What a reviewer expects of a pull request, by its work type and the chosen standard."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from depone.core.change import ChangedFile
from depone.core.evidence import Classification, Finding, Severity
from depone.core.rule import Rule
from depone.core.text import count, listing
from depone.pulls.models.gate import Gate, TestChanges
from depone.pulls.models.snapshots import PullSnapshot
from depone.pulls.rules import prose
from depone.scans.rules.worktype import VERSION_LINE

_STRICT = " It is high under the strict and security-focused standards."
NO_INTENT = Rule(
    "intent.missing",
    "medium",
    "default",
    f"The description has fewer than 20 characters of its own, and links no issue.{_STRICT}",
    "Say in the description what the change is for.",
)
NO_REPRODUCTION = Rule(
    "intent.no_reproduction",
    "medium",
    "heuristic",
    "A bug fix has no test and no linked issue, and its description does not say how the bug showed.",
    "Say how to reproduce the bug.",
)
MANY_COMMITS = Rule("scope.many_commits", "low", "default", "There are over 20 commits.", "Squash or split them.")
LARGE = Rule(
    "scope.large",
    "medium",
    "default",
    "Under the strict and security-focused standards, over 800 lines change. It is low if the description says why "
    "they cannot be split.",
    "Split the pull request.",
)
GENERATED = Rule(
    "scope.generated",
    "medium",
    "heuristic",
    "Under the security-focused standard, built or minified files change.",
    "Build them again from the source, and compare.",
)
NO_TESTS = Rule(
    "evidence.no_tests",
    "medium",
    "default",
    f"A feature or security change edits source code, and adds or edits no test.{_STRICT}",
    "Add a test that fails without the change.",
)
NO_REGRESSION_TEST = Rule(
    "evidence.no_regression_test",
    "medium",
    "default",
    f"A bug fix edits source code, and adds or edits no test.{_STRICT}",
    "Add a test that fails without the fix.",
)
NO_VERIFICATION = Rule(
    "evidence.no_verification",
    "medium",
    "heuristic",
    "Docs, release or infrastructure work does not say how it was checked. It is low if a check passed.",
    "Say in the description how the change was checked.",
)
UNASKED = Rule(
    "ownership.unasked",
    "medium",
    "platform",
    "No code owner of a changed file has reviewed, or been asked to.",
    "Ask an owner for a review.",
)
VERSIONS = Rule(
    "policy.release_version",
    "medium",
    "heuristic",
    "A release names no version, or its title and its files name different ones.",
    "Use one version in the title and in every manifest.",
)
NO_FALLBACK = Rule(
    "fallback.missing",
    "medium",
    "heuristic",
    "A release, a migration, or a change to workflows or deployment does not say how to undo it. Under the basic "
    "standard it is low for workflows and releases.",
    "Say in the description how to roll the change back.",
)
NO_ANALYSIS = Rule(
    "security.no_analysis",
    "medium",
    "heuristic",
    "Security work does not describe the threat, or its effect on permissions and secrets.",
    "Describe the threat, who gains or loses access, and which secrets are involved.",
)
ENV_FILE = Rule(
    "security.env_file",
    "medium",
    "default",
    "A .env file, other than an example, is added or edited. It is critical under the security-focused standard.",
    "Take the file out, ignore it in Git, and revoke what it holds.",
)
LOCKFILE = Rule(
    "security.lockfile",
    "medium",
    "default",
    "Under the security-focused standard, a lock file changes.",
    "Check each new or updated dependency, and where it is fetched from.",
)
RULES = (
    NO_INTENT,
    NO_REPRODUCTION,
    MANY_COMMITS,
    LARGE,
    GENERATED,
    NO_TESTS,
    NO_REGRESSION_TEST,
    NO_VERIFICATION,
    UNASKED,
    VERSIONS,
    NO_FALLBACK,
    NO_ANALYSIS,
    ENV_FILE,
    LOCKFILE,
)

_SHORTEST_DESCRIPTION = 20
_MOST_COMMITS = 20
_MOST_LINES = 800

# Words, in English and Chinese, that show that a description covers a topic.
_REPRODUCTION_WORDS = r"reproduc|repro\b|\bsteps\b|traceback|expected|\bwhen\b|\bbefore\b|复现|重现|步骤|预期|报错"
_VERIFICATION_WORDS = r"\b(verif|test|check|validat|preview|render|ran\b|dry.run|built\b)|验证|测试|检查|预览"
_ROLLBACK_WORDS = (
    r"roll.?back|roll(ed|ing)? \w* ?back|revert|fall.?back|\bundo|downgrad|feature flag" r"|回滚|回退|降级|撤销"
)
_INDIVISIBLE_WORDS = r"\batomic|(cannot|can.t|could not) be split|无法拆分|不能拆分|原子"
_ANALYSIS_WORDS = {
    "the threat": r"threat|attack|exploit|vulnerab|abuse|cve-|ghsa-|威胁|攻击|漏洞",
    "permissions": r"permission|privilege|access|authori[sz]|\brole|scope|权限|授权",
    "secrets": r"secret|token|credential|password|\bkeys?\b|密钥|凭据|凭证|令牌|密码",
}

_ENV_FILE_NAME = re.compile(r"\.env(\.(?!.*(example|sample|template|dist|defaults?)$)[\w.-]+)?", re.I)
_LOCKFILE_NAME = re.compile(r".*\.lockb?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum")
_BUILT_PATH = re.compile(r"(^|/)(dist|generated)/|\.min\.(js|css)$|\.js\.map$|_pb2\.py$|\.pb\.go$")
_DEPLOYMENT_PATH = re.compile(r"\.tf$|(^|/)(migrations|helm|k8s|deploy\w*)/")
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+\.\d+")


def judge(snapshot: PullSnapshot, kind: Classification, gate: Gate, tests: TestChanges) -> list[Finding]:
    """Return a finding for each thing that a reviewer would miss or question."""
    description = prose.spoken(snapshot.pull.body)
    findings: list[Finding] = []
    findings += _missing_intent(snapshot, gate, description)
    findings += _missing_tests(snapshot, kind, gate, tests, description)
    findings += _missing_verification(kind, gate, description)
    findings += _size(snapshot, description)
    findings += _built_files(snapshot)
    findings += _unasked_owners(snapshot, gate)
    findings += _missing_fallback(snapshot, kind, description)
    findings += _release_version(snapshot, kind)
    findings += _missing_analysis(kind, description)
    findings += _env_files(snapshot)
    findings += _lockfiles(snapshot)
    return findings


def is_lockfile(path: str) -> bool:
    return bool(_LOCKFILE_NAME.fullmatch(posixpath.basename(path)))


def _mentions(description: str, pattern: str) -> bool:
    return bool(re.search(pattern, description, re.I))


def _high_unless_basic(snapshot: PullSnapshot) -> Severity:
    return "medium" if snapshot.asked.standard == "basic" else "high"


def _remaining_files(snapshot: PullSnapshot) -> list[ChangedFile]:
    return [file for file in snapshot.change.files if file.status != "deleted"]


def _missing_intent(snapshot: PullSnapshot, gate: Gate, description: str) -> Iterator[Finding]:
    # Bytes are counted, because a Chinese character says about as much as a short word.
    size = len("".join(description.split()).encode())
    if size < _SHORTEST_DESCRIPTION and not gate.linked_issues:
        message = "The description does not say what the change is for."
        yield NO_INTENT.finding(message, severity=_high_unless_basic(snapshot))


def _missing_tests(
    snapshot: PullSnapshot, kind: Classification, gate: Gate, tests: TestChanges, description: str
) -> Iterator[Finding]:
    if tests.coverage != "missing":
        return
    is_bugfix = kind.work_type == "bugfix"
    sources = [file.path for file in _remaining_files(snapshot) if file.role == "source"]
    message = "No test added or edited"
    if tests.removed:
        message += f", and {count(tests.removed, 'test')} removed"
    message += f", for {listing(sources, 5)}."
    rule = NO_REGRESSION_TEST if is_bugfix else NO_TESTS
    yield rule.finding(message, sources[0], severity=_high_unless_basic(snapshot))

    if is_bugfix and not gate.linked_issues and not _mentions(description, _REPRODUCTION_WORDS):
        yield NO_REPRODUCTION.finding("Nothing says how the bug showed.")


def _missing_verification(kind: Classification, gate: Gate, description: str) -> Iterator[Finding]:
    if kind.work_type not in ("docs", "release", "infra") or _mentions(description, _VERIFICATION_WORDS):
        return
    severity = NO_VERIFICATION.severity
    if any(check.state == "passing" for check in gate.checks):
        severity = "low"
    yield NO_VERIFICATION.finding("The description does not say how it was checked.", severity=severity)


def _size(snapshot: PullSnapshot, description: str) -> Iterator[Finding]:
    pull = snapshot.pull
    if pull.commits > _MOST_COMMITS:
        yield MANY_COMMITS.finding(f"There are {pull.commits:,} commits.")
    changed_lines = pull.additions + pull.deletions
    if snapshot.asked.standard != "basic" and changed_lines > _MOST_LINES:
        severity: Severity = "low" if _mentions(description, _INDIVISIBLE_WORDS) else "medium"
        yield LARGE.finding(f"{changed_lines:,} lines change.", severity=severity)


def _built_files(snapshot: PullSnapshot) -> Iterator[Finding]:
    if snapshot.asked.standard != "security-focused":
        return
    built = [file.path for file in snapshot.change.files if _BUILT_PATH.search(file.path)]
    if built:
        yield GENERATED.finding(f"Built files change: {listing(built, 5)}.", built[0])


def _unasked_owners(snapshot: PullSnapshot, gate: Gate) -> Iterator[Finding]:
    if snapshot.pull.draft:
        return
    for group in gate.ownership:
        if group.approved is False and not group.requested:
            owners = " or ".join(group.owners)
            yield UNASKED.finding(f"Nobody has asked {owners} about {listing(group.paths, 5)}.", group.paths[0])


def _missing_fallback(snapshot: PullSnapshot, kind: Classification, description: str) -> Iterator[Finding]:
    files = snapshot.change.files
    deployment = [file.path for file in files if file.role != "docs" and _DEPLOYMENT_PATH.search(file.path)]
    workflows = [file.path for file in files if file.role == "workflow"]
    paths = deployment + workflows
    if not paths and kind.work_type != "release":
        return
    if _mentions(description, _ROLLBACK_WORDS):
        return
    severity: Severity = "medium"
    if snapshot.asked.standard == "basic" and not deployment:
        severity = "low"
    path = paths[0] if paths else None
    yield NO_FALLBACK.finding("The description does not say how to undo this.", path, severity=severity)


def _release_version(snapshot: PullSnapshot, kind: Classification) -> Iterator[Finding]:
    if kind.work_type != "release":
        return
    in_manifests = _versions_set_by(snapshot.change.files)
    in_title = set(_VERSION.findall(snapshot.pull.title))
    if not in_manifests and not in_title:
        yield VERSIONS.finding("Neither the title nor a manifest names the version.")
        return
    manifests_disagree = len(in_manifests) > 1
    title_disagrees = bool(in_title) and not in_manifests.issubset(in_title)
    if manifests_disagree or title_disagrees:
        yield VERSIONS.finding(f"The title and the manifests name {listing(sorted(in_manifests | in_title))}.")


def _versions_set_by(files: Sequence[ChangedFile]) -> set[str]:
    """Return the versions on the added lines that set one, outside docs and lock files."""
    versions = set()
    for file in files:
        if file.role == "docs" or is_lockfile(file.path):
            continue
        for _, line in file.added_lines():
            if VERSION_LINE.match(line):
                versions.update(_VERSION.findall(line))
    return versions


def _missing_analysis(kind: Classification, description: str) -> Iterator[Finding]:
    if kind.work_type != "security":
        return
    left_out = [topic for topic, words in _ANALYSIS_WORDS.items() if not _mentions(description, words)]
    if left_out:
        yield NO_ANALYSIS.finding(f"The description says nothing about {listing(left_out)}.")


def _env_files(snapshot: PullSnapshot) -> Iterator[Finding]:
    severity = ENV_FILE.severity
    if snapshot.asked.standard == "security-focused":
        severity = "critical"
    for file in _remaining_files(snapshot):
        # One that supports tests is a fixture.
        if _ENV_FILE_NAME.fullmatch(posixpath.basename(file.path)) and file.role != "support":
            yield ENV_FILE.finding("An environment file is committed.", file.path, severity=severity)


def _lockfiles(snapshot: PullSnapshot) -> Iterator[Finding]:
    if snapshot.asked.standard != "security-focused":
        return
    lockfiles = [file.path for file in _remaining_files(snapshot) if is_lockfile(file.path)]
    if lockfiles:
        yield LOCKFILE.finding(f"Dependencies change in {listing(lockfiles, 5)}.", lockfiles[0])
