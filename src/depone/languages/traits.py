"""What can be told about a language without reading any code: the names of its files, and its words for a failure."""

from collections.abc import Mapping
from typing import NamedTuple


class Traits(NamedTuple):
    """Each language has these as `TRAITS` in `traits.py` of its folder.

    Every command loads them all, so such a module imports nothing but this one. The patterns are regular expressions.
    Those for a role match the whole of a file's name, unless they say otherwise.
    """

    # Its name, as people write it.
    title: str
    # The endings of its source files.
    suffixes: tuple[str, ...]
    # For each ending, the package of a tree-sitter grammar and the function there that returns it.
    grammars: Mapping[str, tuple[str, str]] = {}
    # Whether a comment begins with `#`, and not with `//`.
    has_hash_comments: bool = False

    # Found in the path of a file that lies in a folder of tests, beside the folders that all languages use.
    test_folders: tuple[str, ...] = ()
    # Found in the path of a file that is never a test, whatever it or its package is called.
    product_folders: tuple[str, ...] = ()
    # Files that hold tests, wherever they lie.
    test_files: tuple[str, ...] = ()
    # Files that hold tests if they lie in a folder of tests, and are not named like a helper.
    tests_in_test_folders: tuple[str, ...] = ()
    # Files that decide which tests run, or how.
    settings_files: tuple[str, ...] = ()
    # Files that say how to build the project, or what it depends on.
    build_files: tuple[str, ...] = ()
    # The plain names of build files that hold test settings too. `FORMATS` in its `settings.py` takes them apart.
    mixed_files: tuple[str, ...] = ()
    # Files that set up linters and other tools which no test feels.
    meta_files: tuple[str, ...] = ()
    # Whole paths of files that are named like build files, and pin only such tools.
    tool_pins: tuple[str, ...] = ()
    # Whether its runner reports tests under their folder, not under their file.
    reports_by_folder: bool = False
    # Whether a test is named by a free text, in which a bracket or a slash begins no parameter or subtest.
    tests_have_titles: bool = False
    # Whether its test command builds all that the tests load, so that they never lack the user's build output.
    builds_itself: bool = False

    # The names of the files that make a folder a package.
    package_markers: tuple[str, ...] = ()
    # The names of the files whose texts `project_commands` needs. For the others it is enough that they are there.
    command_sources: tuple[str, ...] = ()

    # Found in the message of a test that names something which does not exist.
    missing_name: tuple[str, ...] = ()
    # Found in the message of a test for which a whole module could not be found.
    missing_package: tuple[str, ...] = ()
    # The start of the message of a check that did not hold.
    failed_check: tuple[str, ...] = ()
