"""Starts CrossHair on a function's contracts, or SPIN on a model. Only a prover's own word for success is a proof."""

import re
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from depone.core.runs import Problem
from depone.core.text import count
from depone.deep.collect.engine_job import GRACE_SECONDS, EngineJob, roots
from depone.deep.collect.executor import Site
from depone.deep.models import Counterexample, Inquiry
from depone.languages.job import last_words
from depone.policy.catalogue import Proof
from depone.system import pool, process
from depone.testrun.collect.executor import SuiteExecutor

_REFUTING = ("post_fail", "post_err", "exec_err")
_CUT_SHORT = r"max search depth too small|Search not completed|out of memory|reached -DMEMLIM|VECTORSZ"


def prove_all(site: Site, proofs: Sequence[Proof]) -> list[Inquiry]:
    def prove(suite_executor: SuiteExecutor, job: tuple[Proof, str]) -> Inquiry:
        site.progress(f"Proving {job[0].id}")
        return (
            _model(site, suite_executor, job[0].id, job[0].model)
            if job[0].model
            else _contracts(site, suite_executor, *job)
        )

    with site.suite_executors() as suite_executors:
        return pool.each(
            prove, suite_executors, list(zip(proofs, roots(site, [p.function or "" for p in proofs]), strict=True))
        )


def _contracts(site: Site, suite_executor: SuiteExecutor, proof: Proof, root: str) -> Inquiry:
    order, seconds = {"function": proof.function, "seconds": site.budget}, 2 * site.budget + GRACE_SECONDS
    answer = EngineJob(root, site.tree, "depone_contracts", ("crosshair",), order, seconds).carry_out(suite_executor)
    if answer.problem:
        return Inquiry.unanswered(proof.id, answer.problem)
    conditions: list[list[list[str]]] = answer.said["states"]
    messages = [(state, text) for condition in conditions for state, text in condition]
    refuting = (text for state, text in messages if state in _REFUTING and "SideEffectDetected" not in text)
    if found := tuple(answer.counterexample(f"{proof.id}: {text}") for text in refuting):
        return Inquiry(name=proof.id, outcome="refuted", detail="Refuted by CrossHair.", counterexamples=found)
    if conditions and all(conditions) and all(state == "confirmed" for state, _ in messages):
        detail = f"Proved: CrossHair confirmed {count(len(conditions), 'postcondition')} over all paths."
        return Inquiry(name=proof.id, outcome="proved", detail=detail)
    if not conditions:
        detail, remedy = "Unknown: the function has no contract.", "Add a `post:` line to its docstring."
    else:
        said = next((text for state, text in messages if state != "confirmed"), "nothing")
        detail, remedy = f"Unknown: CrossHair says: {said}", "Bound the inputs with a `pre:` line, or raise --budget."
    return Inquiry(name=proof.id, outcome="unknown", detail=detail, remedy=remedy)


def _model(site: Site, suite_executor: SuiteExecutor, name: str, path: str) -> Inquiry:
    def unknown(detail: str, remedy: str) -> Inquiry:
        return Inquiry.unanswered(name, Problem(kind="unavailable", detail=f"Unknown: {detail}", remedy=remedy))

    if not (shutil.which("spin") and shutil.which("gcc")):
        return unknown("SPIN or gcc is not installed.", "Install them: `apt-get install spin gcc`.")
    if not re.fullmatch(r"[\w.+-]+", Path(path).name):  # SPIN hands the name to a shell.
        return unknown("SPIN cannot take that file name.", "Use only letters, digits, `.`, `_` and `-` in it.")
    until = time.monotonic() + site.budget + GRACE_SECONDS
    with suite_executor.shell_job("spin", site.tree) as job:
        file = job.copy / path

        def run(*command: str) -> process.Finished:
            return process.run(
                command,
                cwd=file.parent,
                env=job.env,
                seconds=until - time.monotonic(),
                box=job.box,
                overlays=job.overlays,
            )

        if not file.is_file():
            return unknown(f"there is no file {path}.", "Name the Promela model by its path in the repository.")
        file.write_bytes(file.read_text("utf-8-sig", "replace").encode())
        made = run("spin", "-a", f"./{file.name}")
        if made.code != 0 or re.search(r"\bError\b", made.output):
            return unknown(f"SPIN cannot read it: {last_words(made.output)}", "Correct the model.")
        claims = re.findall(r"^\s*/\* CLAIM (\S+) \*/", (file.parent / "pan.m").read_text("utf-8", "replace"), re.M)
        if not claims and "spin_assert(" not in (file.parent / "pan.m").read_text("utf-8", "replace"):
            return unknown("the model claims nothing.", "Add an `assert` or an `ltl` formula.")
        states = 0
        # A claim turns the search for deadlocks off, so that has a run of its own.
        for flags, runs in ((["-DNOCLAIM"], [[]]), ([], [["-a", "-N", claim] for claim in claims])):
            if runs and (built := run("gcc", "-w", "-DMEMLIM=2048", *flags, "-o", "pan", "pan.c")).code != 0:
                return unknown(f"the verifier did not compile: {last_words(built.output)}", "Correct the model.")
            for arguments in runs:
                said = run("./pan", "-m1000000", "-n", *arguments).output
                error = re.search(r"^pan:1: (.*)", said, re.M)
                if error and not re.search(_CUT_SHORT, error[1]):
                    steps = re.findall(
                        r"proc +(\d+) \((\S+):\d+\) \S+?:(\d+) \(state \d+\)\s+\[(.*)\]",
                        run("spin", "-t", "-p", f"./{file.name}").output,
                    )
                    trail = "; ".join(f"{who}[{number}] {step}" for number, who, _, step in steps[-12:])
                    text = f"{name}: {error[1]}{f' in {arguments[-1]}' if arguments else ''}, after: {trail}"
                    found = (Counterexample(text=text, path=path, line=int(steps[-1][2]) if steps else None),)
                    return Inquiry(name=name, outcome="refuted", detail="Refuted by SPIN.", counterexamples=found)
                stored = re.search(r"(\d+) states, stored", said)
                if not stored or not re.search(r"errors: 0\b", said) or re.search(_CUT_SHORT, said):
                    return unknown("SPIN did not search every state.", "Make the model smaller, or raise --budget.")
                states = max(states, int(stored[1]))
    detail = (
        f"Proved: SPIN searched all {states:,} states, for assertions, deadlocks and {count(len(claims), 'claim')}."
    )
    return Inquiry(name=name, outcome="proved", detail=detail, notes=("It is the model that is proved, not the code.",))
