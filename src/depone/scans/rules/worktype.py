"""The one classifier of work type and risk, for English and Chinese."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from depone.core.change import ChangedFile
from depone.core.choices import Risk, WorkType
from depone.core.evidence import Classification, Confidence, rank
from depone.guard.paths import Globs
from depone.languages.roles import PRODUCT, role_of
from depone.policy.schema import Policy, RiskRule
from depone.scans.rules import knowledge

# In order of priority.
_WORDS: dict[WorkType, str] = {
    "security": r"\b(security|vulnerab\w+|cve-\d+|ghsa-\w+|xss|csrf|ssrf|(sql|command) injection|path traversal)\b"
    r"|漏洞|越权|(?<!线程)(?<!类型)安全|sql ?注入",
    "release": r"^(chore\()?release\b(?! (the|a|locks?|memory)\b)|\b(prepare|cut)( the| for)? release\b"
    r"|\bbump (the )?version\b|^(ship|publish) (version |v)?\d+\.\d"
    r"|^v?\d+\.\d+\.\d+$|发版|发布.{0,6}(版本|\d)|版本发布",
    "infra": r"\b(ci|dockerfile|terraform|kubernetes|helm|github actions|(deploy|build) (workflow|pipeline)s?)\b"
    r"|\.github/workflows/|流水线|部署|基础设施",
    "docs": r"\b(docs?|documentation|readme|docstrings?|typos?|tutorial)\b|文档|注释|错别字",
    "bugfix": r"\b(fix(es|ed|ing)?|bugs?|bugfix|hotfix|regression|crash\w*)\b|修复|修正|缺陷|崩溃|报错",
    "refactor": r"\b(refactor\w*|clean ?up|rename|simplify|restructure)\b|重构|重命名|简化",
    "feature": r"\b(feat|features?|add(s|ed)?|implement\w*|support|introduce)\b|新增|添加|增加|实现|支持|功能",
}
# The start of a conventional commit's subject, such as `fix(cli):`, or of a branch's name, such as `fix/`.
_PREFIX = re.compile(r"(\w+)(\(.*?\))?!?[:：/]")
_PREFIXES: dict[str, WorkType] = {
    "fix": "bugfix",
    "feat": "feature",
    "docs": "docs",
    "refactor": "refactor",
    "perf": "refactor",
    "ci": "infra",
    "build": "infra",
}
# To say that work has no bearing on security does not make it security work.
_DENIED = re.compile(
    r"\b(no|not a|not|without|non)[ -](known |new )?security\b|\bsecurity( impact| implications)?\W+(none|n/a|no)\b"
    r"|(无|没有|不涉及|不影响)安全|安全影响\W*无",
)
# Docs that come along with other work, or that a fault happens to involve, do not make it docs work.
_ALONG = re.compile(
    r"(\band|\bplus|,|;) (also )?(update|add|write|fix) (the |its )?(docs|documentation|readme)\b"
    r"|\b(per|see|according to|following|as (described )?in) (the )?([\w']+ )?(docs|documentation)\b"
    r"|[并和及，].{0,2}(更新|补充)文档|(按照?|根据|参考).{0,12}文档"
)
_FAULT = re.compile(r"\b(bugs?|bugfix|crash\w*|regression|exception)\b|崩溃|报错")
VERSION_LINE = re.compile(r"""\s*["']?_*version_*["']?\s*[:=]\s*["']?\d""", re.I)
_MOST_RISK_REASONS = 10


@dataclass(frozen=True)
class Hazard:
    """One reason for a level of risk. `rule` is the policy's rule behind it."""

    level: Risk
    reason: str
    domain: str | None = None
    rule: str | None = None


@dataclass(frozen=True)
class _Kind:
    """A kind of work, how sure that is, and why."""

    work_type: WorkType
    confidence: Confidence
    reason: str


def classify(
    texts: Sequence[str], files: Sequence[ChangedFile], policy: Policy, chosen: WorkType | None = None
) -> Classification:
    """Return the kind of work and the risk of a change.

    `texts` are titles, commit subjects or a branch name, the most telling first. `chosen` overrides the kind.
    """
    descriptions = _cleaned(texts)
    if chosen:
        kind = _named_by_caller(chosen)
    else:
        kind = _kind_of(descriptions, files, policy)

    code = [file for file in files if file.roles & {*PRODUCT, "workflow"}]
    if code:
        hazards = [Hazard("medium", "It changes code.")]
    else:
        hazards = [Hazard("low", "It changes no code.")]
    searched = []
    # Docs and tests about payments move no money. With no files at all, only the description can tell.
    if code or not files:
        searched = descriptions + _paths_as_words(code)
    hazards.extend(_hazards(searched, files, policy, kind.work_type))
    return _classification(kind, hazards)


