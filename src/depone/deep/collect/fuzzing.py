"""Fuzzes a function in shards, grows its corpus, and replays on this machine each crash that a shard reports."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from depone.core import limits
from depone.core.runs import Problem
from depone.core.text import count
from depone.deep.collect import fuzz_inputs, go_fuzzing
from depone.deep.collect.engine_job import GRACE_SECONDS, Answer, EngineJob, package_roots
from depone.deep.collect.executor import Site, Slot
from depone.deep.collect.fuzz_inputs import Inputs
from depone.deep.models import Counterexample, Inquiry
from depone.policy.catalogue import Target
from depone.system import pool
from depone.testrun.collect.executor import SuiteExecutor

_KEPT_SEEDS = Path(".depone/seeds")


def fuzz_all(site: Site, targets: Sequence[Target], seeds: Sequence[Path], home: Path) -> list[Inquiry]:
    """Return an inquiry for each target. `home` holds a folder for each, with its corpus and its crashes."""
    problem = site.missing_dask()
    if problem:
        return [Inquiry.unanswered(target.id, problem) for target in targets]
    # All seeds are read first, so that a bad one is refused before any time is spent.
    seeds_by_target = [_read_seeds(site, target, seeds) for target in targets]
    inquiries = []
    with site.suite_executors() as suite_executors, site.slots(suite_executors) as slots:
        roots = package_roots(site, [target.function for target in targets])
        for target, root, own_seeds in zip(targets, roots, seeds_by_target, strict=True):
            folder = folder_of(target, home)
            if target.is_go:
                inquiries.append(go_fuzzing.fuzz(site, suite_executors[0], target, folder, own_seeds))
                continue
            fuzzing = _Fuzzing(site, target, root, folder, suite_executors, slots)
            inquiries.append(fuzzing.run(own_seeds))
    return inquiries


def folder_of(target: Target, home: Path) -> Path:
    """Return a target's own folder inside another."""
    return home / re.sub(r"[^\w-]", "_", target.id)


def kept_seeds_of(target: Target) -> str:
    """Return the folder of the repository in which a generator's admitted seeds are kept."""
    return folder_of(target, _KEPT_SEEDS).as_posix()


def _read_seeds(site: Site, target: Target, shared: Sequence[Path]) -> Inputs:
    places = list(shared)
    if target.seeds:
        places.append(site.repo.root / target.seeds)
    return fuzz_inputs.read(places) | fuzz_inputs.kept_in(site.repo.root / kept_seeds_of(target))


