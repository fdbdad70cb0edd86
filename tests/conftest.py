import gc
import os
import shlex
import tempfile

import fast
import loopback
import pytest
from hypothesis import settings

from depone import cli
from fake_github import SCHEMAS_INSTALLED, Hub, contract, graph
from support import SEARCHED, Project

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")
loopback.install()
# As in the `depone` command. Each collection would walk through every module and GitHub's schemas.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="Run only the tests that start no process.")


def pytest_configure(config):
    if config.getoption("--fast"):
        config.pluginmanager.register(fast.WithoutProcesses())


@pytest.fixture(autouse=True, scope="session")
def _isolated(tmp_path_factory):
    """No test sees the developer's Git settings or tokens, and no child process leaves the machine."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "GITHUB_", "GH_", "CI_", "GITLAB_", "DEPONE_ORG")):
                patch.delenv(name)
        for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
            if os.environ.get(name, "").startswith("zh"):
                patch.setenv(name, "C.UTF-8")
        # Runners act differently under this variable: Jest and Vitest then write no missing snapshot.
        patch.delenv("CI", raising=False)
        for name, value in loopback.child_environment().items():
            patch.setenv(name, value)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("settings")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("DEPONE_DEBUG", "1")
        patch.setenv("SDLC_CONFIG_MODE", "envonly")
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A scratch HOME, and Depone's programs on PATH."""
    (folder := tmp_path / "home").mkdir(exist_ok=True)
    for name, value in {"HOME": folder, "XDG_CONFIG_HOME": folder / ".config", "PATH": SEARCHED}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("DEPONE_NO_SCAN", "1")
    return folder


@pytest.fixture(params=["plain", "临时 文件"], ids=["plain", "chinese-with-space"])
def any_temporary_folder(request, tmp_path, monkeypatch):
    """Puts the scratch copies below a plain name, and then below one that a shell splits and a URL escapes."""
    folder = tmp_path / request.param
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A fake GitHub that this test's Depone is pointed at, from a folder that is no repository."""
    if not SCHEMAS_INSTALLED and os.environ.get("DEPONE_TEST_TOOLCHAINS") != "required":
        pytest.skip("GitHub's schemas are not installed; `make toolchains` installs them")
    # Loading these during the first request would use up its deadline on a busy machine.
    contract.description(), graph.schema()
    fake = Hub()
    for name, value in {**fake.env, "XDG_CACHE_HOME": str(tmp_path / "cache"), "HOME": str(tmp_path / "home")}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("DEPONE_NO_SCAN", "1")
    monkeypatch.chdir(tmp_path)
    yield fake
    fake.close()
    assert not fake.violations


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Under `make coverage`, each line is noted with the tests that reach it."""
    if "COVERAGE_PROCESS_START" in os.environ:
        import coverage

        coverage.Coverage.current().switch_context(item.nodeid)


@pytest.fixture
def unmeasured(monkeypatch):
    """For tests that coverage.py would disturb: it loads modules, and cannot write from a sandbox."""
    monkeypatch.delenv("COVERAGE_PROCESS_START", raising=False)


@pytest.fixture
def depone(project, home, monkeypatch, capsys):
    """Runs a command line in this process, and holds it to its exit status and to what it must say."""

    def run(line, *says, status=0):
        monkeypatch.chdir(project.root)
        capsys.readouterr()
        code = cli.run(shlex.split(line))
        out, err = capsys.readouterr()
        said = " ".join(f"{out} {err}".split())
        assert (code, [words for words in says if words not in said]) == (status, []), f"{line}\n{out}{err}"
        return out

    return run
