"""The file names of Java and Kotlin."""

from depone.languages.traits import Traits

TRAITS = Traits(
    suffixes=(".java",),
    test_files=(r".*[a-z0-9]Tests?\.(java|kt)",),
    build_files=(r"pom\.xml", r".*\.gradle(\.kts)?"),
    package_markers=("pom.xml", "build.gradle", "build.gradle.kts"),
)
