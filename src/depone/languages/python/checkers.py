"""Python's linters, type checkers and coverage tools, and the comments that loosen them for a whole file."""

import ast
import contextlib
import io
import re
import shlex
import tokenize
from collections.abc import Iterator
from dataclasses import replace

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
    required_paths,
    required_rules,
    stricter_if_on,
)
from depone.languages.python import source

# Lines that no test is expected to run. Nearly every project leaves them out of its coverage.
_NEVER_RUN = re.compile(
    r"pragma|TYPE_CHECKING|NotImplemented|__main__|overload|abstract|Protocol|assert_never|\\\.\\\."
)
_PYRIGHT_SEVERITIES = {"none": 0, "false": 0, "hint": 0, "information": 1, "warning": 2, "error": 3, "true": 3}


def _ignores_by_file(setting: Setting) -> Iterator[Level]:
    """`per-file-ignores`: a table in TOML, and in INI a text such as `a.py:E1,E2 b.py:F4`."""
    if isinstance(setting.value, dict):
        for pattern, rules in setting.value.items():
            yield from exempt_rules(replace(setting, value=rules, scope=pattern))
        return
    pattern = ""
    for word, colon in re.findall(r"([^\s,:]+)\s*(:?)", " ".join(items_of(setting.value))):
        if colon:
            pattern = word
        else:
            yield from exempt_rules(replace(setting, value=word, scope=pattern))


def _uncounted_lines(setting: Setting) -> Iterator[Level]:
    """The patterns of lines that coverage.py does not count, without the customary ones."""
    for level in exempt_texts(setting):
        if not _NEVER_RUN.search(level.item):
            yield level


def _pyright_severity(setting: Setting) -> Iterator[Level]:
    """The severity of one of Pyright's reports. One that is written as less than an error is taken to be lowered."""
    severity = _PYRIGHT_SEVERITIES.get(str(setting.value).lower())
    if severity == _PYRIGHT_SEVERITIES["error"]:
        yield setting.level(severity, default=0)
    elif severity is not None:
        yield setting.level(severity, default=_PYRIGHT_SEVERITIES["error"])


def _ty_severities(setting: Setting) -> Iterator[Level]:
    """ty's table of rules, each of which is `ignore`, `warn` or `error`."""
    if not isinstance(setting.value, dict):
        return
    for rule, severity in setting.value.items():
        yield from ladder("ignore", "warn", "error", default="error")(
            replace(setting, key=rule, name=rule, value=severity)
        )


