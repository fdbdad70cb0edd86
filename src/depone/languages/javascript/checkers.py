"""The linters, type checker and coverage tools of JavaScript and TypeScript, and the comments that loosen them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.checkers import (
    EVERYTHING,
    Checker,
    Level,
    Option,
    Setting,
    ceiling,
    exempt_paths,
    exemptions_in_comment,
    floor,
    items_of,
    looser_if_on,
    required_paths,
    stricter_if_on,
)

_OFF, _WARN, _ERROR = 0, 1, 2
_SEVERITIES = {"0": _OFF, "off": _OFF, "allow": _OFF, "false": _OFF, "1": _WARN, "warn": _WARN, "info": _WARN}
# Rules that the usual presets make errors, so that writing one as a warning lowers it.
_ERROR_IN_PRESETS = re.compile(
    r"no(unused|undef|explicitany|unsafe|empty|floating|misused|unreachable|useless|redeclare|requireimports)"
    r"|bantscomment|preferconst|rulesofhooks"
)
# Each preset holds those before it.
_PRESET_TIERS = ("recommended", "strict", "all")
_PRESET_NOISE = {"plugin", "configs", "config", "eslint", "js", "flat", "json", "tsconfig", "requiring", "checking"}
_PRESET_SYNONYMS = {"tseslint": "typescript", "ts": "typescript"}
_SCRIPT = r"[cm]?[jt]s"


def _severities(setting: Setting) -> Iterator[Level]:
    """A table from rules to their severities. Biome nests it in groups, and a flag writes it as `rule: off`."""
    table = setting.value
    if isinstance(table, str):
        table = dict(re.findall(r"([\w@/-]+)[\"']?\s*:\s*\[?\s*[\"']?(\w+)", table))
    if not isinstance(table, dict):
        return
    for rule, value in table.items():
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, dict) and "level" not in value:
            yield from _severities(replace(setting, value=value))
            continue
        if isinstance(value, dict):
            value = value["level"]
        severity = _SEVERITIES.get(str(value).lower(), _ERROR)
        rule_setting = replace(setting, key=rule, name=rule, value=value)
        yield rule_setting.level(severity, default=_severity_if_unwritten(rule, severity))


def _severity_if_unwritten(rule: str, written: int) -> int:
    """Return the severity that a rule presumably has from the presets, given the one that somebody wrote for it."""
    if written == _OFF:
        return _ERROR
    if written == _WARN and _ERROR_IN_PRESETS.search(rule.replace("-", "").lower()):
        return _ERROR
    return _OFF


def _presets(setting: Setting) -> Iterator[Level]:
    """`extends`: the presets and files that settings build on, under names that survive a change of format."""
    for preset in items_of(setting.value):
        words = {word.lower() for word in re.findall(r"[A-Za-z][a-z]*", preset)}
        if "prettier" in words:
            # It only turns off the rules about layout.
            continue
        words = {_PRESET_SYNONYMS.get(word, word) for word in words} - _PRESET_NOISE - {"extends"}
        family = sorted(words - {*_PRESET_TIERS, "type", "checked"})
        held = [""]
        for rank, tier in enumerate(_PRESET_TIERS):
            if tier in words:
                held = list(_PRESET_TIERS[: rank + 1])
        if "type" in words:
            held.append("type-checked")
        for tier in held:
            level = setting.level(1, default=0, item=f"<{' '.join(family)} {tier}>")
            yield replace(level, shown=f"{setting.key}: {preset}")


_ESLINT_OPTIONS = (
    Option("rules?", _severities),
    Option("extends", _presets),
    Option("(global)?ignores?|ignorepatterns?|excludedfiles|eslintignore", exempt_paths),
    Option("maxwarnings", ceiling()),
    Option("noeslintrc|noconfiglookup|passonnopatterns|suppressall", looser_if_on),
    Option("noinlineconfig|denywarnings", stricter_if_on),
)
_ESLINT = Checker(
    "ESLint",
    programs=("eslint", "next lint"),
    files={
        rf"eslint\.config\.{_SCRIPT}": "",
        r"\.eslintrc(\.\w+)?": "",
        r"package\.json": "eslintConfig",
        r"\.eslintignore": "",
    },
    options=_ESLINT_OPTIONS,
)
_OXLINT = Checker(
    "Oxlint",
    programs=("oxlint",),
    files={r"\.oxlintrc\.jsonc?": ""},
    options=(Option("categories", _severities), *_ESLINT_OPTIONS),
)
_XO = Checker(
    "XO",
    programs=("xo",),
    files={rf"\.?xo[.-]config(\.json|\.{_SCRIPT})?": "", r"package\.json": "xo"},
    options=_ESLINT_OPTIONS,
)
_STANDARD = Checker("standard", programs=("standard",), files={r"package\.json": "standard"}, options=_ESLINT_OPTIONS)
_BIOME = Checker(
    "Biome",
    programs=("biome check", "biome lint", "biome ci"),
    files={r"biome\.jsonc?": ""},
    options=(
        Option(r"linter\.rules", _severities),
        Option(r"linter\.enabled|erroronwarnings", stricter_if_on),
        Option(r"(linter|files)\.ignore", exempt_paths),
        Option(r"(linter|files)\.includes?", required_paths, "include", unset=EVERYTHING),
    ),
)
_STRICT_FAMILY = (
    r"strict(nullchecks|functiontypes|bindcallapply|propertyinitialization|builtiniteratorreturn)"
    r"|noimplicit(any|this)|alwaysstrict|useunknownincatchvariables"
)
_TYPESCRIPT = Checker(
    "TypeScript",
    programs=("tsc", "vue-tsc", "tsgo"),
    files={r"[jt]sconfig([.-].*)?\.json": ""},
    options=(
        Option(r"paths|references", lambda _: ()),
        Option(_STRICT_FAMILY, stricter_if_on, implied_by="strict"),
        Option(r"strict|checkjs|exactoptionalpropertytypes|noemitonerror", stricter_if_on),
        Option(
            r"no(implicit(returns|override)|unused\w+|unchecked\w+|fallthrough\w+|propertyaccess\w+)", stricter_if_on
        ),
        Option(
            r"nocheck|skiplibcheck|suppress\w+|allow(unreachablecode|unusedlabels)|nostrictgenericchecks", looser_if_on
        ),
        Option("extends", _presets),
        Option("exclude", exempt_paths),
        Option("include|files", required_paths, "include", unset=EVERYTHING),
    ),
)
_NEXT = Checker(
    "Next.js",
    files={rf"next\.config\.{_SCRIPT}": ""},
    options=(Option("ignorebuilderrors|ignoreduringbuilds", looser_if_on),),
)
_JEST = Checker(
    "Jest",
    programs=("jest",),
    files={rf"jest\.config\.({_SCRIPT}|json)": "", r"package\.json": "jest"},
    runs_tests=True,
    options=(
        Option("coveragethreshold", floor),
        Option("(collect)?coverage", stricter_if_on, "coverage"),
        Option("coveragepathignorepatterns", exempt_paths),
        Option("collectcoveragefrom", required_paths),
        Option("diagnostics", stricter_if_on),
    ),
)
_VITEST = Checker(
    "Vitest",
    programs=("vitest",),
    files={rf"vitest\.config\.{_SCRIPT}": "", rf"vite\.config\.{_SCRIPT}": ""},
    runs_tests=True,
    options=(
        Option(r"coverage\.(thresholds(\.\w+)?|lines|functions|branches|statements|100)", floor),
        Option(r"(coverage|typecheck)\.enabled", stricter_if_on),
        Option(r"coverage\.exclude", exempt_paths),
        Option(r"coverage\.include", required_paths),
    ),
    short_flags={"--coverage": "coverage.enabled", "--typecheck": "typecheck.enabled"},
)
_ISTANBUL_OPTIONS = (
    Option("lines|functions|branches|statements|100", floor),
    Option("checkcoverage|all|perfile", stricter_if_on),
    Option("exclude", exempt_paths),
    Option("include", required_paths),
)
_NYC = Checker(
    "nyc",
    programs=("nyc",),
    files={rf"\.nycrc(\.\w+)?|nyc\.config\.{_SCRIPT}": "", r"package\.json": "nyc"},
    runs_tests=True,
    options=(Option("watermarks", lambda _: ()), *_ISTANBUL_OPTIONS),
    short_flags={"-x": "exclude"},
)
_C8 = replace(_NYC, name="c8", programs=("c8",), files={r"\.c8rc(\.json)?": "", r"package\.json": "c8"})
_TAP = Checker(
    "tap",
    programs=("tap",),
    files={r"\.taprc": "", r"package\.json": "tap"},
    runs_tests=True,
    options=(
        Option("lines|functions|branches|statements|100", floor),
        Option("checkcoverage", stricter_if_on),
        Option("allow(incomplete|empty)coverage|disablecoverage", looser_if_on),
    ),
)
_NODE = Checker(
    "node:test",
    programs=("node",),
    runs_tests=True,
    options=(Option("testcoverage(lines|functions|branches)", floor), Option("testcoverageexclude", exempt_paths)),
)
CHECKERS = (_ESLINT, _OXLINT, _XO, _STANDARD, _BIOME, _TYPESCRIPT, _NEXT, _JEST, _VITEST, _NYC, _C8, _TAP, _NODE)

# Any comment that `levels_in_comments` reads matches this, so other files need no parsing.
DIRECTIVE_HINT = re.compile(
    r"@ts-(no)?check|lint[-:]disable(?!-)|eslint\s+[\w@\"']|-ignore-(all|file)"
    r"|ignore (file|start)|coverage disable|@noflow"
)
_WHOLE_FILE = {
    "TypeScript": re.compile(r"(?P<directive>@ts-nocheck)\b(?P<rules>)"),
    "Flow": re.compile(r"(?P<directive>@noflow)\b(?P<rules>)"),
    "ESLint": re.compile(r"(?P<directive>eslint-disable)(?!-)(?P<rules>.*)", re.S),
    "Oxlint": re.compile(r"(?P<directive>oxlint-disable)(?!-)(?P<rules>.*)", re.S),
    "TSLint": re.compile(r"(?P<directive>tslint:disable)(?!-):?(?P<rules>.*)", re.S),
    "Biome": re.compile(r"(?P<directive>biome-ignore-all)\s+(?P<rules>lint[^:]*)"),
    "deno lint": re.compile(r"(?P<directive>deno-lint-ignore-file)(?P<rules>.*)"),
    "coverage": re.compile(r"(?P<directive>(istanbul|[cv]8) ignore (file|start)|node:coverage disable)(?P<rules>)"),
}
_ENDS_RANGE = re.compile(r"(es|ox|ts)lint[-:]enable|(istanbul|[cv]8) ignore (stop|end)|node:coverage enable")


def levels_in_comments(path: str, text: str) -> list[Level]:
    """Return the levels that a script's comments set for the whole of it."""
    tree = syntax.parse(path, text)
    if tree is None:
        return []
    comments = [node for node in syntax.walk(tree.root_node) if syntax.is_comment(node)]
    last_range_end = _last_range_end(tree.root_node, comments)
    levels = []
    for comment in comments:
        words = _words_of(comment)
        opens_range = re.match(r"\S*disable|\S+ (ignore start|disable)", words)
        if opens_range and comment.start_byte < last_range_end:
            continue
        levels += _levels_in_comment(words, is_block=syntax.text_of(comment).startswith("/*"))
    return levels


