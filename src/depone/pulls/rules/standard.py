"""What a reviewer expects of a pull request, by its work type and the chosen standard."""

import posixpath
import re
from collections.abc import Iterator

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
    *(NO_INTENT, NO_REPRODUCTION, MANY_COMMITS, LARGE, GENERATED, NO_TESTS, NO_REGRESSION_TEST, NO_VERIFICATION),
    *(UNASKED, VERSIONS, NO_FALLBACK, NO_ANALYSIS, ENV_FILE, LOCKFILE),
)

_REPRODUCED = r"reproduc|repro\b|\bsteps\b|traceback|expected|\bwhen\b|\bbefore\b|复现|重现|步骤|预期|报错"
_VERIFIED = r"\b(verif|test|check|validat|preview|render|ran\b|dry.run|built\b)|验证|测试|检查|预览"
_UNDONE = r"roll.?back|roll(ed|ing)? \w* ?back|revert|fall.?back|\bundo|downgrad|feature flag|回滚|回退|降级|撤销"
_INDIVISIBLE = r"\batomic|(cannot|can.t|could not) be split|无法拆分|不能拆分|原子"
_ANALYSIS = {
    "the threat": r"threat|attack|exploit|vulnerab|abuse|cve-|ghsa-|威胁|攻击|漏洞",
    "permissions": r"permission|privilege|access|authori[sz]|\brole|scope|权限|授权",
    "secrets": r"secret|token|credential|password|\bkeys?\b|密钥|凭据|凭证|令牌|密码",
}
_ENV = re.compile(r"\.env(\.(?!.*(example|sample|template|dist|defaults?)$)[\w.-]+)?", re.I)
_LOCK = re.compile(r".*\.lockb?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum")
_BUILT = re.compile(r"(^|/)(dist|generated)/|\.min\.(js|css)$|\.js\.map$|_pb2\.py$|\.pb\.go$")
_DEPLOYED = re.compile(r"\.tf$|(^|/)(migrations|helm|k8s|deploy\w*)/")
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+\.\d+")


def judge(snapshot: PullSnapshot, kind: Classification, gate: Gate, tests: TestChanges) -> list[Finding]:
    said = prose.spoken(snapshot.pull.body)
    return [
        *_intent_and_evidence(snapshot, kind, gate, tests, said),
        *_scope(snapshot, gate, said),
        *_operations(snapshot, kind, said),
        *_security(snapshot, kind, said),
    ]


def is_lockfile(path: str) -> bool:
    return bool(_LOCK.fullmatch(posixpath.basename(path)))


def _says(words: str, said: str) -> bool:
    return bool(re.search(words, said, re.I))


def _intent_and_evidence(
    snapshot: PullSnapshot, kind: Classification, gate: Gate, tests: TestChanges, said: str
) -> Iterator[Finding]:
    level: Severity = "medium" if snapshot.asked.standard == "basic" else "high"
    # A Chinese character says about as much as a short word.
    if len("".join(said.split()).encode()) < 20 and not gate.linked_issues:
        yield NO_INTENT.finding("The description does not say what the change is for.", severity=level)
    source = [file.path for file in snapshot.change.files if file.role == "source" and file.status != "deleted"]
    if tests.coverage == "missing":
        rule = NO_REGRESSION_TEST if kind.work_type == "bugfix" else NO_TESTS
        removed = f", and {count(tests.removed, 'test')} removed" if tests.removed else ""
        yield rule.finding(f"No test added or edited{removed}, for {listing(source, 5)}.", source[0], severity=level)
        if kind.work_type == "bugfix" and not gate.linked_issues and not _says(_REPRODUCED, said):
            yield NO_REPRODUCTION.finding("Nothing says how the bug showed.")
    if kind.work_type in ("docs", "release", "infra") and not _says(_VERIFIED, said):
        passed = any(check.state == "passing" for check in gate.checks)
        yield NO_VERIFICATION.finding(
            "The description does not say how it was checked.", severity="low" if passed else None
        )


def _scope(snapshot: PullSnapshot, gate: Gate, said: str) -> Iterator[Finding]:
    pull, standard = snapshot.pull, snapshot.asked.standard
    if pull.commits > 20:
        yield MANY_COMMITS.finding(f"There are {pull.commits:,} commits.")
    if standard != "basic" and pull.additions + pull.deletions > 800:
        level: Severity = "low" if _says(_INDIVISIBLE, said) else "medium"
        yield LARGE.finding(f"{pull.additions + pull.deletions:,} lines change.", severity=level)
    built = [file.path for file in snapshot.change.files if _BUILT.search(file.path)]
    if built and standard == "security-focused":
        yield GENERATED.finding(f"Built files change: {listing(built, 5)}.", built[0])
    for group in gate.ownership:
        if group.approved is False and not group.requested and not pull.draft:
            message = f"Nobody has asked {' or '.join(group.owners)} about {listing(group.paths, 5)}."
            yield UNASKED.finding(message, group.paths[0])


def _operations(snapshot: PullSnapshot, kind: Classification, said: str) -> Iterator[Finding]:
    files = snapshot.change.files
    lasting = [file.path for file in files if file.role != "docs" and _DEPLOYED.search(file.path)]
    paths = [*lasting, *(file.path for file in files if file.role == "workflow")]
    if (paths or kind.work_type == "release") and not _says(_UNDONE, said):
        level: Severity = "medium" if lasting or snapshot.asked.standard != "basic" else "low"
        yield NO_FALLBACK.finding(
            "The description does not say how to undo this.", next(iter(paths), None), severity=level
        )
    if kind.work_type == "release":
        manifests = [file for file in files if file.role != "docs" and not is_lockfile(file.path)]
        lines = [line for file in manifests for _, line in file.added_lines() if VERSION_LINE.match(line)]
        written, titled = set(_VERSION.findall("\n".join(lines))), set(_VERSION.findall(snapshot.pull.title))
        if not written and not titled:
            yield VERSIONS.finding("Neither the title nor a manifest names the version.")
        elif written and (len(written) > 1 or (titled and not written <= titled)):
            yield VERSIONS.finding(f"The title and the manifests name {listing(sorted(written | titled))}.")


def _security(snapshot: PullSnapshot, kind: Classification, said: str) -> Iterator[Finding]:
    focused = snapshot.asked.standard == "security-focused"
    present = [file for file in snapshot.change.files if file.status != "deleted"]
    if kind.work_type == "security":
        if silent := [topic for topic, words in _ANALYSIS.items() if not _says(words, said)]:
            yield NO_ANALYSIS.finding(f"The description says nothing about {listing(silent)}.")
    for file in present:
        if _ENV.fullmatch(posixpath.basename(file.path)) and file.role != "support":
            yield ENV_FILE.finding(
                "An environment file is committed.", file.path, severity="critical" if focused else None
            )
    if focused and (locks := [file.path for file in present if is_lockfile(file.path)]):
        yield LOCKFILE.finding(f"Dependencies change in {listing(locks, 5)}.", locks[0])