def foresee(
    titles: Sequence[str], details: str, paths: Sequence[str], policy: Policy, chosen: WorkType | None
) -> tuple[Classification, list[Hazard]]:
    """Return the classification of work that is not done yet, and all its hazards.

    `paths` are those that its description names, which may not be all.
    """
    clean_titles = _cleaned(titles)
    clean_details = _cleaned([details])
    if chosen:
        kind = _named_by_caller(chosen)
    else:
        kind = _planned_kind(clean_titles, clean_details, paths, policy)

    files = [_planned_file(path) for path in paths]
    if kind.work_type == "docs":
        hazards = [Hazard("low", "It changes only documentation.")]
        searched = []
    else:
        hazards = [Hazard("medium", "It changes code.")]
        searched = clean_titles + clean_details + _paths_as_words(files)
    hazards.extend(_hazards(searched, files, policy, kind.work_type))
    return _classification(kind, hazards), hazards


def matching_risks(
    policy: Policy, files: Sequence[ChangedFile], work_types: Collection[WorkType]
) -> Iterator[tuple[RiskRule, list[str]]]:
    """Yield each risk rule that applies to one of the kinds of work, with the changed paths that it covers."""
    paths = paths_of(files)
    for rule in policy.risk_rules:
        # A rule that names no kind of work applies to all.
        if rule.work_types and set(rule.work_types).isdisjoint(work_types):
            continue
        globs = Globs(rule.paths)
        covered = [path for path in paths if globs.matches(path)]
        if covered:
            yield rule, covered


def paths_of(files: Sequence[ChangedFile]) -> list[str]:
    """Return the paths of some changed files, with both ends of each rename."""
    paths: list[str] = []
    for file in files:
        paths.extend(file.paths)
    return paths


def _cleaned(texts: Sequence[str]) -> list[str]:
    """Return the texts in lower case, without the phrases that would mislead."""
    cleaned = []
    for text in texts:
        without_denials = _DENIED.sub(" ", text.lower())
        cleaned.append(_ALONG.sub(" ", without_denials))
    return cleaned


def _paths_as_words(files: Sequence[ChangedFile]) -> list[str]:
    # To a regular expression, an underscore is no boundary between words.
    return [path.lower().replace("_", " ") for path in paths_of(files)]


def _planned_file(path: str) -> ChangedFile:
    """Return a path that a description names as a changed file."""
    role = role_of(path)
    if path.endswith("/"):
        # A made-up file in the folder lets globs such as `folder/**` match.
        path += "_"
    return ChangedFile(path=path, status="modified", role=role)


def _named_by_caller(work_type: WorkType) -> _Kind:
    return _Kind(work_type, "high", "The caller named it.")


def _planned_kind(titles: list[str], details: list[str], paths: Sequence[str], policy: Policy) -> _Kind:
    """Return the kind of work that is not done yet. Its details count only where its titles say nothing."""
    kind = _kind_of(titles, (), policy, planned=True)
    if kind.work_type != "security" and _names_only_docs(titles, paths):
        return _Kind("docs", "medium", "It names only documentation, and does so in its title.")
    if kind.confidence != "low" or policy.default_work_type:
        return kind
    guess = _kind_of(details, (), policy, planned=True)
    # Details mention tests, CI and docs in passing, so only these two can be told from them.
    if guess.work_type in ("bugfix", "security"):
        return _Kind(guess.work_type, "low", guess.reason)
    return kind


def _names_only_docs(titles: list[str], paths: Sequence[str]) -> bool:
    """Return whether all the paths are documentation, and a title names one of them."""
    title_words = " ".join(titles).split()
    if not any(posixpath.basename(path).lower() in title_words for path in paths):
        return False
    return all(role_of(path) == "docs" for path in paths)


