"""The commands and places of macOS and zsh. They are only judged, so this runs on any system."""

import os

import pytest

from depone.guard import boundary
from depone.guard.shell import script
from depone.guard.workspace import Workspace
from guarded import shell
from support import Project


@pytest.fixture(scope="module")
def free(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("free")).commit({"src/a.py": "", "src/deep/er/b.py": ""})


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("security find-generic-password -s github -w", "boundary.credential"),
        ("/usr/bin/security find-internet-password -gs github.com", "boundary.credential"),
        ("security dump-keychain -d", "boundary.credential"),
        ("cp ~/Library/Keychains/login.keychain-db /tmp/x", "boundary.credential"),
        ("cat ~/Library/Application\\ Support/Google/Chrome/Default/Cookies", "boundary.credential"),
        ("security delete-keychain login.keychain", "boundary.destroy"),
        ("diskutil eraseDisk APFS x disk2", "boundary.destroy"),
        ("trash src", "boundary.destroy"),
        ("noglob rm -r src", "boundary.destroy"),
        ("repeat 2 =rm -r src", "boundary.destroy"),
        ("caffeinate -i rm -r src", "boundary.destroy"),
        ("arch -arm64 git reset --hard", "boundary.discard"),
        ("script -q /dev/null git reset --hard", "boundary.discard"),
        ("echo src | xargs -J % rm -r %", "boundary.destroy"),
        ("rm src/*(.)", "guard.unreadable"),
        ("security find-identity -v -p codesigning", None),
        ("security find-generic-password -s github", None),
        ("diskutil list; arch; xcrun --sdk macosx --show-sdk-path; ls ~/Library/Caches", None),
    ],
)
def test_commands(free, home, command, rule):
    assert shell(free, command) == rule


@pytest.mark.parametrize(
    "command", ["echo x >! F", "echo x >>! F", "sed -I '' s/a/b/ F", "sed -i .bak s/a/b/ F", "ditto a F"]
)
def test_writes(command):
    assert [effect.target for effect in script.of_line(command, "/w") if effect.kind == "write"] == ["/w/F"]


@pytest.mark.parametrize(("program", "found"), [("/bin/zsh", 2), ("/bin/bash", 0)])
def test_two_stars_cross_folders_only_in_zsh(free, monkeypatch, program, found):
    monkeypatch.setenv("SHELL", program)
    targets = [effect.target for effect in script.of_line("touch src/**/*.py", str(free.root))]
    assert sum(map(os.path.exists, targets)) == found


def test_a_projects_own_library_folder_holds_no_logins():
    assert not boundary.is_credential("src/library/cookies/jar.py")


def test_another_letter_case_is_the_workspace_only_where_the_disk_says_so(tmp_path):
    (tmp_path / "work").mkdir()
    workspace = Workspace(str(tmp_path / "work"))
    ignores_case = (tmp_path / "WORK").exists()
    expected = ".git/config" if ignores_case else None
    assert workspace.relative(f"{tmp_path}/WORK/.git/config") == expected
    (tmp_path / "WORK").mkdir(exist_ok=True)
    assert workspace.relative(f"{tmp_path}/WORK/.git/config") == expected


def test_a_writable_place_may_be_spelt_with_a_link(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "var").symlink_to("private")
    assert boundary.is_listed(f"{tmp_path}/private/cache/x", [f"{tmp_path}/var/cache"])
