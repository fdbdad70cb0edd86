"""Compares the old and the new version of each changed function.

The comparison that every check makes comes first. Where it finds no difference in a Python module's own function,
Hypothesis and CrossHair search further.
"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from depone.behaviour.collect.comparison import Comparison
from depone.behaviour.models import Behaviour
from depone.behaviour.rules.judge import finds_no_difference
from depone.core import limits
from depone.core.change import ChangedFile
from depone.core.text import count, listing
from depone.deep.collect import engine_job
from depone.deep.collect.engine_job import GRACE_SECONDS, Answer, EngineJob
from depone.deep.collect.executor import Site
from depone.deep.models import NOT_COMPARED, Counterexample, Inquiry
from depone.languages.python.definitions import altered
from depone.system.git.repository import Repository, shown
from depone.system.git.trees import Delta
from depone.testrun.collect import packages
from depone.testrun.collect.crossing import cross
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

_BY_HAND = "Compare what was left out by other means."
_REGULAR_FILE_MODE = "100"

_ChangedSources = Sequence[tuple[Delta, ChangedFile]]


def compare_all(site: Site, base_tree: str, deltas: Sequence[Delta]) -> list[Inquiry]:
    """Return an inquiry for each function that differs or was searched further, and one more for all the rest."""
    behaviour = _as_in_a_check(site, base_tree, deltas)
    refuted = _refuted(behaviour)
    sources = []
    for delta, file in zip(deltas, site.files, strict=True):
        if "source" in file.roles:
            sources.append((delta, file))
    orders, left_out = _plan(site, sources)
    orders = [order for order in orders if f"{order['path']}:{order['name']}" not in refuted]
    old_files = _old_contents(site.repo, sources)
    changed_paths = [file.path for _, file in sources if file.kind != "link"]
    names = [f"{order['path']}:{order['name']}" for order in orders]

    jobs = []
    for order, root in zip(orders, engine_job.package_roots(site, names), strict=True):
        job = EngineJob(
            root=root,
            tree=site.tree,
            probe="depone_behaviour",
            engines=("hypothesis", "crosshair"),
            order=order | {"changed": changed_paths},
            seconds=2 * site.budget + GRACE_SECONDS,
            given=old_files,
        )
        jobs.append(job)
    site.progress(f"Comparing {count(len(jobs), 'changed function')}")
    answers = engine_job.run_locally(site, jobs)

    inquiries = [*refuted.values(), *(_inquiry(name, answer) for name, answer in zip(names, answers, strict=True))]
    if left_out and (behaviour.gaps or not refuted):
        inquiries.append(_the_rest(behaviour, left_out))
    return inquiries


def _as_in_a_check(site: Site, base_tree: str, deltas: Sequence[Delta]) -> Behaviour:
    """Return what a deep check's comparison finds, with the arguments of all the tests to start from."""
    repo = site.repo
    old_tree = cross(repo, base_tree, site.tree, deltas, site.files).old_new
    pairs = packages.pairs(repo, base_tree, site.tree, site.policy, site.policy)
    with closing(Scratch(repo, site.head)) as scratch:
        executor = SuiteExecutor(repo, scratch, site.policy, site.files, True, site.progress)
        comparison = Comparison(
            executor=executor,
            scratch=scratch,
            old_tree=old_tree,
            new_tree=site.tree,
            deltas=deltas,
            files=site.files,
            progress=site.progress,
            fresh=True,
            effort=limits.BEHAVIOUR_DEEP_EFFORT,
        )
        return comparison.of([(pair.for_new_tests, None) for pair in pairs]) or Behaviour()


def _refuted(behaviour: Behaviour) -> dict[str, Inquiry]:
    """Return an inquiry for each function that answers some call differently, by its name."""
    examples: dict[str, list[Counterexample]] = {}
    for change in behaviour.changes:
        text = f"{change.call}: {change.before} → {change.after}"
        example = Counterexample(text=text, path=change.path, line=change.line)
        examples.setdefault(f"{change.path}:{change.function}", []).append(example)
    return {
        name: Inquiry(name=name, outcome="refuted", detail="It behaves differently.", counterexamples=tuple(found))
        for name, found in examples.items()
    }


