"""The file names of C and C++."""

from depone.languages.traits import Traits

_COMPILED = r"\.(c|cc|cpp|cxx)"

TRAITS = Traits(
    title="C/C++",
    suffixes=(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"),
    test_files=(rf".*[-_](test|unittest|spec){_COMPILED}", rf"tests?{_COMPILED}", rf"test_.*{_COMPILED}"),
    tests_in_test_folders=(rf".*{_COMPILED}",),
    settings_files=(r"CTestCustom\.cmake.*",),
    build_files=(r"CMakeLists\.txt", r".*\.cmake", r"CMakePresets\.json"),
    mixed_files=("CMakeLists.txt",),
    meta_files=(r"\.clang-(format|tidy)",),
    builds_itself=True,
    package_markers=("CMakeLists.txt",),
    command_sources=("CMakeLists.txt",),
)
