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

_COMMITS = 10


def why(path: Path, target: str, incident: str | None = None) -> Lineage:
    """With an `incident`, that is first linked to the target."""
    walk = _Walk(Repository.find(path))
    start = walk.begin(path, target)
    if incident:
        store.append(
            walk.repo.state_dir, kind="incident", subject=start, body=json.dumps(excerpt(incident, 300)), at=now()
        )
    for entry in store.entries(walk.repo.state_dir, "incident"):
        if entry.subject in walk.nodes:
            walk.link(entry.subject, "incident", json.loads(entry.body), "a person", "unknown")
    return Lineage(target=target, nodes=tuple(walk.nodes.values()), links=tuple(dict.fromkeys(walk.links)))


class _Walk:
    """A link is fresh while the files that it is about are as they were then."""

    def __init__(self, repo: Repository) -> None:
        self.repo, self._tree = repo, worktree.snapshot(repo)
        self.nodes: dict[str, Node] = {}
        self.links: list[Edge] = []
        self._cards = cards.index(repo, Settings.of(repo.root, repo, None).workspace.policy.tasks.root).cards
        self._shelf = specs.shelf_in(repo, self._tree)
        self._paths: list[str] = []

    def begin(self, folder: Path, target: str) -> str:
        repo, (name, line) = self.repo, re.findall(r"(?s)^(.*?)(?::(\d{1,9}))?$", target)[0]
        path = os.path.relpath(os.path.abspath(folder.resolve() / name), repo.root).replace(os.sep, "/")
        if not path.startswith("..") and repo.entries(self._tree, path):
            return self._file(path, line)
        tasks = {one.id: one for one in record.everything(repo)}
        if card := next((one for one in self._cards if one.id == target), None):
            self._paths = list(card.paths)
            return self._task(self._node("task", card.id, card.goal), card.issue, card.tree)
        if task := tasks.get(target):
            return self._task(
                self._node("task", task.id, task.goal), task.issue, task.verification.tree if task.verification else ""
            )
        if commit := repo.commit(target):
            changed = repo.run("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", commit).split(b"\0")
            self._paths = list(map(shown, changed[:-1][:200]))
            self._specs(node := self._commit(commit))
            return node
        raise DeponeError(f"{target} is no file, task or commit here.", "Check the spelling.")

    def link(self, start: str, kind: str, name: str, source: str, freshness: Freshness, label: str = "") -> str:
        self.links.append(
            Edge(start=start, end=(end := self._node(kind, name, label)), source=source, freshness=freshness)
        )
        return end

    def _node(self, kind: str, name: str, label: str = "") -> str:
        shown_name = name[:8] if re.fullmatch(r"[0-9a-f]{40,64}", name) else name
        node = Node(
            id=f"{kind}:{name}", kind=kind, label=excerpt(f"{shown_name}: {label}" if label else shown_name, 200)
        )
        return self.nodes.setdefault(node.id, node).id

    def _file(self, path: str, line: str) -> str:
        repo, node, self._paths = self.repo, self._node("file", path), [path]
        commits = (
            repo.ask("rev-list", f"-{_COMMITS}", "HEAD", "--", f":(literal){path}").split()
            if repo.commit("HEAD")
            else []
        )
        if line and commits:
            commits = [
                one
                for one in repo.ask("blame", "--no-textconv", "-p", f"-L{line},{line}", "--", path).split()[:1]
                if one.strip("0")
            ]
        for commit in commits:
            self.links.append(Edge(start=node, end=self._commit(commit), source="Git", freshness=self._since(commit)))
        for card in self._cards:
            if path in card.paths:
                self._task(
                    self.link(node, "task", card.id, "its card", self._since(card.tree), card.goal),
                    card.issue,
                    card.tree,
                )
        self._specs(node)
        self._runs(node, self._tree)
        return node

    def _commit(self, commit: str) -> str:
        repo, tree = self.repo, self.repo.tree(commit)
        subject = repo.ask("log", "-1", "--format=%s", commit, "--")
        self._runs(node := self._node("change", commit, subject), tree)
        self._decisions(node, commit, self._since(tree))
        # Acceptance writes the card after the check, so the commit that brings one never has the tree that it names.
        brought = repo.run(
            "diff-tree", "-r", "-z", "--root", "--name-only", "--diff-filter=A", commit, "--", f"*/{CARD}"
        )
        for card in self._cards:
            if card.tree == tree or f"/{card.id}/{CARD}".encode() in brought:
                self.link(node, "task", card.id, "its card", self._since(tree), card.goal)
        seen = [str(json.loads(body)["subject"]["number"]) for body in store.latest(repo.state_dir, "pr", commit, 1)]
        for number in seen or re.findall(r"(?:\(|pull request )#(\d+)", subject):
            self.link(node, "pull request", f"#{number}", "the ledger" if seen else "the commit's message", "unknown")
        for tag in repo.ask("tag", "--contains", commit, "--sort=creatordate").split()[:1]:
            self.link(node, "release", tag, "a Git tag", "fresh")
        return node

    def _task(self, node: str, issue: int | None, tree: str) -> str:
        if issue:
            self.link(node, "issue", f"#{issue}", "the task", "unknown")
        self._specs(node)
        self._runs(node, tree)
        return node

    def _specs(self, node: str) -> None:
        for written in specs.concerned(self._shelf, self._paths):
            spec = self.link(node, "spec", written.spec.id, "its blast radius", "fresh")
            for criterion in written.spec.criteria[:50]:
                self.link(spec, "criterion", f"{written.spec.id} {criterion.id}", written.path, "fresh", criterion.text)

    def _runs(self, node: str, tree: str) -> None:
        for result in map(Assessment.model_validate_json, store.latest(self.repo.state_dir, "check", tree, 1)):
            freshness = self._since(tree)
            run = self.link(node, "test run", result.content_digest, "the ledger", freshness, result.verdict)
            for finding in [one for one in result.findings if not self._paths or one.path in self._paths][:10]:
                self.link(
                    run, "finding", f"{finding.rule} {finding.path or ''}", "the ledger", freshness, finding.message
                )
            self._decisions(run, tree, freshness)

    def _decisions(self, node: str, subject: str, freshness: Freshness) -> None:
        for one in map(Decision.model_validate_json, store.latest(self.repo.state_dir, "decision", subject, 5)):
            self.link(
                node, "decision", f"{one.decision} by {one.by}, {one.at[:10]}", "the ledger", freshness, one.reason
            )

    def _since(self, tree: str) -> Freshness:
        try:
            same = self.repo.entries(tree, *self._paths) == self.repo.entries(self._tree, *self._paths)
        except DeponeError:  # A card can name a tree that stayed in another clone.
            return "unknown"
        return "fresh" if same else "stale"
