"""Rust's file names."""

from depone.languages.traits import Traits

TRAITS = Traits(
    title="Rust",
    suffixes=(".rs",),
    grammars={".rs": ("tree_sitter_rust", "language")},
    tests_in_test_folders=(r"(?!mod\.rs\Z).*\.rs",),
    settings_files=(r"nextest\.toml",),
    build_files=(r"Cargo\.toml",),
    mixed_files=("Cargo.toml",),
    package_markers=("Cargo.toml",),
)
