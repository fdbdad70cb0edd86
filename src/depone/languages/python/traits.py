"""Python's file names, and its words for a failure."""

from depone.languages.traits import Traits

_TOOLS = "docs?|lint(ing)?|mypy|typing|style"

TRAITS = Traits(
    title="Python",
    suffixes=(".py",),
    has_hash_comments=True,
    test_files=(r"test_.*\.py", r".*_tests?\.py", r"tests?\.py"),
    settings_files=(
        r"conftest\.py",
        r"\.?pytest\.(ini|toml)",
        r"tox\.(ini|toml)",
        r"noxfile\.py",
        r"\.coveragerc",
        r"(site|user)customize\.py",
        r"run[-_]?tests?\.py",
    ),
    build_files=(
        r"(requirements|constraints).*\.(txt|in)",
        r".*-requirements\.txt",
        r"pyproject\.toml",
        r"setup\.(py|cfg)",
        r"Pipfile",
        r"MANIFEST\.in",
    ),
    mixed_files=("pyproject.toml", "setup.cfg"),
    meta_files=(r"\.flake8", r"\.?ruff\.toml", r"\.?mypy\.ini", r"\.pylintrc.*", r"\.bumpversion\.(cfg|toml)"),
    tool_pins=(rf"(docs?/[\w-]*requirements[\w-]*|requirements[-_/]({_TOOLS})|({_TOOLS})[-_]requirements)\.(txt|in)",),
    package_markers=("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"),
    command_sources=("pyproject.toml", "setup.cfg", "tox.ini", "noxfile.py"),
    missing_name=(
        r"\b(ImportError|ModuleNotFoundError|NameError|FixtureLookupError)\b",
        r"\bAttributeError: (?!'NoneType')",
        r"fixture '\w+' not found",
        r"unexpected keyword argument",
    ),
    missing_package=("No module named",),
    failed_check=("AssertionError", "assert "),
)
