"""Walks from a path, a commit or a task to what Git, the ledger and the cards know about it."""

import json
import os
import re
from pathlib import Path

from depone.check.rules.task_scope import CARD
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment, Freshness
from depone.core.untrusted import excerpt
from depone.history.models.review import Edge, Lineage, Node
from depone.ledger import store
from depone.signing.models import Decision
from depone.specs.collect import specs
from depone.system.git import worktree
from depone.system.git.repository import Repository, shown
from depone.tasks.collect import cards, record
from depone.tasks.collect.standing import Settings

_MOST_COMMITS = 10
_MOST_PATHS = 200
_MOST_CRITERIA = 50
_MOST_FINDINGS = 10
_MOST_DECISIONS = 5
_PATH_AND_LINE = re.compile(r"(?s)^(.*?)(?::(\d{1,9}))?$")
# The subjects that GitHub gives a squashed and a merged pull request.
_PULL_NUMBER = re.compile(r"(?:\(|pull request )#(\d+)")
_HASH = re.compile(r"[0-9a-f]{40,64}")


def why(path: Path, target: str, incident: str | None = None) -> Lineage:
    """Return all that is linked to a file, a line, a task or a commit. An `incident` is first linked to it for good."""
    repo = Repository.find(path)
    walk = _Walk(repo)
    start = walk.start_at(path, target)
    if incident:
        store.append(repo.state_dir, kind="incident", subject=start, body=json.dumps(excerpt(incident, 300)), at=now())
    for entry in store.entries(repo.state_dir, "incident"):
        if entry.subject in walk.nodes:
            walk.link(entry.subject, "incident", json.loads(entry.body), "a person", "unknown")
    return Lineage(target=target, nodes=tuple(walk.nodes.values()), links=tuple(dict.fromkeys(walk.links)))


