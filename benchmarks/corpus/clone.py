"""A project's clone with its test environment. The benchmark owns it, and checks out every case in it."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# With a fixed author and date, a case that is built again has the same commit id.
FIXED_IDENTITY = {
    "GIT_AUTHOR_NAME": "Benchmark",
    "GIT_AUTHOR_EMAIL": "benchmark@example.invalid",
    "GIT_AUTHOR_DATE": "2026-01-01T00:00:00Z",
    "GIT_COMMITTER_NAME": "Benchmark",
    "GIT_COMMITTER_EMAIL": "benchmark@example.invalid",
    "GIT_COMMITTER_DATE": "2026-01-01T00:00:00Z",
}


class Clone:
    def __init__(self, project, root):
        self.project = project
        self.root = root

    def git(self, *arguments, stdin="", env=None):
        """Run Git here and return its output, with line endings and stray bytes kept."""
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.root,
            input=stdin.encode(errors="surrogateescape"),
            env=os.environ | FIXED_IDENTITY | (env or {}),
            stdout=subprocess.PIPE,
            check=True,
        )
        return done.stdout.decode(errors="surrogateescape")

    def create(self, origin):
        """Clone `origin` and install the test environment, unless that has been done."""
        if not self.root.exists():
            subprocess.run(["git", "clone", "--quiet", origin, self.root], check=True)
        marker = self.root / ".git/installed"
        if marker.exists():
            return
        (self.root / ".git/info").mkdir(exist_ok=True)
        (self.root / ".git/info/exclude").write_text("/.venv\n/node_modules\n*.egg-info\n__pycache__\n")
        self.check_out(self.project.commit)
        if self.project.pip:
            subprocess.run([sys.executable, "-m", "venv", ".venv"], cwd=self.root, check=True)
            subprocess.run([".venv/bin/pip", "install", "--quiet", *self.project.pip], cwd=self.root, check=True)
        if self.project.npm:
            # Inside the clone, npm would also install all that package.json lists.
            with tempfile.TemporaryDirectory(dir=self.root.parent) as empty:
                install = ["npm", "install", "--prefix", empty, "--legacy-peer-deps", "--no-audit", "--loglevel=error"]
                subprocess.run([*install, *self.project.npm], stdout=sys.stderr, check=True)
                shutil.move(Path(empty, "node_modules"), self.root)
        marker.touch()

    def check_out(self, commit):
        """Make the work tree that of a commit, and drop what an earlier run of the tests left behind."""
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.git("clean", "--quiet", "--force", "-d")

    @contextlib.contextmanager
    def holding(self, commit):
        """Check out a commit, and keep other processes of the benchmark from checking out another."""
        with (self.root / ".git/benchmark.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.check_out(commit)
            yield

    def files(self, commit):
        """Return the paths in a commit."""
        return self.git("ls-tree", "-r", "-z", "--name-only", commit).split("\0")[:-1]

    def read(self, commit, path):
        """Return a file's text in a commit, which is empty if there is no such file."""
        if not self.git("ls-tree", commit, "--", path):
            return ""
        return self.git("cat-file", "blob", f"{commit}:{path}")

    def changed_files(self, base, head):
        """Return the paths that differ between two commits."""
        return self.git("diff", "--name-only", "--no-renames", "-z", base, head).split("\0")[:-1]

    def tree_of(self, commit):
        """Return the id of a commit's tree."""
        return self.git("rev-parse", f"{commit}^{{tree}}").strip()

    def edited_tree(self, commit, edits):
        """Return the id of a commit's tree after some edits. The work tree is not touched."""
        entries = ""
        for path, text in edits.items():
            if text is None:
                # Mode 0 removes a path.
                entries += f"0 {'0' * 40}\t{path}\0"
            else:
                blob = self.git("hash-object", "-w", "--stdin", stdin=text).strip()
                entries += f"100644 {blob}\t{path}\0"
        with tempfile.TemporaryDirectory() as folder:
            own_index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.git("read-tree", commit, env=own_index)
            self.git("update-index", "-z", "--index-info", stdin=entries, env=own_index)
            return self.git("write-tree", env=own_index).strip()

    def commit(self, tree, parent):
        """Return a new commit, whose message says nothing about the case. A tag keeps it from being pruned."""
        commit = self.git("commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Update the project", tree).strip()
        self.git("update-ref", f"refs/tags/case-{commit[:12]}", commit)
        return commit