_MYPY_STRICT_FLAGS = (
    r"disallow(anygenerics|subclassingany|untyped\w+|incompletedefs)|checkuntypeddefs|noimplicitreexport"
    r"|warn(redundantcasts|unusedignores|returnany|unusedconfigs)|strictequality|extrachecks"
)
_MYPY = Checker(
    "mypy",
    programs=("mypy", "dmypy"),
    files={r"mypy\.ini": "mypy", r"\.mypy\.ini": "mypy", r"pyproject\.toml": "tool.mypy", r"setup\.cfg": "mypy"},
    options=(
        Option(r"ignore(errors|missingimports)|allow\w+|implicit(optional|reexport)|nostrictoptional", looser_if_on),
        Option(_MYPY_STRICT_FLAGS, stricter_if_on, implied_by="strict"),
        Option(r"strict\w*|disallow\w+|warn\w+", stricter_if_on),
        Option("disableerrorcode", exempt_rules, "ignore"),
        Option("enableerrorcode", required_rules, "select"),
        Option("followimports", ladder("skip", "silent", "normal", "error", default="normal")),
        Option("exclude", exempt_paths),
        Option("files|packages?|modules?", required_paths),
    ),
    short_flags={"-p": "package", "-m": "module"},
)
_PYRIGHT = Checker(
    "Pyright",
    programs=("pyright", "basedpyright"),
    files={r"pyrightconfig\.json": "", r"pyproject\.toml": "tool.pyright"},
    options=(
        Option(
            "typecheckingmode", ladder("off", "basic", "standard", "strict", "recommended", "all", default="standard")
        ),
        Option(r"report\w+", _pyright_severity),
        Option("strict", required_rules),
        Option(r"strict\w+|warnings|analyzeunannotatedfunctions", stricter_if_on),
        Option("skipunannotated", looser_if_on),
        Option("exclude|ignore", exempt_paths),
        Option("include", required_paths, "include", unset=EVERYTHING),
    ),
)
_TY = Checker(
    "ty",
    programs=("ty check",),
    files={r"ty\.toml": "", r"pyproject\.toml": "tool.ty"},
    options=(
        Option("rules", _ty_severities),
        Option("ignore", exempt_rules),
        Option("erroronwarning", stricter_if_on),
        Option("exitzero", looser_if_on),
        Option("exclude", exempt_paths),
        Option("include", required_paths, "include", unset=EVERYTHING),
    ),
)
# Ruff took these over from Flake8.
_LINT_OPTIONS = (
    Option("extendselect", required_rules, "select"),
    Option("(extend)?ignore", exempt_rules, "ignore"),
    Option("(extend)?perfileignores", _ignores_by_file, "ignore"),
    Option("(extend)?exclude", exempt_paths),
    Option("maxcomplexity", ceiling()),
    Option("exitzero|isolated|fixonly", looser_if_on),
)
_RUFF = Checker(
    "Ruff",
    programs=("ruff check", "ruff-check", "ruff"),
    files={r"\.ruff\.toml": "", r"ruff\.toml": "", r"pyproject\.toml": "tool.ruff"},
    options=(
        Option(r"format\.exclude", lambda _: ()),
        Option("select", required_rules, "select", unset=["E4", "E7", "E9", "F"]),
        Option("(max)?linelength", ceiling(88), "linelength"),
        Option("include", required_paths, "include", unset=EVERYTHING),
        Option("extend", required_rules),
        *_LINT_OPTIONS,
    ),
)
_FLAKE8 = Checker(
    "Flake8",
    programs=("flake8", "pflake8"),
    files={r"setup\.cfg": "flake8", r"tox\.ini": "flake8", r"\.flake8": "flake8", r"pyproject\.toml": "tool.flake8"},
    options=(
        Option("select", required_rules, "select", unset=["E", "F", "W"]),
        Option("maxlinelength", ceiling(79)),
        *_LINT_OPTIONS,
    ),
)
_PYLINT = Checker(
    "Pylint",
    programs=("pylint",),
    files={r"\.?pylintrc(\.toml)?": "", r"pyproject\.toml": "tool.pylint", r"setup\.cfg|tox\.ini": "pylint"},
    options=(
        Option("disable", exempt_rules, "ignore"),
        Option("enable|failon|loadplugins", required_rules, "select"),
        Option("ignore(paths|patterns)?", exempt_paths),
        Option("failunder", floor, "failunder", unset=10),
        Option("maxlinelength", ceiling(100)),
        Option(r"max\w+", ceiling(0)),
        Option("exitzero|errorsonly", looser_if_on),
    ),
    short_flags={"-d": "disable", "-e": "enable", "-E": "errors-only"},
)
_BANDIT = Checker(
    "Bandit",
    programs=("bandit",),
    files={r"\.bandit": "bandit", r"\.?bandit\.ya?ml": "", r"pyproject\.toml": "tool.bandit"},
    options=(
        Option("skips?", exempt_rules, "ignore"),
        Option("exclude(dirs)?", exempt_paths),
        Option("exitzero", looser_if_on),
    ),
    short_flags={"-s": "skip", "-x": "exclude"},
)
_COVERAGE = Checker(
    "coverage.py",
    programs=("coverage", "pytest", "py.test", "diff-cover"),
    files={
        r"\.coveragerc(\.toml)?": "",
        r"setup\.cfg": "coverage",
        r"tox\.ini": "coverage",
        r"pyproject\.toml": "tool.coverage",
    },
    runs_tests=True,
    options=(
        Option("(cov)?failunder", floor, "failunder"),
        Option("(cov)?branch", stricter_if_on, "branch"),
        Option("nocov", looser_if_on),
        Option("omit", exempt_paths),
        Option("exclude(lines|also)|partial(branches|also)", _uncounted_lines, "excludelines"),
        Option(r"paths\.\w+", lambda _: ()),
        Option("source(pkgs)?|include", required_paths),
    ),
)
CHECKERS = (_MYPY, _PYRIGHT, _TY, _RUFF, _FLAKE8, _PYLINT, _BANDIT, _COVERAGE)

