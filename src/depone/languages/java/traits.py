"""The file names of Java and Kotlin, and their words for a failure."""

from depone.languages.traits import Traits

# Maven and Gradle run the tests of these languages too. Only the first two are read.
JVM_SUFFIXES = (".java", ".kt", ".groovy", ".scala")

TRAITS = Traits(
    title="Java",
    suffixes=(".java", ".kt"),
    grammars={".java": ("tree_sitter_java", "language"), ".kt": ("tree_sitter_kotlin", "language")},
    test_files=(r".*[a-z0-9]Tests?\.(java|kt)",),
    tests_in_test_folders=(r"(Test[A-Z0-9]\w*|\w*(Tests?|TestCase|IT|Spec))\.(java|kt)",),
    test_folders=(r"(^|/)src/(\w+Test|testFixtures)/",),
    product_folders=(r"(^|/)src/main/(java|kotlin)/",),
    settings_files=(r"junit-platform\.properties", r"testng.*\.xml"),
    build_files=(
        r"pom\.xml",
        r".*\.gradle(\.kts)?",
        r"gradle(-wrapper)?\.properties",
        r".*\.versions\.toml",
        r"(maven|jvm)\.config",
        r"(mvnw|gradlew)(\.cmd|\.bat)?",
    ),
    mixed_files=("pom.xml", "build.gradle", "build.gradle.kts", "maven.config"),
    builds_itself=True,
    package_markers=("pom.xml", "build.gradle", "build.gradle.kts"),
    missing_name=(r"\b(NoSuchMethodError|NoSuchFieldError|NoClassDefFoundError|ClassNotFoundException)\b",),
)