def _the_rest(behaviour: Behaviour, left_out: Sequence[str]) -> Inquiry:
    """Return how the parts of a change came out that only the first comparison can call, such as methods."""
    names = listing(left_out, 10)
    if finds_no_difference(behaviour):
        detail = f"No difference in {count(behaviour.inputs, 'input')}, which ran the changed lines of {names}."
        return Inquiry(name=NOT_COMPARED, outcome="stood", detail=f"{detail} That is no proof.")
    detail = f"Not all of {names} could be compared."
    return Inquiry(name=NOT_COMPARED, outcome="unknown", detail=detail, notes=behaviour.gaps[:10], remedy=_BY_HAND)


def _plan(site: Site, sources: _ChangedSources) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the probe's order for each changed function, and the names of the changed things that are left out."""
    orders = []
    left_out = []
    for delta, file in sources:
        if not delta.old:
            continue  # A new file has no old behaviour to keep.
        definitions = None
        if delta.new and file.kind == "text" and file.path.endswith(".py"):
            old, new = site.repo.documents([delta.old, delta.new])
            if not old.unread and not new.unread:
                definitions = altered(old.text, new.text)
        if not definitions:
            left_out.append(file.path)
            continue
        lines = [number for number, _ in file.added_lines()]
        place = {"path": file.path, "oldPath": file.paths[0], "lines": lines, "seconds": site.budget}
        for name in definitions.functions:
            orders.append(place | {"name": name})
        for name in definitions.others:
            left_out.append(f"{name} in {file.path}")
    return orders, left_out


def _old_contents(repo: Repository, sources: _ChangedSources) -> dict[str, bytes]:
    """Return the old bytes of each changed source file, from which the probe builds the old version."""
    entries = []
    for delta, _ in sources:
        if delta.old and delta.old.mode.startswith(_REGULAR_FILE_MODE):
            entries.append(delta.old)
    blobs = repo.blobs([entry.sha for entry in entries], limits.SCANNED_BYTES)
    return {shown(entry.path): data for entry, (data, _) in zip(entries, blobs, strict=True)}


def _inquiry(name: str, answer: Answer) -> Inquiry:
    """Return how the comparison of one function came out."""
    fields = answer.fields
    counts = fields.get("counts", {})
    notes = _notes(fields)
    if fields.get("counterexample"):
        path = name.rpartition(":")[0]
        example = Counterexample(text=fields["counterexample"], path=path, line=fields.get("line"))
        detail = "It behaves differently."
        return Inquiry(
            name=name, outcome="refuted", detail=detail, counterexamples=(example,), counts=counts, notes=notes
        )
    if answer.problem:
        return Inquiry.unanswered(name, answer.problem).model_copy(update={"counts": counts})
    doubt = _reason_for_doubt(fields, counts)
    if doubt:
        return Inquiry(name=name, outcome="unknown", detail=doubt, counts=counts, notes=notes, remedy=_BY_HAND)
    detail = f"No difference in {_what_was_tried(counts)}, and the changed lines all ran. That is no proof."
    return Inquiry(name=name, outcome="stood", detail=detail, counts=counts, notes=notes)


def _notes(fields: Mapping[str, Any]) -> tuple[str, ...]:
    notes = []
    if "note" in fields:
        notes.append(fields["note"])
    if fields.get("guessed"):
        notes.append("Some parameters have no usable annotation, so their values were guessed.")
    return tuple(notes)


def _reason_for_doubt(fields: Mapping[str, Any], counts: Mapping[str, int]) -> str | None:
    """Return why finding no difference shows little, or None if the search was a fair one."""
    if "impure" in fields:
        return f"It is not pure: {fields['impure']}"
    if not counts.get("telling"):
        return "No input was found on which the old code returns. Annotate its parameters."
    if fields["unreached"]:
        lines = listing(map(str, fields["unreached"]))
        return f"No difference in {_what_was_tried(counts)}, but none ran line {lines}, which changed."
    if counts.get("slower"):
        return f"On {count(counts['slower'], 'input')} the old code answered within a second, and the new did not."
    return None


def _what_was_tried(counts: Mapping[str, int]) -> str:
    inputs = count(counts.get("examples", 0), "input")
    paths = count(counts.get("paths", 0), "symbolic path")
    return f"{inputs} and {paths}"