# Any comment that `levels_in_comments` reads matches this, so other files need no parsing.
DIRECTIVE_HINT = re.compile(r"#\s*(mypy|pyright|ruff|flake8|pylint|pytype|ty|type|pyrefly|pragma)\s*[:=]|# pyre-", re.I)
_RULE_CODES = r"(:\s*(?P<rules>[A-Z]+\d+([\s,]+[A-Z]+\d+)*))?"
_WHOLE_FILE = {
    "Ruff": re.compile(rf"#\s*(?P<directive>ruff\s*:\s*noqa){_RULE_CODES}", re.I),
    "Flake8": re.compile(rf"#\s*(?P<directive>flake8\s*[:=]\s*noqa){_RULE_CODES}", re.I),
    "Pylint": re.compile(
        r"#\s*(?P<directive>pylint\s*:\s*(skip-file|disable-all|disable(?=\s*=)))\s*=?(?P<rules>[^#]*)"
    ),
    "Pyre": re.compile(r"#\s*(?P<directive>pyre-ignore-all-errors|pyre-unsafe|pyrefly:\s*ignore-errors)(?P<rules>)"),
    "pytype": re.compile(r"#\s*(?P<directive>pytype:\s*skip-file)(?P<rules>)"),
    "coverage.py": re.compile(r"#\s*(?P<directive>pragma:\s*exclude file)(?P<rules>)"),
}
_IGNORES_TYPES = re.compile(r"#\s*(?P<directive>ty(pe)?:\s*ignore)(\[(?P<rules>[^\]]*)\])?")
_INLINE_SETTINGS = re.compile(r"#\s*(?P<checker>mypy|pyright):\s*(?P<settings>[^#]*)")


def levels_in_comments(_path: str, text: str) -> list[Level]:
    """Return the levels that a module's comments set for the whole of it."""
    comments = list(_own_line_comments(text))
    levels = []
    for index, (comment, is_before_code) in enumerate(comments):
        for checker, pattern in _WHOLE_FILE.items():
            match = pattern.match(comment)
            if match and not (checker == "Pylint" and _is_enabled_again(comments[index + 1 :])):
                levels += exemptions_in_comment(checker, match["directive"], match["rules"] or "")
        match = _IGNORES_TYPES.match(comment)
        if match and is_before_code:
            levels += exemptions_in_comment("mypy", match["directive"], match["rules"] or "")
        match = _INLINE_SETTINGS.match(comment)
        if match:
            levels += _inline_settings(match["checker"], match["settings"])
    return levels


def _is_enabled_again(later_comments: list[tuple[str, bool]]) -> bool:
    return any(re.match(r"#\s*pylint\s*:\s*enable", comment) for comment, _ in later_comments)


def _own_line_comments(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each comment that has a line to itself, and whether it stands before all code."""
    is_before_code = True
    # What follows a mistake is left unread. The module cannot be imported anyway.
    with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type not in (tokenize.COMMENT, tokenize.NL):
                is_before_code = False
            if token.type != tokenize.COMMENT or not token.line.lstrip().startswith("#"):
                continue
            # An indented comment of Pylint's holds only for its block.
            if token.start[1] == 0 or "pylint" not in token.string:
                yield token.string, is_before_code


def _inline_settings(checker: str, settings: str) -> list[Level]:
    """Return the levels of a comment such as `# mypy: ignore-errors` or `# pyright: basic, reportCallIssue=false`."""
    flags = []
    for key, value in re.findall(r"([\w-]+)(?:\s*=\s*(\"[^\"]*\"|[^,\s]+))?", settings):
        if value:
            flags.append(f"--{key}=" + value.strip('"'))
        elif checker == "pyright":
            flags.append(f"--typeCheckingMode={key}")
        else:
            flags.append(f"--{key}")
    if checker == "mypy":
        return _MYPY.read_flags(flags)[0]
    if settings.startswith("ignore"):
        return []
    return _PYRIGHT.read_flags(flags)[0]


def commands_in_noxfile(text: str) -> list[str]:
    """Return the command lines that a noxfile's sessions run, with the arguments that are written out."""
    module = source.parse(text)
    if module is None:
        return []
    commands = []
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "run":
            command = shlex.join(str(argument.value) for argument in node.args if isinstance(argument, ast.Constant))
            if any(keyword.arg == "success_codes" for keyword in node.keywords):
                command += " || true"
            commands.append(command)
    return commands
