"""A copy that is kept between runs holds just what a new one would."""

import os
import random
import shutil
from contextlib import closing

from depone.system.git.repository import Repository
from depone.testrun.collect import warm
from depone.testrun.collect.scratch import Scratch

FILES = {"a.py": "a", "b/c.py": "c", "b/d/e.py": "e", "kept.py": "kept"}


def contents(folder):
    paths = [path for path in folder.rglob("*") if ".git" not in path.parts or path.name in ("HEAD", "config", "new")]
    return {path.relative_to(folder): (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def edit_unseen(file):
    before = file.stat()
    file.write_text("?" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def link_instead(path, target):
    shutil.rmtree(path)
    path.symlink_to(target)


def test_nothing_that_a_run_does_reaches_the_next(project, tmp_path):
    project.commit(FILES)
    project.commit({"a.py": "other", "b/d/e.py": None, "b/d2": "new"})
    project.commit({".gitattributes": "*.py text eol=crlf\n", "b/c.py": "c\n"})
    project.commit({".gitattributes": None})
    trees = project.git("log", "--format=%T").split()
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "c.py").write_text("the user's")
    misdeeds = [
        lambda copy: edit_unseen(copy / "a.py"),
        lambda copy: (copy / "b/c.py").unlink(),
        lambda copy: (copy / "b/c.py").chmod(0o755),
        lambda copy: (copy / "b").chmod(0o500),
        lambda copy: (copy / "b/litter/deep").mkdir(parents=True),
        lambda copy: (copy / ".git/new").touch(),
        lambda copy: (copy / ".git/HEAD").write_text("broken"),
        lambda copy: link_instead(copy / "b", outside),
        lambda copy: link_instead(copy, outside),
    ]
    repo = Repository.find(project.root)
    expected = {}
    for tree in trees:
        with closing(Scratch(repo, repo.commit("HEAD"))) as scratch, scratch.copy_of(tree) as copy:
            expected[tree] = contents(copy.folder)

    dice = random.Random(1)
    with closing(Scratch(repo, repo.commit("HEAD"))) as scratch:
        for misdeed in misdeeds * 3:
            tree = dice.choice(trees)
            with scratch.copy_of(tree) as copy:
                assert contents(copy.folder) == expected[tree]
                misdeed(copy.folder)
    assert [file.read_text() for file in outside.iterdir()] == ["the user's"]


def times_of_kept_file(project):
    trees = project.commit(FILES).commit({"a.py": "other"}).git("log", "--format=%T").split()
    times = set()
    with closing(Scratch(Repository.find(project.root), None)) as scratch:
        for tree in trees:
            with scratch.copy_of(tree) as copy:
                times.add((copy.folder / "kept.py").stat().st_mtime_ns)
    return len(times)


def test_a_file_that_two_trees_share_is_written_once(project):
    assert times_of_kept_file(project) == 1


def test_cargo_gets_new_files_since_it_trusts_their_times(project):
    assert times_of_kept_file(project.write({"Cargo.toml": ""})) == 2


def test_a_build_folder_outlasts_its_check_and_serves_one_at_a_time(tmp_path):
    with warm.lent(tmp_path / "store", tmp_path / "first") as first:
        (first / "built").touch()
        with warm.lent(tmp_path / "store", tmp_path / "second") as second:
            assert not second.exists()
    with warm.lent(tmp_path / "store", tmp_path / "third") as third:
        assert (third / "built").exists()
