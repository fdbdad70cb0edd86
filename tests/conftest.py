import os

import loopback
import pytest
from hypothesis import settings

from support import Project

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")
loopback.install()


@pytest.fixture(autouse=True, scope="session")
def _isolated(tmp_path_factory):
    """No test sees the developer's Git settings or tokens, and no child process leaves the machine."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "GITHUB_", "GH_")):
                patch.delenv(name)
        for name, value in loopback.child_environment().items():
            patch.setenv(name, value)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("DEPONE_DEBUG", "1")
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
