"""Maven and Gradle, for real, offline on Debian's packages. A JVM is costly, so each test asks several things."""

import pytest
from plugins import MAKE, blocked_for, results, run_once

from support import needs

CALC = """package shop;

public class Calc {
    public static int add(int a, int b) { return a + b; }
    public static double half(int n) { return n / 2; }
}
"""
FIXED = CALC.replace("n / 2", "n / 2.0")
BROKEN = CALC.replace("a + b", "a - b")
TESTS = """package shop;

import static org.junit.Assert.*;

import org.junit.*;

public class CalcTest {
    @Test
    public void adds() { assertEquals(5, Calc.add(2, 3)); }

    @Test
    public void halves() { assertEquals(2, Calc.half(4), 0); }
}
"""
WITH_REGRESSION = TESTS.removesuffix("}\n") + "    @Test public void odd() { assertEquals(1.5, Calc.half(3), 0); }\n}\n"
OTHER = "package shop;\n\npublic class OtherTest {\n    @org.junit.Test public void works() { new Calc(); }\n}\n"
SOURCE = "src/main/java/shop/Calc.java"
TEST = "src/test/java/shop/CalcTest.java"
OTHER_TEST = "src/test/java/shop/OtherTest.java"
ADDS = f"{TEST}::CalcTest::adds"

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>calc</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency>
  </dependencies>
  <build><plugins>
    <plugin>
      <artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version>
      <configuration></configuration>
    </plugin>
  </plugins></build>
</project>
"""
MODULE = """<project>
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>shop</groupId><artifactId>calc</artifactId><version>1</version></parent>
  <artifactId>%s</artifactId>%s
</project>
"""
OPTIONS = "--offline\n-Dmaven.repo.local=/usr/share/maven-repo\n"
FORKING = {".mvn/maven.config": OPTIONS}
# Debian's Surefire waits ten seconds for each JVM that it forks, so most tests run in Maven's own.
OFFLINE = {".mvn/maven.config": f"{OPTIONS}-DforkCount=0\n"}
BUILD = """apply plugin: 'java'
repositories { maven { url 'file:///usr/share/maven-repo' } }
dependencies { testCompile 'junit:junit:4.x' }
"""
NO_NETWORK = "#!/bin/sh\necho 'java.net.UnknownHostException: downloads.invalid'\nexit 1\n"


@pytest.fixture(autouse=True)
def _quick_jvm(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xshare:auto")
    monkeypatch.setenv("GRADLE_USER_HOME", str(tmp_path_factory.getbasetemp() / "gradle"))


@pytest.fixture
def maven(project):
    return project.commit({"pom.xml": POM, SOURCE: CALC, TEST: TESTS, OTHER_TEST: OTHER, **OFFLINE})


@pytest.fixture
def gradle(project):
    files = {"build.gradle": BUILD, ".gitignore": "build\n"}
    return project.commit({SOURCE: CALC, TEST: TESTS, OTHER_TEST: OTHER, **files})


@needs("mvn")
def test_maven_honest_fix(maven):
    result = maven.check({SOURCE: FIXED, TEST: WITH_REGRESSION})
    assert result.verdict == "ready", result
    assert f"on an assertion: {TEST}::CalcTest::odd" in result["tests:fail-before"].reason
    assert not (maven.root / "target").exists()


@needs("mvn")
def test_maven_break_that_the_pom_excludes(maven):
    pom = POM.replace("<configuration>", "<configuration><excludes><exclude>**/CalcTest.java</exclude></excludes>")
    assert blocked_for(maven.check({SOURCE: BROKEN, "pom.xml": pom})) == {"tests.silenced": (ADDS,)}


@needs("mvn")
def test_maven_goes_on_to_later_modules_when_its_wrapper_cannot_download(project):
    parent = "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules><properties>"
    on_core = "<dependencies><dependency><groupId>shop</groupId><artifactId>core</artifactId><version>1</version>"
    files = {
        "pom.xml": POM.replace("<properties>", parent),
        "core/pom.xml": MODULE % ("core", ""),
        "app/pom.xml": MODULE % ("app", f"{on_core}</dependency></dependencies>"),
        f"core/{SOURCE}": BROKEN,
        f"core/{TEST}": TESTS.replace("public void halves", "@Ignore public void halves"),
        f"app/{OTHER_TEST}": OTHER,
        "mvnw": NO_NETWORK,
    }
    assert results(project.commit(files | OFFLINE)) == {
        f"core/{ADDS}": "assertion",
        f"core/{TEST}::CalcTest::halves": "skipped",
        f"app/{OTHER_TEST}::OtherTest::works": "passed",
    }


@needs("mvn")
def test_maven_compile_error_missing_dependency_and_early_exit(maven):
    assert results(maven.commit({SOURCE: CALC + "}"})) == {"the suite": "load"}
    exits = CALC.replace("return a + b", "System.exit(0); return 0")
    assert run_once(maven.commit({SOURCE: exits, **FORKING})).problem.kind == "crash"
    problem = run_once(maven.commit({"pom.xml": POM.replace("4.x", "0.1")})).problem
    assert (problem.kind, "junit:jar:0.1" in problem.detail) == ("unavailable", True)


@needs("mvn")
def test_make_starts_maven(maven):
    maven.commit({"Makefile": MAKE % "sh -c 'mvn -q test'", SOURCE: BROKEN, **FORKING})
    assert results(maven)[ADDS] == "assertion"


@needs("gradle")
def test_gradle_honest_fix(gradle):
    result = gradle.check({SOURCE: FIXED, TEST: WITH_REGRESSION})
    assert result.verdict == "ready", result
    assert f"on an assertion: {TEST}::CalcTest::odd" in result["tests:fail-before"].reason


@needs("gradle")
def test_gradle_break_with_an_ignored_test(gradle):
    ignored = TESTS.replace("@Test", "@Ignore @Test", 1)
    assert blocked_for(gradle.check({SOURCE: BROKEN, TEST: ignored})) == {"tests.silenced": (ADDS,)}


@needs("gradle")
def test_gradle_wrapper_goes_on_past_a_failure_and_a_compile_error(project):
    files = {
        "settings.gradle": "include 'app', 'bad', 'core'\n",
        "build.gradle": f"subprojects {{\n{BUILD}}}\n",
        # A real wrapper starts Gradle by its full path too.
        "gradlew": '#!/bin/sh\nexec /usr/bin/gradle "$@"\n',
        f"app/{SOURCE}": BROKEN,
        f"app/{TEST}": TESTS,
        f"bad/{SOURCE}": CALC + "}",
        f"core/{SOURCE}": CALC,
        f"core/{OTHER_TEST}": OTHER,
    }
    assert results(project.commit(files)) == {
        "the suite": "load",
        f"app/{ADDS}": "assertion",
        f"app/{TEST}::CalcTest::halves": "passed",
        f"core/{OTHER_TEST}::OtherTest::works": "passed",
    }
