"""The file names of JavaScript and TypeScript, and their words for a failure."""

from depone.languages.traits import Traits

_JAVASCRIPT = ("tree_sitter_javascript", "language")  # This one covers JSX too.
_TYPESCRIPT = ("tree_sitter_typescript", "language_typescript")
_GRAMMARS = {
    ".js": _JAVASCRIPT,
    ".jsx": _JAVASCRIPT,
    ".mjs": _JAVASCRIPT,
    ".cjs": _JAVASCRIPT,
    ".ts": _TYPESCRIPT,
    ".tsx": ("tree_sitter_typescript", "language_tsx"),
    ".mts": _TYPESCRIPT,
    ".cts": _TYPESCRIPT,
}
SCRIPT_SUFFIXES = tuple(_GRAMMARS)

TRAITS = Traits(
    title="JavaScript",
    suffixes=SCRIPT_SUFFIXES,
    grammars=_GRAMMARS,
    test_files=(r".*[._-](test|spec)(-d)?\.[cm]?[jt]sx?", r"test(-.*)?\.[cm]?[jt]s"),
    tests_in_test_folders=(r".*\.([cm]?[jt]s|[jt]sx)",),
    settings_files=(
        r"(jest|vitest)[.-].*\.([cm]?[jt]s|json)",
        r"setup-?[tT]ests?\.[jt]sx?",
        r"test[.-]setup\.[cm]?[jt]s",
        r"\.mocharc.*",
    ),
    build_files=(r"package(-lock)?\.json", r"pnpm-.*\.yaml", r".*\.lockb", r"tsconfig.*\.json"),
    meta_files=(r"\.npmignore", r"\.(eslint|prettier).*", r"eslint\.config\..*", r"\.?(biome|knip)\.json[c5]?"),
    tests_have_titles=True,
    package_markers=("package.json",),
    command_sources=("package.json",),
    missing_name=(
        r"\bReferenceError\b",
        r"Named export .* not found",
        r"is not a (function|constructor)",
        r"Cannot find (module|package)",
        r"Failed to (load|resolve)",
        r"Invalid Chai property",
        r"does not provide an export",
    ),
    missing_package=(r"Cannot find (module|package) '[^.]",),
    # Testing Library's queries check by throwing.
    failed_check=("AssertionError", "TestingLibraryElementError", r"(Error: )?Unable to find (an? |role)"),
)
