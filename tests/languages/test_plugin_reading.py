"""How the plug-ins for Java, Ruby, PHP and C read paths, test files and build files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.languages import settings
from depone.languages.edits import outline
from depone.languages.outline import SKIP
from depone.languages.roles import role_of
from depone.languages.sameness import same_program
from support import BROKEN


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("core/src/test/java/shop/TestCalc.java", "test"),
        ("src/jvmTest/kotlin/CalcSpec.kt", "test"),
        ("src/test/java/shop/Builders.java", "support"),
        ("src/main/java/shop/spec/KeySpec.java", "source"),
        ("src/main/java/shop/SplitTest.java", "source"),
        ("gradle/libs.versions.toml", "build"),
        ("test/test_calc.rb", "test"),
        ("test/test_helper.rb", "support"),
        ("lib/shop/test_case.rb", "source"),
        ("phpunit.dist.xml", "settings"),
        ("tests/parse.c", "test"),
        ("tests/CMakeLists.txt", "support"),
        ("src/latest.c", "source"),
    ],
)
def test_roles(path, role):
    assert role_of(path) == role


FILES = {
    "ATest.java": (
        "class A {\n @Test void a() {}\n @Disabled @Nested class B {\n @ParameterizedTest void b(int n) {}\n }\n"
        " void helper() {}\n}\n",
        {"A::a": 0, "A::B::b": 1},
    ),
    "ATest.kt": (
        "class A {\n @Test\n fun `加 two`() {\n }\n\n @Ignore\n @Test\n fun b() = check()\n}\n",
        {"A::加 two": 0, "A::b": 1},
    ),
    "a_spec.rb": (
        'describe A::B, "#c" do\n  it("d") { e }\n  xcontext "f" do\n    it { is_expected.to be }\n  end\nend\n',
        {"A::B#c > d": 0, "A::B#c > f > { is_expected.to be }": 1},
    ),
    "a_test.rb": (
        'module M\n  class A < T\n    def test_a\n      skip\n    end\n    test("b c") { skip = 1 }\n  end\nend\n',
        {"M::A::test_a": 1, "M::A::test_b_c": 0},
    ),
    "ATest.php": (
        "<?php\nnamespace N {\nclass A {\n #[Test]\n function a() {}\n private function testing() {}\n"
        " function testB() { $this->markTestSkipped(); }\n}\n}\n",
        {"A::a": 0, "A::testB": 1},
    ),
    "a_test.cc": (
        "#define X {\nnamespace {\nTEST_F(A, DISABLED_B) { f(\"}\", '}'); } // }\n"
        'TEST_CASE("c d") {}\n}\nint main() {}\n',
        {"A::B": 1, "c d": 0},
    ),
    "test_a.c": ("static void a(void) { TEST_IGNORE(); }\nint main(void) { RUN_TEST(a); }\n", {"a": 1}),
}


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_outlines_name_the_tests_and_count_their_skips(path, line_end):
    text, expected = FILES[path]
    found = outline(path, text.replace("\n", line_end))
    assert found.whole
    assert {test.name: test.marks(SKIP) for test in found.definitions if test.is_test} == expected


@given(st.sampled_from(sorted(FILES)), st.data())
def test_an_outline_of_a_damaged_file_quotes_only_that_file(path, data):
    text = FILES[path][0]
    start = data.draw(st.integers(0, len(text)))
    damaged = text[:start] + data.draw(st.text("{}()\"'#/*\n", max_size=3)) + text[start + 3 :]
    assert all(test.text in damaged for test in outline(path, damaged).definitions)


def test_a_comment_leaves_a_java_program_as_it_was():
    assert same_program("A.java", "class A {}\n", "// Why.\nclass A {}\n")
    assert not same_program("A.java", 'class A { String a = "a"; }\n', 'class A { String a = "a "; }\n')


# For each file: its frame, statements about the build, and statements about the tests.
BUILD_FILES = {
    "pom.xml": (
        "<project><!-- A note. -->%s</project>",
        ["<version>1</version>", "<modules><module>a</module></modules>", "<name>a &amp; b</name>"],
        [
            "<properties><skipTests>true</skipTests></properties>",
            "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId></plugin></plugins></build>",
            "<dependencies><dependency><artifactId>j</artifactId><scope>test</scope></dependency></dependencies>",
        ],
    ),
    "build.gradle": (
        "// A note {\nsubprojects {\n%s\n}\n",
        ["version = '1}'", "jar {\n  baseName = 'latest'\n}", "files('a',\n  'b')\n  .each { println it }"],
        [
            "test {\n  exclude '**/A*'\n}",
            "test.enabled = false",
            "tasks.withType<Test>().configureEach { ignoreFailures = true }",
            'tasks.named("test") {\n  onlyIf { false }\n}',
            "dependencies {\n  testImplementation 'a:b:1'\n}",
            "sourceSets {\n  test { java { exclude 'A' } }\n}",
        ],
    ),
    "CMakeLists.txt": (
        "project(test_bench) # A note (\n%s\n",
        ["add_library(latest a.c)", 'set(A "b ) c")', "if((A OR B) AND C)\nadd_definitions(-DA)\nendif()"],
        [
            "ADD_TEST(NAME a COMMAND a)",
            "if(FALSE)\nadd_test(b b)\nendif()",
            "add_subdirectory(tests)",
            "add_executable(c tests/c.c)\ntarget_link_libraries(c latest)",
            "list(REMOVE_ITEM TEST_SOURCES d.c)",
        ],
    ),
}


@given(st.sampled_from(sorted(BUILD_FILES)), st.data())
def test_a_blend_has_the_build_of_one_file_and_the_tests_of_the_other(name, data):
    frame, about_build, about_tests = BUILD_FILES[name]
    statements = st.lists(st.sampled_from(about_build + about_tests), unique=True)
    code, tests = ([about_build[0], *data.draw(statements.map(_without(about_build[0])))] for _ in range(2))
    blended = settings.blend(name, frame % "\n".join(code), frame % "\n".join(tests))

    only_build = frame % "\n".join(line for line in code if line in about_build)
    only_tests = frame % "\n".join(line for line in tests if line in about_tests)
    assert settings.only_tests_differ(name, only_build, blended)
    assert settings.test_part(name, blended) == settings.test_part(name, only_tests)
    assert bool(settings.test_part(name, blended)) == any(line in about_tests for line in tests)


def _without(unwanted):
    return lambda lines: [line for line in lines if line != unwanted]


def test_a_condition_around_a_test_is_a_test_setting():
    listed = "add_library(a a.c)\nadd_test(a a)\n"
    guarded = f"if(FALSE)\n{listed}endif()\n"
    assert settings.test_part("CMakeLists.txt", listed) != settings.test_part("CMakeLists.txt", guarded)


def test_a_c_file_that_python_tests_read_is_crossed(project):
    reads = "from calc import add\n\n\ndef test_sum():\n    assert str(add(2, 3)) in open('tests/sums.c').read()\n"
    project.calc({"tests/test_calc.py": reads, "tests/sums.c": "int sum = 5;\n"})
    result = project.check({"calc.py": BROKEN, "tests/sums.c": "int sum = -1;\n"})
    assert "tests/test_calc.py::test_sum" in result["tests:integrity"].reason, result
