"""One round of proposals: the generators are asked, each entry is admitted or refused, and a patch is left."""

import hashlib
import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field

from depone.core import limits
from depone.core.base import Value
from depone.core.credentials import scrub
from depone.core.runs import Isolation
from depone.core.text import listing, shortened
from depone.deep.collect.executor import Site
from depone.deep.models import Proposal, Proposals
from depone.proposals.collect.generating import Generate, Made
from depone.proposals.collect.members import Member, new_transcript, rules_allowing
from depone.proposals.rules import answers
from depone.proposals.rules.answers import Refused
from depone.proposals.rules.briefs import FILE, Brief
from depone.system import files, pool
from depone.system.git import trees
from depone.system.git.repository import Entry, Repository
from depone.tasks.collect.standing import Settings
from depone.testrun.collect import confinement

EntryT = TypeVar("EntryT", bound=BaseModel)
_LONGEST_REASON = 500


class Proposers(Value):
    """Who is asked for proposals, and how."""

    generators: tuple[tuple[Literal["agent", "command"], str], ...] = Field(min_length=1)
    timeout: float = Field(default=limits.TURN_SECONDS, gt=0)
    pass_env: tuple[str, ...] = ()
    sandbox: bool = True

    def members(self, settings: Settings) -> list[Member]:
        """Return the generators. Raises DeponeError for an unknown agent."""
        return [Member.named(kind, name, self.pass_env, settings) for kind, name in self.generators]

    def check_names(self, folder: Path) -> None:
        """Raise DeponeError for an unknown agent, before any long work is done for it."""
        self.members(Settings.usable(Repository.find(folder).root))


@dataclass(frozen=True)
class Offer(Generic[EntryT]):
    """A well-formed entry of an answer. `generator` and `number` count from 1."""

    generator: int
    number: int
    entry: EntryT


@dataclass
class Round:
    """The generators work on the tree of `site`, whose policy has the sandbox in which their proposals run too."""

    site: Site
    isolation: Isolation
    settings: Settings
    members: list[Member]
    seconds: float
    _decided: list[Proposal] = field(default_factory=list)

    @classmethod
    def at(cls, site: Site, proposers: Proposers, warn: Callable[[str], None]) -> "Round":
        """Prepare a round. Raises DeponeError for an unknown agent, or a policy that cannot be applied."""
        settings = Settings.usable(site.repo.root)
        members = proposers.members(settings)
        policy, isolation = confinement.for_agent(site.policy, proposers.sandbox, warn)
        return cls(replace(site, policy=policy), isolation, settings, members, proposers.timeout)

    def ask(self, brief: Brief[EntryT], subject: Mapping[str, Any]) -> list[Offer[EntryT]]:
        """Put a brief to all generators at once. Return the well-formed entries, and refuse everything else."""
        site = self.site
        site.progress(f"Asking {listing(member.label for member in self.members)} for {brief.name}")
        prompt = brief.prompt(subject)
        rules = rules_allowing(self.settings, [FILE])
        jobs = []
        for member in self.members:
            transcript = new_transcript(site.repo, brief.name)
            jobs.append(Generate(member.kind, member.agent, site.tree, prompt, rules, self.seconds, FILE, transcript))
        with site.suite_executors() as suite_executors:
            # Generators mostly wait for a model, so the number of cores is no limit.
            workers = suite_executors[:1] * min(len(jobs), limits.CANDIDATES_UNEXPLAINED)
            made = pool.each(lambda suite_executor, job: job.carry_out(suite_executor), workers, jobs)

        offers = []
        for generator, work in enumerate(made, 1):
            offers += self._offers_in(work, generator, brief.model)
        return offers

    def _offers_in(self, made: Made, generator: int, model: type[EntryT]) -> list[Offer[EntryT]]:
        try:
            entries = answers.entries_of(made.turn, made.strays, made.answer)
        except Refused as reason:
            self._decide(generator, None, False, str(reason))
            return []
        offers = []
        for number, entry in enumerate(entries, 1):
            try:
                offers.append(Offer(generator, number, answers.read_entry(entry, model)))
            except Refused as reason:
                self._decide(generator, number, False, str(reason))
        return offers

    def admit(self, offer: Offer[Any], reason: str) -> None:
        self._decide(offer.generator, offer.number, True, reason)

    def refuse(self, offer: Offer[Any], reason: str | Exception) -> None:
        self._decide(offer.generator, offer.number, False, str(reason))

    def _decide(self, generator: int, number: int | None, admitted: bool, reason: str) -> None:
        # A reason can quote the generator, whose text may be anything.
        printable = reason.encode("utf-8", "backslashreplace").decode()
        proposal = scrub(Proposal(generator=generator, number=number, admitted=admitted, reason=printable))
        one_line = " ".join(proposal.reason.split()).rstrip(".")
        self._decided.append(proposal.model_copy(update={"reason": shortened(one_line, _LONGEST_REASON)}))

    def text_of(self, path: str, tree: str | None = None) -> str:
        """Return a file's text as it is stored, with its line ends, or nothing if the tree has no such file."""
        repo = self.site.repo
        shas = [entry.sha for entry in repo.entries(tree or self.site.tree, path) if entry.path == os.fsencode(path)]
        for data, _ in repo.blobs(shas, limits.PACKET_BYTES):
            return data.decode("utf-8", "surrogateescape")
        return ""

    def tree_with(self, texts: Mapping[str, str | bytes], tree: str | None = None) -> str:
        """Return the round's tree, or another, with some files added or replaced."""
        repo = self.site.repo
        tree = tree or self.site.tree
        modes = {entry.path: entry.mode for entry in repo.entries(tree, *texts)}
        entries = []
        for path, text in texts.items():
            data = text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")
            name = os.fsencode(path)
            entries.append(Entry(name, modes.get(name, "100644"), trees.store(repo, data)))
        return trees.mix(repo, tree, (), entries)

    def finish(self, brief: Brief[Any], admitted: Mapping[str, str | bytes], tree: str | None = None) -> Proposals:
        """Return what became of the proposals, after writing the patch that gives the tree the admitted files."""
        decided = sorted(self._decided, key=lambda proposal: (proposal.generator, proposal.number or 0))
        result = Proposals(generators=tuple(member.label for member in self.members), items=tuple(decided))
        if not admitted:
            return result
        repo = self.site.repo
        tree = tree or self.site.tree
        patch = repo.run("diff-tree", "-p", "--binary", "--no-renames", tree, self.tree_with(admitted, tree))
        if not patch:
            return result
        # The name comes from the content, so no patch takes the place of another.
        file = repo.state_dir / "proposals" / f"{brief.name}-{hashlib.sha256(patch).hexdigest()[:12]}.patch"
        files.replace(file, patch)
        return result.model_copy(update={"patch": str(file), "command": _command_to_apply(repo.root, file)})


def _command_to_apply(root: Path, patch: Path) -> str:
    """Return the command that applies a patch. In a folder below the root, Git would skip the paths outside it."""
    words = ["git", "apply", os.path.relpath(patch, root)]
    if Path.cwd().resolve() != root.resolve():
        words[1:1] = ["-C", str(root)]
    return shlex.join(words)
