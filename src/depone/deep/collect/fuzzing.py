"""Fuzzes a function in shards, grows its corpus, and replays here each crash that a shard reports."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from depone.core import limits
from depone.core.errors import DeponeError
from depone.core.runs import Problem
from depone.core.text import count
from depone.deep.collect.engine_job import GRACE_SECONDS, Answer, EngineJob, roots
from depone.deep.collect.executor import Site, Slot
from depone.deep.models import Counterexample, Inquiry
from depone.policy.catalogue import Target
from depone.system import files, pool
from depone.testrun.collect.executor import SuiteExecutor

Inputs = dict[str, bytes]


def fuzz_all(site: Site, targets: Sequence[Target], seeds: Sequence[Path], home: Path) -> list[Inquiry]:
    """`home` holds a folder for each target, with its corpus and its crashes."""
    if problem := site.without_dask():
        return [Inquiry.unanswered(target.id, problem) for target in targets]
    proposed = [_read([*seeds, *([site.repo.root / one.seeds] if one.seeds else [])]) for one in targets]
    with site.suite_executors() as suite_executors, site.slots(suite_executors) as slots:
        return [
            _Fuzzing(site, target, root, home / re.sub(r"[^\w-]", "_", target.id)).run(suite_executors, slots, own)
            for target, root, own in zip(targets, roots(site, [t.function for t in targets]), proposed, strict=True)
        ]


@dataclass(frozen=True)
class _Fuzzing:
    site: Site
    target: Target
    root: str
    home: Path

    def run(self, suite_executors: list[SuiteExecutor], slots: list[Slot], seeds: Inputs) -> Inquiry:
        site, name = self.site, self.target.id
        corpus = _read([self.home / "corpus"] * (self.home / "corpus").is_dir())
        known = _read([self.home / "crashes"] * (self.home / "crashes").is_dir())
        site.progress(f"Fuzzing {name}")
        sown = self._merge(suite_executors[0], corpus, seeds)
        admitted = _part([sown], "corpus").keys() & seeds.keys() - corpus.keys()
        corpus |= {key: seeds[key] for key in admitted}
        flags = [f"-max_total_time={max(1, round(site.budget))}", "-print_final_stats=1"]
        # A larger corpus gives other random numbers, so that a second run explores further.
        jobs = [
            self._engine_job([*flags, f"-seed={1 + shard + len(slots) * len(corpus)}"], {"corpus": corpus}, site.budget)
            for shard in range(len(slots))
        ]
        shards = pool.each(lambda slot, engine_job: slot(engine_job), slots, jobs)
        merged = self._merge(suite_executors[0], corpus, _part(shards, "corpus"))
        grown = _part([merged], "corpus")
        _store(self.home / "corpus", {**corpus, **grown})
        reported = known | _part([sown, *shards, merged], "crashes")
        crashes, unseen = self._replay(
            suite_executors, sorted(reported.items(), key=lambda item: (len(item[1]), item[0]))
        )
        runs = [sum(map(int, re.findall(r"number_of_executed_units: (\d+)", one.output)[-1:])) for one in shards]
        counts = {"runs": sum(runs), "corpus": len(corpus | grown), "crashes": len(crashes)}
        counts |= {"added": len(grown.keys() - corpus.keys()), "seeds": len(seeds), "seedsAdmitted": len(admitted)}
        detail = f"{count(sum(runs), 'run')} in {count(len(shards), 'shard')}; the corpus has {counts['corpus']:,}"
        detail += f" inputs ({counts['added']:,} new)" + f"; {len(admitted)} of {len(seeds)} seeds admitted" * bool(
            seeds
        )
        if crashes:
            detail = f"{count(len(crashes), 'distinct failure')}. {detail}."
            return Inquiry(name=name, outcome="refuted", detail=detail, counterexamples=tuple(crashes), counts=counts)
        if problem := _doubt(shards, runs, unseen - known.keys()):
            return Inquiry.unanswered(name, problem)
        return Inquiry(name=name, outcome="stood", detail=f"No crash. {detail}.", counts=counts)

    def _engine_job(self, flags: list[str], folders: Mapping[str, Inputs], seconds: float) -> EngineJob:
        flags = [*flags, f"-timeout={limits.FUZZ_HANG_SECONDS}", f"-max_len={limits.FUZZ_INPUT_BYTES}"]
        order = self.target.model_dump() | {"flags": flags, "mostCrashes": limits.FUZZ_CRASHES}
        given = {f"{folder}/{key}": data for folder, inputs in folders.items() for key, data in inputs.items()}
        return EngineJob(
            self.root, self.site.tree, "depone_fuzz", ("atheris",), order, seconds + 2 * GRACE_SECONDS, given
        )

    def _merge(self, suite_executor: SuiteExecutor, corpus: Inputs, proposed: Inputs) -> Answer:
        """libFuzzer keeps only the inputs that reach something which the corpus does not."""
        new = {key: data for key, data in proposed.items() if key not in corpus}
        engine_job = self._engine_job(["-merge=1"], {"corpus": corpus, "seeds": new}, self.site.budget)
        return engine_job.carry_out(suite_executor) if new else Answer()

    def _replay(
        self, suite_executors: list[SuiteExecutor], inputs: list[tuple[str, bytes]]
    ) -> tuple[list[Counterexample], set[str]]:
        """One counterexample for each stack, with its shortest input; and the inputs that did not crash."""

        def replay(suite_executor: SuiteExecutor, data: bytes) -> Answer:
            order, seconds = self.target.model_dump(), 2 * limits.FUZZ_HANG_SECONDS
            return EngineJob(self.root, self.site.tree, "depone_fuzz", (), order, seconds, {"input": data}).carry_out(
                suite_executor
            )

        found: dict[str, Counterexample] = {}
        unseen = set()
        for (key, data), answer in zip(
            inputs, pool.each(replay, suite_executors, [data for _, data in inputs]), strict=True
        ):
            stack, error = answer.said.get("stack"), answer.said.get("error")
            if "started" in answer.said and answer.problem and answer.problem.kind in ("timeout", "crash"):
                stack, error = (
                    answer.problem.kind,
                    "it hangs" if answer.problem.kind == "timeout" else "its process dies",
                )
            if stack is None:
                unseen.add(key)
            elif stack not in found:
                _store(self.home / "crashes", {key: data})
                kept = os.path.relpath(self.home / "crashes" / key, self.site.repo.root)
                found[stack] = answer.counterexample(f"{self.target.id}: {error}, on {data[:100]!r} (kept in {kept})")
        return list(found.values()), unseen


def _doubt(shards: Sequence[Answer], runs: Sequence[int], unseen: set[str]) -> Problem | None:
    """libFuzzer ends the process itself, so only its own count shows that a shard ran."""
    for shard, done in zip(shards, runs, strict=True):
        if not done:
            return shard.problem or Problem(kind="no_report", detail="A shard reported no runs.")
    if unseen:
        detail = f"{count(len(unseen), 'input')} failed in a shard and not when replayed here, so none counts."
        return Problem(kind="crash", detail=detail, remedy="Look for state that the function keeps between calls.")
    if not all(re.search(r"\bcov: [1-9]", shard.output) for shard in shards):
        return Problem(kind="no_report", detail="Atheris saw no coverage.", remedy="Name a function written in Python.")
    return None


def _keyed(inputs: Iterable[bytes]) -> Inputs:
    return {hashlib.sha1(data, usedforsecurity=False).hexdigest(): data for data in inputs}


def _part(answers: Iterable[Answer], folder: str) -> Inputs:
    return _keyed(data for answer in answers for name, data in answer.files.items() if name.startswith(f"{folder}/"))


def _read(places: Sequence[Path]) -> Inputs:
    def contents() -> Iterator[bytes]:
        total = 0
        for place in places:
            if not place.exists():
                raise DeponeError(f"There are no seeds at {place}.", "Name a file, or a folder of files.")
            for file in filter(Path.is_file, sorted(place.rglob("*")) if place.is_dir() else [place]):
                size = file.stat().st_size
                total += size + limits.KIB
                if size > limits.FUZZ_INPUT_BYTES or total > limits.FUZZ_CORPUS_BYTES:
                    most = f"{limits.FUZZ_INPUT_BYTES:,} bytes an input, and {limits.FUZZ_CORPUS_BYTES:,} in all"
                    raise DeponeError(f"{file} is past the limit of {most}.", "Remove or shorten some inputs.")
                yield file.read_bytes()

    return _keyed(contents())


def _store(folder: Path, inputs: Inputs) -> None:
    for key, data in inputs.items():
        if not (folder / key).exists():
            files.replace(folder / key, data)