def _kind_of(descriptions: list[str], files: Sequence[ChangedFile], policy: Policy, *, planned: bool = False) -> _Kind:
    """Return the kind of work by the first sign that holds. `planned` work has no files to go by."""
    roles: set[str] = set()
    for file in files:
        roles.update(file.roles)
    if roles == {"docs"}:
        return _Kind("docs", "high", "Only documentation changes.")
    keywords = _keywords_in(descriptions)
    if "security" in keywords:
        return _Kind("security", "medium", f"The description says '{keywords['security']}'.")
    for text in descriptions:
        prefix = _PREFIX.match(text)
        if prefix and prefix[1] in _PREFIXES:
            return _Kind(_PREFIXES[prefix[1]], "high", f"The description begins with '{prefix[1]}'.")
    if _only_bumps_version(files):
        return _Kind("release", "high", "Only the version number and documentation change.")
    changes_only_tooling = roles & {"build", "workflow"} and not roles & {"source", "test"}
    if changes_only_tooling and "release" not in keywords:
        names = ", ".join(posixpath.basename(file.path) for file in files[:3])
        return _Kind("infra", "high", f"Only dependency, build or CI files change: {names}.")

    if "source" in roles and keywords.keys() & {"bugfix", "feature", "refactor"}:
        # The source changes, so docs and CI are only what that work concerns.
        keywords.pop("docs", None)
        keywords.pop("infra", None)
    if planned and _reports_fault(descriptions):
        keywords.pop("docs", None)
    if keywords:
        work_type = next(iter(keywords))
        return _Kind(work_type, "medium", f"The description says '{keywords[work_type]}'.")
    if policy.default_work_type:
        return _Kind(policy.default_work_type, "low", "Nothing names the kind of work; this is the policy's default.")
    return _Kind("feature", "low", "Nothing names the kind of work.")


def _keywords_in(descriptions: list[str]) -> dict[WorkType, str]:
    """Return the first word that speaks for each kind of work, in the kinds' order of priority."""
    keywords = {}
    for work_type, pattern in _WORDS.items():
        for text in descriptions:
            match = re.search(pattern, text)
            if match:
                keywords[work_type] = match[0]
                break
    return keywords


def _reports_fault(descriptions: list[str]) -> bool:
    """Return whether the descriptions speak of a fault in the program, and not of a typo."""
    if any("typo" in text for text in descriptions):
        return False
    return any(_FAULT.search(text) for text in descriptions)


def _only_bumps_version(files: Sequence[ChangedFile]) -> bool:
    """Return whether version numbers change and, outside the docs, no other line is added."""
    outside_docs = [file for file in files if file.role != "docs"]
    if not outside_docs:
        return False
    for file in outside_docs:
        if file.status != "modified" or not file.added:
            return False
        if not all(VERSION_LINE.match(line) for _, line in file.added_lines()):
            return False
    return True


def _hazards(
    searched: list[str], files: Sequence[ChangedFile], policy: Policy, work_type: WorkType
) -> Iterator[Hazard]:
    """Yield each reason for a raised risk. `searched` are the texts and paths in which to look for a risk domain."""
    if work_type == "security":
        yield Hazard("high", "It is security work.")
    if searched:
        text = "\n".join(searched)
        for name, domain in knowledge.domains().items():
            match = re.search(domain.words, text)
            if match:
                yield Hazard(domain.level, f"It touches {name} ('{match[0].strip()}').", name)
    protected = Globs(policy.protected_paths)
    for path in paths_of(files):
        if protected.matches(path):
            yield Hazard("high", f"It changes the protected path {path}.", rule="paths.protected")
            break
    for rule, paths in matching_risks(policy, files, [work_type]):
        reason = f"The risk rule {rule.id} covers {paths[0]}."
        for name in rule.domains:
            yield Hazard(rule.level, reason, knowledge.domain_called(name), rule.id)


def _classification(kind: _Kind, hazards: list[Hazard]) -> Classification:
    """Return the kind of work with the highest risk among the hazards, and the reasons for that risk."""
    risk = max((hazard.level for hazard in hazards), key=rank)
    reasons = dict.fromkeys(hazard.reason for hazard in hazards if hazard.level == risk)
    return Classification(
        work_type=kind.work_type,
        confidence=kind.confidence,
        reasons=(kind.reason,),
        risk=risk,
        risk_reasons=tuple(reasons)[:_MOST_RISK_REASONS],
    )
