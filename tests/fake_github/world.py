"""What the fake knows. It starts with one pull request, number 7, that is open, green, approved and protected."""

import difflib
import hashlib
import itertools
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

ACTIONS = 15368
TOKEN = "token-of-the-fake-github"
CODE = "def half(n):\n    return n // 2\n"
TESTS = "from calc import half\n\n\ndef test_half():\n    assert half(4) == 2\n"
BASE = {"calc.py": CODE, "tests/test_calc.py": TESTS, "README.md": "# Calc\n"}
CHANGE = {
    "calc.py": CODE.replace("//", "/"),
    "tests/test_calc.py": TESTS + "\n\ndef test_odd():\n    assert half(3) == 1.5\n",
}


def blob_sha(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def _blob_at(root, sha, path):
    return subprocess.run(["git", "show", f"{sha}:{path}"], cwd=root, capture_output=True, check=True).stdout


@dataclass
class Pull:
    number: int
    base: str
    head: str
    title: str = "Fix halving of odd numbers"
    body: str | None = "Halving 3 gave 1 where 1.5 is expected. Division is now exact."
    author: str = "dev"
    branch: str = "topic"
    base_ref: str = "main"
    state: str = "open"
    draft: bool = False
    mergeable: bool | None = True
    merge_state: str = "clean"
    decision: str | None = None
    queue: str | None = None
    merge_commit: str = "e" * 40
    commits: int = 1
    labels: list = field(default_factory=list)
    requested: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    messages: list = field(default_factory=lambda: ["Halve exactly"])
    comments: list = field(default_factory=list)
    threads: list = field(default_factory=list)
    closes: list = field(default_factory=list)
    renames: dict = field(default_factory=dict)
    patchless: set = field(default_factory=set)


class World:
    def __init__(self):
        self.repo = "acme/calc"
        self.twins = []  # Other repositories of the organisation, which hold just the same.
        self.public = False
        self.tokens = {TOKEN}
        self.denied = set()  # Permissions that the token lacks.
        self.free_plan, self.can_push = False, True
        self._ids = itertools.count(1001)
        self.trees, self.refs, self.pulls, self.issues = {}, {}, {}, {}
        self.runs, self.suites, self.statuses, self.logs, self.pushes = [], [], [], {}, []
        self.teams, self.writers, self.labels = {}, {"alice", "bob", "dev"}, ["bug", "enhancement", "documentation"]
        self.alerts = {"code-scanning": [], "dependabot": [], "secret-scanning": []}  # None: disabled.
        self.rules, self.tree_ids = [], {}
        self.actions_app = ACTIONS  # Enterprise Server has an id of its own for it.
        self.tags, self.parents = {}, {}
        self.viewer = "github-actions[bot]"  # Whose the token is.
        self.classic = {"checks": {"test": ACTIONS}, "approvals": 1}
        self.pull = self.propose()

    def id(self):
        return next(self._ids)

    def time(self):
        return (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=self.id())).strftime("%Y-%m-%dT%H:%M:%SZ")

    def commit(self, files, parent=None):
        """None deletes a file."""
        tree = {**self.trees.get(parent, {}), **files}
        sha = hashlib.sha1(str(self.id()).encode()).hexdigest()
        self.parents[sha] = parent
        self.trees[sha] = {p: d.encode() if isinstance(d, str) else d for p, d in tree.items() if d is not None}
        return sha

    def propose(self, change=CHANGE, base=None, *, green=True, approved=True, number=7, **fields):
        """Replaces the pull request. `base` holds more files for the base branch."""
        self.refs["main"] = self.commit({**BASE, **(base or {})})
        head = self.commit(change, self.refs["main"])
        self.pull = self.pulls[number] = Pull(number, self.refs["main"], head, **fields)
        self.pushed(head)
        if green:
            self.workflow({"test": "success"})
        if approved:
            self.review("alice")
        return self.pull

    def pushed(self, sha, by="dev"):
        self.pull.head = self.refs[self.pull.branch] = sha
        self.pushes.insert(0, {"sha": sha, "by": by, "at": self.time()})

    def push(self, files, by="dev"):
        self.pushed(self.commit(files, self.pull.head), by)
        self.workflow({"test": "success"})

    def review(self, user, state="APPROVED"):
        review = {"id": self.id(), "user": user, "state": state, "commit": self.pull.head, "at": self.time()}
        self.pull.reviews.append(review)
        return review

    def advance(self, files):
        """Commits to the base branch. As on GitHub, a pull request's `base.sha` stays where it was."""
        self.refs["main"] = self.commit(files, self.refs["main"])
        return self.refs["main"]

    def workflow(self, jobs, *, path="ci.yml", event="pull_request", sha=None, app=None, outcome=None, branch=None):
        """One suite. Each job is a name with its conclusion, or None while it runs. Pairs may repeat a name."""
        jobs = list(jobs.items()) if isinstance(jobs, dict) else jobs
        results = {conclusion for _, conclusion in jobs}
        derived = next((word for word in (None, "failure", "cancelled") if word in results), "success")
        suite = {"id": self.id(), "run": self.id(), "event": event, "app": app or self.actions_app}
        suite["path"] = path if event == "dynamic" else f".github/workflows/{path}"
        suite["branch"] = branch or self.pull.branch
        suite |= {"sha": sha or self.pull.head, "conclusion": outcome or derived}
        self.suites.append(suite)
        runs = [{"id": self.id(), "name": name, "conclusion": conclusion, "suite": suite} for name, conclusion in jobs]
        suite["jobs"] = {run["name"]: run["id"] for run in runs}
        self.runs += runs
        return suite

    def status(self, context, state, *, sha=None, app=None, description=None):
        status = {"id": self.id(), "context": context, "state": state, "description": description}
        self.statuses.append(status | {"sha": sha or self.pull.head, "app": app})
        return status

    def mirror(self, project, base, head):
        """Makes the pull request that of two commits of a real repository."""
        for sha in (base, head):
            paths = project.git("ls-tree", "-rz", "--name-only", sha).strip("\0").split("\0")
            self.trees[sha] = {path: _blob_at(project.root, sha, path) for path in paths}
        self.refs["main"] = self.pull.base = base
        self.pull.messages = [project.git("log", "-1", "--format=%B", head)]
        self.pull.reviews.clear()
        self.pushed(head)
        self.workflow({"test": "success"})
        self.review("alice")

    def issue(self, number=None, title="Halving loses the remainder", body="It should not.", **more):
        number = number or max([*self.issues, *self.pulls]) + 1
        lists = {name: [] for name in ("labels", "assignees", "comments", "blocked_by", "sub_issues", "mentioned_in")}
        self.issues[number] = {
            "number": number,
            "title": title,
            "body": body,
            "state": "open",
            "by": "dev",
            **lists,
            **more,
        }
        return self.issues[number]

    def resolve(self, ref):
        """As in Git, a tag wins over a branch of its name."""
        return self.tags.get(ref) or self.refs.get("main" if ref == "HEAD" else ref, ref)

    def diff(self, pull):
        """The pull request's files, as GitHub lists them."""
        old, new = self.trees[pull.base], self.trees[pull.head]
        rows = []
        for path in sorted((old.keys() | new.keys()) - set(pull.renames.values())):
            before, after = old.get(pull.renames.get(path, path)), new.get(path)
            if before == after and path not in pull.renames:
                continue
            status = "added" if before is None else "removed" if after is None else "modified"
            sides = [(data or b"").decode(errors="replace").splitlines(keepends=True) for data in (before, after)]
            lines = [] if b"\0" in (after or before or b"") else list(difflib.unified_diff(*sides))[2:]
            added, removed = (sum(line[0] == sign for line in lines) for sign in "+-")
            row = {"filename": path, "status": status, "sha": blob_sha(after or before or b"")}
            row |= {"additions": added, "deletions": removed, "changes": added + removed}
            row |= {"status": "renamed", "previous_filename": pull.renames[path]} if path in pull.renames else {}
            if lines and path not in pull.patchless:
                ended = (line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines)
                row["patch"] = "".join(ended).removesuffix("\n")
            rows.append(row)
        return rows
