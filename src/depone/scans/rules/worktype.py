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
_PREFIXES: dict[str, WorkType] = {
    "fix": "bugfix",
    "feat": "feature",
    "docs": "docs",
    "refactor": "refactor",
    "perf": "refactor",
    "ci": "infra",
    "build": "infra",
}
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


@dataclass(frozen=True)
class Hazard:
    """One reason for a level of risk. `rule` is the policy's rule behind it."""

    level: Risk
    reason: str
    domain: str | None = None
    rule: str | None = None


def classify(
    texts: Sequence[str], files: Sequence[ChangedFile], policy: Policy, chosen: WorkType | None = None
) -> Classification:
    """`texts` are titles, commit subjects or a branch name, the most telling first."""
    said = _said(texts)
    kind = _chosen(chosen) or _work_type(said, files, policy)
    acting = [file for file in files if file.roles & {*PRODUCT, "workflow"}]
    plain = Hazard("medium", "It changes code.") if acting else Hazard("low", "It changes no code.")
    places = [*said, *_spelt(acting)] if acting or not files else []
    return _classification(kind, [plain, *_hazards(places, files, policy, kind[0])])


def foresee(
    titles: Sequence[str], details: str, paths: Sequence[str], policy: Policy, chosen: WorkType | None
) -> tuple[Classification, list[Hazard]]:
    """For work that is not done yet. `paths` are those that its description names, which may not be all."""
    said, more = _said(titles), _said([details])
    kind = _chosen(chosen) or _work_type(said, (), policy, ahead=True)
    titled = {role_of(path) for path in paths if posixpath.basename(path).lower() in " ".join(said).split()}
    if not chosen and titled == {"docs"} and kind[0] != "security" and {role_of(path) for path in paths} == {"docs"}:
        kind = "docs", "medium", "It names only documentation, and does so in its title."
    if kind[1] == "low" and not policy.default_work_type:
        # Details mention tests, CI and docs in passing, so only these two can be told from them.
        guess = _work_type(more, (), policy, ahead=True)
        kind = (guess[0], "low", guess[2]) if guess[0] in ("bugfix", "security") else kind
    files = [ChangedFile(path=path + "_" * path.endswith("/"), status="modified", role=role_of(path)) for path in paths]
    docs = kind[0] == "docs"
    plain = Hazard("low", "It changes only documentation.") if docs else Hazard("medium", "It changes code.")
    places = [] if docs else [*said, *more, *_spelt(files)]
    hazards = [plain, *_hazards(places, files, policy, kind[0])]
    return _classification(kind, hazards), hazards


def _said(texts: Sequence[str]) -> list[str]:
    return [_ALONG.sub(" ", _DENIED.sub(" ", text.lower())) for text in texts]


def _spelt(files: Sequence[ChangedFile]) -> list[str]:
    return [path.lower().replace("_", " ") for file in files for path in file.paths]


def _chosen(chosen: WorkType | None) -> tuple[WorkType, Confidence, str] | None:
    return (chosen, "high", "The caller named it.") if chosen else None


def _classification(kind: tuple[WorkType, Confidence, str], hazards: list[Hazard]) -> Classification:
    top = max((hazard.level for hazard in hazards), key=rank)
    return Classification(
        work_type=kind[0],
        confidence=kind[1],
        reasons=(kind[2],),
        risk=top,
        risk_reasons=tuple(dict.fromkeys(hazard.reason for hazard in hazards if hazard.level == top))[:10],
    )


def matching_risks(
    policy: Policy, files: Sequence[ChangedFile], work_types: Collection[WorkType]
) -> Iterator[tuple[RiskRule, list[str]]]:
    for rule in policy.risk_rules:
        if not rule.work_types or any(kind in rule.work_types for kind in work_types):
            globs = Globs(rule.paths)
            if paths := [path for file in files for path in file.paths if globs.matches(path)]:
                yield rule, paths


def _work_type(
    said: list[str], files: Sequence[ChangedFile], policy: Policy, *, ahead: bool = False
) -> tuple[WorkType, Confidence, str]:
    roles = {role for file in files for role in file.roles}
    if roles == {"docs"}:
        return "docs", "high", "Only documentation changes."
    hits = {
        kind: match[0] for kind, words in _WORDS.items() for text in said[::-1] if (match := re.search(words, text))
    }
    if "security" in hits:
        return "security", "medium", f"The description says '{hits['security']}'."
    for text in said:
        if (prefix := re.match(r"(\w+)(\(.*?\))?!?[:：/]", text)) and prefix[1] in _PREFIXES:
            return _PREFIXES[prefix[1]], "high", f"The description begins with '{prefix[1]}'."
    if _only_bumps_version(files):
        return "release", "high", "Only the version number and documentation change."
    if roles & {"build", "workflow"} and not roles & {"source", "test"} and "release" not in hits:
        names = ", ".join(posixpath.basename(file.path) for file in files[:3])
        return "infra", "high", f"Only dependency, build or CI files change: {names}."
    if "source" in roles and hits.keys() & {"bugfix", "feature", "refactor"}:
        hits = {kind: word for kind, word in hits.items() if kind not in ("docs", "infra")}
    if ahead and any(map(_FAULT.search, said)) and not any("typo" in text for text in said):
        hits.pop("docs", None)
    for kind, word in hits.items():
        return kind, "medium", f"The description says '{word}'."
    if policy.default_work_type:
        return policy.default_work_type, "low", "Nothing names the kind of work; this is the policy's default."
    return "feature", "low", "Nothing names the kind of work."


def _only_bumps_version(files: Sequence[ChangedFile]) -> bool:
    rest = [file for file in files if file.role != "docs"]
    return bool(rest) and all(
        file.status == "modified" and file.added and all(VERSION_LINE.match(line) for _, line in file.added_lines())
        for file in rest
    )


def _hazards(places: list[str], files: Sequence[ChangedFile], policy: Policy, work_type: WorkType) -> Iterator[Hazard]:
    """`places` are the texts and paths in which to look for a risk domain."""
    if work_type == "security":
        yield Hazard("high", "It is security work.")
    everything = "\n".join(places)
    for name, domain in knowledge.domains().items() if places else ():
        if match := re.search(domain.words, everything):
            yield Hazard(domain.level, f"It touches {name} ('{match[0].strip()}').", name)
    protected = Globs(policy.protected_paths)
    if path := next((path for file in files for path in file.paths if protected.matches(path)), None):
        yield Hazard("high", f"It changes the protected path {path}.", rule="paths.protected")
    for rule, paths in matching_risks(policy, files, [work_type]):
        for name in rule.domains:
            yield Hazard(
                rule.level, f"The risk rule {rule.id} covers {paths[0]}.", knowledge.domain_called(name), rule.id
            )
