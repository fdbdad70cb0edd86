"""The one classifier of work type and risk, for English and Chinese."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from depone.guard.paths import Globs
from depone.model.change import ChangedFile
from depone.model.evidence import Classification, Confidence, Risk, WorkType, rank
from depone.policy.schema import Policy, RiskRule
from depone.rules.reading.roles import PRODUCT

# In order of priority.
_WORDS: dict[WorkType, str] = {
    "security": r"\b(security|vulnerab\w+|cve-\d+|ghsa-\w+|xss|csrf|ssrf|(sql|command) injection|path traversal)\b"
    r"|漏洞|越权|(?<!线程)(?<!类型)安全|sql ?注入",
    "release": r"^(chore\()?release\b(?! (the|a|locks?|memory)\b)|\b(prepare|cut)( the| for)? release\b"
    r"|\bbump (the )?version\b|^v?\d+\.\d+\.\d+$|发版|发布.{0,6}(版本|\d)|版本发布",
    "infra": r"\b(ci|dockerfile|terraform|kubernetes|helm|github actions)\b|流水线|部署|基础设施",
    "docs": r"\b(docs?|documentation|readme|docstrings?)\b|文档|注释",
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
_DOMAINS: tuple[tuple[str, Risk, str], ...] = (
    ("payment", "high", r"\b(payments?|billing|refunds?|invoices?)\b|支付|退款|计费"),
    ("authorization", "high", r"\b(auth[nz]?|authenticat\w+|authori[sz]\w+|oauth|login|rbac)\b|鉴权|认证|权限|登录"),
    ("migration", "high", r"\b(migrations|(database|schema|data) migration)\b|数据库?迁移"),
    ("workflow", "high", r"^\.github/workflows/"),
    ("secrets", "critical", r"\b(credentials?|private keys?|api keys?|rotate \w* ?secrets?)\b|密钥|凭据|凭证"),
)
VERSION_LINE = re.compile(r"""\s*["']?_*version_*["']?\s*[:=]\s*["']?\d""", re.I)


def classify(
    texts: Sequence[str], files: Sequence[ChangedFile], policy: Policy, chosen: WorkType | None = None
) -> Classification:
    """`texts` are titles, commit subjects or a branch name, the most telling first."""
    said = [_DENIED.sub(" ", text.lower()) for text in texts]
    work_type, confidence, reason = _work_type(said, files, policy)
    if chosen:
        work_type, confidence, reason = chosen, "high", "The caller named it."
    risks = list(_risks(said, files, policy, work_type))
    top = max((level for level, _ in risks), key=rank)
    return Classification(
        work_type=work_type,
        confidence=confidence,
        reasons=(reason,),
        risk=top,
        risk_reasons=tuple(dict.fromkeys(why for level, why in risks if level == top))[:10],
    )


def matching_risks(
    policy: Policy, files: Sequence[ChangedFile], work_types: Collection[WorkType]
) -> Iterator[tuple[RiskRule, list[str]]]:
    for rule in policy.risk_rules:
        if not rule.work_types or any(kind in rule.work_types for kind in work_types):
            globs = Globs(rule.paths)
            if paths := [path for file in files for path in file.paths if globs.matches(path)]:
                yield rule, paths


def _work_type(said: list[str], files: Sequence[ChangedFile], policy: Policy) -> tuple[WorkType, Confidence, str]:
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


def _risks(
    said: list[str], files: Sequence[ChangedFile], policy: Policy, work_type: WorkType
) -> Iterator[tuple[Risk, str]]:
    acting = [file for file in files if file.roles & {*PRODUCT, "workflow"}]
    yield ("medium", "It changes code.") if acting else ("low", "It changes no code.")
    if work_type == "security":
        yield "high", "It is security work."
    if acting or not files:
        places = [*said, *(path.lower().replace("_", " ") for file in acting for path in file.paths)]
        for domain, level, words in _DOMAINS:
            pattern = re.compile(words)
            if match := next(filter(None, map(pattern.search, places)), None):
                yield level, f"It touches {domain} ('{match[0]}')."
    protected = Globs(policy.protected_paths)
    if path := next((path for file in files for path in file.paths if protected.matches(path)), None):
        yield "high", f"It changes the protected path {path}."
    for rule, paths in matching_risks(policy, files, [work_type]):
        yield rule.level, f"The risk rule {rule.id} covers {paths[0]}."
