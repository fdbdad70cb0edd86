"""Go's linters and coverage floors, and the comments that loosen them for a whole file."""

import re
from collections.abc import Iterator
from dataclasses import replace

from depone.languages import syntax
from depone.languages.checkers import (
    EVERYTHING,
    Checker,
    Level,
    Option,
    Setting,
    ceiling,
    exempt_paths,
    exempt_rules,
    exempt_texts,
    exemptions_in_comment,
    floor,
    items_of,
    ladder,
    looser_if_on,
    required_rules,
    stricter_if_on,
)


def _exclusion_rules(setting: Setting) -> Iterator[Level]:
    """golangci-lint's exclusions, each of which names some linters and the paths or messages that they pass over."""
    if not isinstance(setting.value, list):
        return
    for rule in setting.value:
        if not isinstance(rule, dict):
            continue
        conditions = [str(rule[key]) for key in ("path", "path-except", "text", "source") if key in rule]
        linters = rule.get("linters", EVERYTHING)
        yield from exempt_rules(replace(setting, value=linters, scope=" ".join(conditions)))


def _signed_checks(setting: Setting) -> Iterator[Level]:
    """Staticcheck's list of checks, in which a minus sign turns one off."""
    for check in items_of(setting.value):
        if check.startswith("-"):
            yield replace(setting, name="ignore").level(0, default=1, item=check[1:])
        else:
            yield replace(setting, name="select").level(1, default=0, item=check)


def _all_linters(setting: Setting) -> Iterator[Level]:
    """`enable-all` and `disable-all`, as the `default` that has since replaced them."""
    if setting.value is True:
        chosen = "all" if "enable" in setting.key else "none"
        for level in _DEFAULT_LINTERS(replace(setting, value=chosen)):
            yield replace(level, shown=setting.key)


_DEFAULT_LINTERS = ladder("none", "fast", "standard", "all", default="standard")
_GOLANGCI = Checker(
    "golangci-lint",
    programs=("golangci-lint run", "golangci-lint"),
    files={r"\.golangci\.(ya?ml|toml|json)": ""},
    options=(
        Option(r"linters\.default|^default", _DEFAULT_LINTERS, "default"),
        Option(r"(linters\.|^)(enable|disable)all", _all_linters, "default"),
        Option("enableall|tests|check(typeassertions|blank)", stricter_if_on),
        Option("disableall|new|noconfig|fast(only)?|onlynewissues", looser_if_on),
        Option("enable|enabled(checks|tags)", required_rules, "select"),
        Option("disable|disabled(checks|tags)|excludes|excludefunctions", exempt_rules, "ignore"),
        Option(r"excluderules|exclusions\.rules", _exclusion_rules, "ignore"),
        Option(r"(skip|exclude)(dirs|files)|exclusions\.paths", exempt_paths),
        Option(r"exclude|exclusions\.presets|newfrom\w+|enableonly", exempt_texts),
        Option("checks", _signed_checks),
        Option("issuesexitcode", ladder("0", "1", default="1")),
        Option("(min|max)complexity|linelength|lines|statements", ceiling(0)),
    ),
    short_flags={"-D": "disable", "-E": "enable", "-e": "exclude", "-n": "new"},
)
_STATICCHECK = Checker(
    "Staticcheck",
    programs=("staticcheck",),
    files={r"staticcheck\.conf": ""},
    options=(Option("checks", _signed_checks), Option("tests", stricter_if_on)),
)
_ANALYZERS = (
    "appends|asmdecl|assign|atomic|bools|buildtag|cgocall|composites|copylocks|defers|directive|errorsas|httpresponse"
    "|ifaceassert|loopclosure|lostcancel|nilfunc|printf|shift|slog|stdmethods|stringintconv|structtag"
    "|testinggoroutine|tests|timeformat|unmarshal|unreachable|unsafeptr|unusedresult"
)
_VET = Checker("go vet", programs=("go vet",), options=(Option(_ANALYZERS, stricter_if_on),))
_GO_TEST = Checker(
    "go test",
    programs=("go test",),
    runs_tests=True,
    options=(Option("vet", ladder("off", "", "all", default="")),),
)
_REVIVE = Checker(
    "revive",
    programs=("revive",),
    files={r"\.?revive\.toml": ""},
    options=(Option(r"\w+\.disabled", looser_if_on), Option("exclude", exempt_paths)),
)
_GOSEC = Checker(
    "gosec",
    programs=("gosec",),
    options=(Option("exclude", exempt_rules), Option("excludedir", exempt_paths), Option("nofail", looser_if_on)),
)
_TEST_COVERAGE = Checker(
    "go-test-coverage",
    programs=("go-test-coverage",),
    files={r"\.testcoverage\.ya?ml": ""},
    options=(Option(r"threshold\w*", floor), Option(r"exclude\.paths", exempt_paths)),
)
CHECKERS = (_GOLANGCI, _STATICCHECK, _VET, _GO_TEST, _REVIVE, _GOSEC, _TEST_COVERAGE)

# Any comment that `levels_in_comments` reads matches this, so other files need no parsing.
DIRECTIVE_HINT = re.compile(r"nolint|lint:file-ignore|revive:disable|Code generated")
_NOLINT = re.compile(r"//\s*(?P<directive>nolint)\b(:(?P<rules>[\w, -]+))?")
_GENERATED = re.compile(r"// Code generated .* DO NOT EDIT\.")
_FILE_IGNORE = re.compile(r"//(?P<directive>lint:file-ignore)\s+(?P<rules>\S+)")
_REVIVE_DISABLE = re.compile(r"//\s*(?P<directive>revive:disable)(?!-)(:(?P<rules>\S+))?")


def levels_in_comments(path: str, text: str) -> list[Level]:
    """Return the levels that a file's comments set for the whole of it."""
    tree = syntax.parse(path, text)
    if tree is None:
        return []
    levels = []
    is_before_package = True
    for node in tree.root_node.named_children:
        if node.type == "package_clause":
            is_before_package = False
        if not syntax.is_comment(node):
            continue
        comment = syntax.text_of(node)
        directives = {"Staticcheck": _FILE_IGNORE.match(comment)}
        if "revive:enable" not in text:
            directives["revive"] = _REVIVE_DISABLE.match(comment)
        # Further down, `nolint` holds only for the declaration that follows it.
        if is_before_package:
            directives["golangci-lint"] = _NOLINT.match(comment)
            if _GENERATED.match(comment):
                levels += exemptions_in_comment("golangci-lint", "Code generated, which linters pass over", "")
        for checker, match in directives.items():
            if match:
                levels += exemptions_in_comment(checker, match["directive"], match["rules"] or "")
    return levels
