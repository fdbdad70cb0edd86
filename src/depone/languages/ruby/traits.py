"""Ruby's file names, and its words for a failure."""

from depone.languages.traits import Traits

TRAITS = Traits(
    title="Ruby",
    suffixes=(".rb",),
    grammars={".rb": ("tree_sitter_ruby", "language")},
    has_hash_comments=True,
    test_files=(r".*_(test|spec)\.rb",),
    tests_in_test_folders=(r"(test|spec)_(?!helpers?\.).*\.rb",),
    settings_files=(r"\.rspec", r"Rakefile", r"\.simplecov"),
    build_files=(r"Gemfile", r".*\.gemspec", r"\.ruby-version"),
    meta_files=(r"\.(rubocop|standard).*\.ya?ml", r"\.yardopts"),
    tests_have_titles=True,
    package_markers=("Gemfile",),
    missing_name=(
        r"\bLoadError\b",
        r"uninitialized constant",
        r"undefined (local variable or )?method (?!.* for nil)",
        r"unknown keywords?:",
    ),
    missing_package=("cannot load such file",),
)
