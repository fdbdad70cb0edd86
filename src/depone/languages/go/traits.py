"""Go's file names, and its words for a failure."""

from depone.languages.traits import Traits

TRAITS = Traits(
    title="Go",
    suffixes=(".go",),
    grammars={".go": ("tree_sitter_go", "language")},
    test_files=(r".*_test\.go",),
    build_files=(r"go\.(mod|sum|work)",),
    meta_files=(r"\.golangci\..*",),
    reports_by_folder=True,
    package_markers=("go.mod",),
    missing_package=("no required module provides",),
)