@dataclass(frozen=True)
class _Fuzzing:
    """The fuzzing of one target. The shards run in the slots, and all else on this machine's executors."""

    site: Site
    target: Target
    root: str
    home: Path
    suite_executors: list[SuiteExecutor]
    slots: list[Slot]

    def run(self, seeds: Inputs) -> Inquiry:
        """Admit the useful seeds, fuzz, keep what was found, and return how it came out."""
        name = self.target.id
        corpus = fuzz_inputs.kept_in(self.home / "corpus")
        known_crashes = fuzz_inputs.kept_in(self.home / "crashes")
        self.site.progress(f"Fuzzing {name}")

        seeding = self._merge(corpus, seeds)
        seeded = fuzz_inputs.left_by([seeding], "corpus")
        admitted = {key: data for key, data in seeds.items() if key in seeded and key not in corpus}
        corpus |= admitted

        shards = self._run_shards(corpus)
        merging = self._merge(corpus, fuzz_inputs.left_by(shards, "corpus"))
        grown = corpus | fuzz_inputs.left_by([merging], "corpus")
        fuzz_inputs.keep(self.home / "corpus", grown)

        reported = known_crashes | fuzz_inputs.left_by([seeding, *shards, merging], "crashes")
        crashes, harmless = self._replay_all(reported)

        counts = {
            "runs": sum(_runs_of(shard) for shard in shards),
            "corpus": len(grown),
            "crashes": len(crashes),
            "added": len(grown) - len(corpus),
            "seeds": len(seeds),
            "seedsAdmitted": len(admitted),
        }
        summary = _summary(counts, len(shards))
        if crashes:
            detail = f"{count(len(crashes), 'distinct failure')}. {summary}."
            return Inquiry(name=name, outcome="refuted", detail=detail, counterexamples=tuple(crashes), counts=counts)
        # An earlier run's crash that no longer happens has been fixed, and raises no doubt.
        problem = _reason_for_doubt(shards, harmless - known_crashes.keys())
        if problem:
            return Inquiry.unanswered(name, problem)
        return Inquiry(name=name, outcome="stood", detail=f"No crash. {summary}.", counts=counts)

    def _run_shards(self, corpus: Inputs) -> list[Answer]:
        """Fuzz in every slot at once, each with other random numbers."""
        seconds = max(1, round(self.site.budget))
        jobs = []
        for shard in range(len(self.slots)):
            # A larger corpus gives other random numbers, so that a second run explores further.
            random_seed = 1 + shard + len(self.slots) * len(corpus)
            flags = [f"-max_total_time={seconds}", "-print_final_stats=1", f"-seed={random_seed}"]
            jobs.append(self._fuzzer_job(flags, {"corpus": corpus}))
        return pool.each(lambda slot, job: slot(job), self.slots, jobs)

    def _merge(self, corpus: Inputs, proposed: Inputs) -> Answer:
        """Have libFuzzer add to the corpus those proposed inputs that reach something which it does not."""
        new = {key: data for key, data in proposed.items() if key not in corpus}
        if not new:
            return Answer()
        job = self._fuzzer_job(["-merge=1"], {"corpus": corpus, "seeds": new})
        return job.carry_out(self.suite_executors[0])

    def _fuzzer_job(self, flags: list[str], folders: Mapping[str, Inputs]) -> EngineJob:
        """Return a job that starts libFuzzer with some flags, and some folders of inputs."""
        all_flags = [*flags, f"-timeout={limits.FUZZ_HANG_SECONDS}", f"-max_len={limits.FUZZ_INPUT_BYTES}"]
        order = self.target.model_dump() | {"flags": all_flags, "mostCrashes": limits.FUZZ_CRASHES}
        given = {}
        for folder, inputs in folders.items():
            for key, data in inputs.items():
                given[f"{folder}/{key}"] = data
        seconds = self.site.budget + 2 * GRACE_SECONDS
        return EngineJob(self.root, self.site.tree, "depone_fuzz", ("atheris",), order, seconds, given)

    def _replay_all(self, inputs: Inputs) -> tuple[list[Counterexample], set[str]]:
        """Return a counterexample for each stack, with its shortest input, and the keys of inputs that did no harm."""
        shortest_first = sorted(inputs, key=lambda key: (len(inputs[key]), key))
        answers = pool.each(self._replay, self.suite_executors, [inputs[key] for key in shortest_first])
        by_stack: dict[str, Counterexample] = {}
        harmless = set()
        for key, answer in zip(shortest_first, answers, strict=True):
            stack, error = _failure_in(answer)
            if stack is None:
                harmless.add(key)
            elif stack not in by_stack:
                data = inputs[key]
                fuzz_inputs.keep(self.home / "crashes", {key: data})
                kept_at = os.path.relpath(self.home / "crashes" / key, self.site.repo.root)
                text = f"{self.target.id}: {error}, on {data[:100]!r} (kept in {kept_at})"
                by_stack[stack] = answer.counterexample(text)
        return list(by_stack.values()), harmless

    def _replay(self, suite_executor: SuiteExecutor, data: bytes) -> Answer:
        """Call the target on one input, without the fuzzer."""
        seconds = 2 * limits.FUZZ_HANG_SECONDS
        order = self.target.model_dump()
        job = EngineJob(self.root, self.site.tree, "depone_fuzz", (), order, seconds, {"input": data})
        return job.carry_out(suite_executor)


def _failure_in(replay: Answer) -> tuple[str | None, str | None]:
    """Return the stack that tells a replay's failure from others, and the failure in words. Both are None if none."""
    if "started" in replay.fields and replay.problem:
        if replay.problem.kind == "timeout":
            return "timeout", "it hangs"
        if replay.problem.kind == "crash":
            return "crash", "its process dies"
    return replay.fields.get("stack"), replay.fields.get("error")


def _runs_of(shard: Answer) -> int:
    """Return how many inputs libFuzzer says that it ran."""
    reported = re.findall(r"number_of_executed_units: (\d+)", shard.output)
    if not reported:
        return 0
    return int(reported[-1])


def _summary(counts: Mapping[str, int], shards: int) -> str:
    summary = (
        f"{count(counts['runs'], 'run')} in {count(shards, 'shard')}; "
        f"the corpus has {counts['corpus']:,} inputs ({counts['added']:,} new)"
    )
    if counts["seeds"]:
        summary += f"; {counts['seedsAdmitted']} of {counts['seeds']} seeds admitted"
    return summary


def _reason_for_doubt(shards: Sequence[Answer], not_reproduced: set[str]) -> Problem | None:
    """Return why finding no crash shows little, or None if the search was a fair one."""
    for shard in shards:
        # libFuzzer ends the process itself, so only its own count shows that a shard ran.
        if not _runs_of(shard):
            return shard.problem or Problem(kind="no_report", detail="A shard reported no runs.")
    if not_reproduced:
        detail = f"{count(len(not_reproduced), 'input')} failed in a shard and not when replayed here, so none counts."
        return Problem(kind="crash", detail=detail, remedy="Look for state that the function keeps between calls.")
    if not all(re.search(r"\bcov: [1-9]", shard.output) for shard in shards):
        return Problem(kind="no_report", detail="Atheris saw no coverage.", remedy="Name a function written in Python.")
    return None
