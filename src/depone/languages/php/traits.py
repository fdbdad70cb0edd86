"""PHP's file names, and its words for a failure."""

from depone.languages.traits import Traits

TRAITS = Traits(
    title="PHP",
    suffixes=(".php",),
    grammars={".php": ("tree_sitter_php", "language_php")},
    test_files=(r".*[a-z0-9]Tests?\.php",),
    tests_in_test_folders=(r".*Test\.php",),
    settings_files=(r"phpunit(\.dist)?\.xml.*",),
    build_files=(r"composer\.json",),
    mixed_files=("composer.json",),
    meta_files=(r"phpstan.*\.neon.*", r"psalm.*\.xml.*", r"\.?phpcs\.xml.*", r"\.php[-_]cs.*"),
    package_markers=("composer.json",),
    command_sources=("composer.json",),
    missing_name=(
        r"Call to undefined (method|function)",
        r"""(Class|Interface|Trait) ["'][\w\\]+["'] not found""",
        r"Undefined constant",
        r"Unknown named parameter",
        r"^ParseError: syntax error",
    ),
)