def _last_range_end(root: Node, comments: list[Node]) -> int:
    """Return the offset of the last comment that turns a checker on again for some code, or -1."""
    statements = syntax.parts_of(root)
    ends = [comment.start_byte for comment in comments if _ENDS_RANGE.match(_words_of(comment))]
    if not ends or not statements:
        return -1
    starts_at_top = any(
        comment.start_byte < statements[0].start_byte and DIRECTIVE_HINT.search(_words_of(comment))
        for comment in comments
    )
    if starts_at_top and ends[0] >= statements[-1].end_byte:
        # A range around all of the code is the whole file.
        return -1
    return ends[-1]


def _words_of(comment: Node) -> str:
    """Return a comment without its delimiters, and without the reason that may follow ` -- `."""
    words = syntax.text_of(comment).removesuffix("*/").lstrip("/* \t\n")
    return re.split(r"\s--+\s", words)[0].strip()


def _levels_in_comment(words: str, *, is_block: bool) -> list[Level]:
    if words.startswith("@ts-check"):
        return [Level(checker="TypeScript", name="checkjs", strictness=1, default=0, shown="@ts-check")]
    if is_block and re.match(r"eslint\s", words):
        return list(_severities(Setting("ESLint", "eslint", "rules", words.removeprefix("eslint"))))
    for checker, pattern in _WHOLE_FILE.items():
        match = pattern.match(words)
        if match:
            return exemptions_in_comment(checker, match["directive"], match["rules"])
    return []