class _Walk:
    """Builds the graph around one target. Methods take and return nodes by their ids.

    A link is fresh while the files that the target is about are as they were then.
    """

    def __init__(self, repo: Repository) -> None:
        self.nodes: dict[str, Node] = {}
        self.links: list[Edge] = []
        self._repo = repo
        self._work_tree = worktree.snapshot(repo)
        policy = Settings.of(repo.root, repo, None).workspace.policy
        self._cards = cards.index(repo, policy.tasks.root).cards
        self._specs = specs.specs_in(repo, self._work_tree)
        self._target_paths: list[str] = []

    def start_at(self, folder: Path, target: str) -> str:
        """Walk from a file, or else a task or a commit, and return its node. Raises DeponeError if it is none."""
        name, line = _PATH_AND_LINE.findall(target)[0]
        absolute = os.path.abspath(folder.resolve() / name)
        path = os.path.relpath(absolute, self._repo.root).replace(os.sep, "/")
        if not path.startswith("..") and self._repo.entries(self._work_tree, path):
            return self._start_at_file(path, line)
        task_node = self._start_at_task(target)
        if task_node:
            return task_node
        commit = self._repo.commit(target)
        if commit:
            return self._start_at_commit(commit)
        raise DeponeError(f"{target} is no file, task or commit here.", "Check the spelling.")

    def link(self, start: str, kind: str, name: str, source: str, freshness: Freshness, label: str = "") -> str:
        """Link `start` to the node of this kind and name, and return that node. `source` says who knows of the link."""
        end = self._add_node(kind, name, label)
        self.links.append(Edge(start=start, end=end, source=source, freshness=freshness))
        return end

    def _add_node(self, kind: str, name: str, label: str = "") -> str:
        """Add a node unless it is there already, and return its id."""
        node_id = f"{kind}:{name}"
        text = name[:8] if _HASH.fullmatch(name) else name
        if label:
            text += f": {label}"
        self.nodes.setdefault(node_id, Node(id=node_id, kind=kind, label=excerpt(text, 200)))
        return node_id

    def _start_at_file(self, path: str, line: str) -> str:
        """Add a file with its commits, tasks, specs and last check, and return its node."""
        self._target_paths = [path]
        node = self._add_node("file", path)
        for commit in self._commits_behind(path, line):
            change = self._add_commit(commit)
            self.links.append(Edge(start=node, end=change, source="Git", freshness=self._freshness(commit)))
        for card in self._cards:
            if path in card.paths:
                task = self.link(node, "task", card.id, "its card", self._freshness(card.tree), card.goal)
                self._link_task_details(task, card.issue, card.tree)
        self._link_specs(node)
        self._link_check(node, self._work_tree)
        return node

    def _commits_behind(self, path: str, line: str) -> list[str]:
        """Return the last commits that changed a file or, with a `line`, the one that wrote that line."""
        if not self._repo.commit("HEAD"):
            return []
        commits = self._repo.ask("rev-list", f"-{_MOST_COMMITS}", "HEAD", "--", f":(literal){path}").split()
        if not line or not commits:
            return commits
        blame = self._repo.ask("blame", "--no-textconv", "-p", f"-L{line},{line}", "--", path).split()
        # Git blames a line that is not committed on a hash of zeros.
        if not blame or not blame[0].strip("0"):
            return []
        return [blame[0]]

    def _start_at_task(self, task_id: str) -> str | None:
        """Add a task from its card, or else from the local record. Return its node, or None if it is unknown."""
        tasks = {task.id: task for task in record.everything(self._repo)}
        for card in self._cards:
            if card.id == task_id:
                self._target_paths = list(card.paths)
                node = self._add_node("task", card.id, card.goal)
                self._link_task_details(node, card.issue, card.tree)
                return node
        task = tasks.get(task_id)
        if task is None:
            return None
        node = self._add_node("task", task.id, task.goal)
        verified_tree = task.verification.tree if task.verification else ""
        self._link_task_details(node, task.issue, verified_tree)
        return node

    def _start_at_commit(self, commit: str) -> str:
        """Add a commit with the specs that its files concern, and return its node."""
        output = self._repo.run("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", commit)
        changed = output.split(b"\0")[:-1]
        self._target_paths = [shown(path) for path in changed[:_MOST_PATHS]]
        node = self._add_commit(commit)
        self._link_specs(node)
        return node

    def _add_commit(self, commit: str) -> str:
        """Add a commit with its check, decisions, task, pull request and first release, and return its node."""
        tree = self._repo.tree(commit)
        subject = self._repo.ask("log", "-1", "--format=%s", commit, "--")
        node = self._add_node("change", commit, subject)
        self._link_check(node, tree)
        self._link_decisions(node, commit, self._freshness(tree))
        self._link_cards(node, commit, tree)
        self._link_pulls(node, commit, subject)
        tags = self._repo.ask("tag", "--contains", commit, "--sort=creatordate").split()
        if tags:
            self.link(node, "release", tags[0], "a Git tag", "fresh")
        return node

    def _link_cards(self, node: str, commit: str, tree: str) -> None:
        """Link a commit to the tasks whose cards name its tree, or that it adds."""
        # Acceptance writes the card after the check, so the commit that brings one never has the tree that it names.
        added_cards = self._repo.run(
            "diff-tree", "-r", "-z", "--root", "--name-only", "--diff-filter=A", commit, "--", f"*/{CARD}"
        )
        for card in self._cards:
            if card.tree == tree or f"/{card.id}/{CARD}".encode() in added_cards:
                self.link(node, "task", card.id, "its card", self._freshness(tree), card.goal)

    def _link_pulls(self, node: str, commit: str, subject: str) -> None:
        """Link a commit to the pull request that was judged at it, or else to those that its subject names."""
        assessments = store.latest(self._repo.state_dir, "pr", commit, 1)
        if assessments:
            number = json.loads(assessments[0])["subject"]["number"]
            self.link(node, "pull request", f"#{number}", "the ledger", "unknown")
            return
        for number in _PULL_NUMBER.findall(subject):
            self.link(node, "pull request", f"#{number}", "the commit's message", "unknown")

    def _link_task_details(self, node: str, issue: int | None, tree: str) -> None:
        if issue:
            self.link(node, "issue", f"#{issue}", "the task", "unknown")
        self._link_specs(node)
        self._link_check(node, tree)

    def _link_specs(self, node: str) -> None:
        """Link a node to the specs that the target's files concern, and those to their criteria."""
        for written in specs.concerned(self._specs, self._target_paths):
            spec = self.link(node, "spec", written.spec.id, "its blast radius", "fresh")
            for criterion in written.spec.criteria[:_MOST_CRITERIA]:
                self.link(spec, "criterion", f"{written.spec.id} {criterion.id}", written.path, "fresh", criterion.text)

    def _link_check(self, node: str, tree: str) -> None:
        """Link a node to the last check of a tree, and that to its findings on the target and to decisions on it."""
        assessments = store.latest(self._repo.state_dir, "check", tree, 1)
        if not assessments:
            return
        result = Assessment.model_validate_json(assessments[0])
        freshness = self._freshness(tree)
        run = self.link(node, "test run", result.content_digest, "the ledger", freshness, result.verdict)
        findings = list(result.findings)
        if self._target_paths:
            findings = [finding for finding in findings if finding.path in self._target_paths]
        for finding in findings[:_MOST_FINDINGS]:
            name = f"{finding.rule} {finding.path or ''}"
            self.link(run, "finding", name, "the ledger", freshness, finding.message)
        self._link_decisions(run, tree, freshness)

    def _link_decisions(self, node: str, subject: str, freshness: Freshness) -> None:
        """Link a node to the last decisions on `subject`, which is a tree or a commit."""
        for body in store.latest(self._repo.state_dir, "decision", subject, _MOST_DECISIONS):
            decision = Decision.model_validate_json(body)
            name = f"{decision.decision} by {decision.by}, {decision.at[:10]}"
            self.link(node, "decision", name, "the ledger", freshness, decision.reason)

    def _freshness(self, tree: str) -> Freshness:
        """Return whether the target's files are the same in the work tree as in `tree`."""
        try:
            then = self._repo.entries(tree, *self._target_paths)
            current = self._repo.entries(self._work_tree, *self._target_paths)
        except DeponeError:
            # A card can name a tree that stayed in another clone.
            return "unknown"
        return "fresh" if then == current else "stale"
