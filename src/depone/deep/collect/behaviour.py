"""Compares the old and the new version of each changed function."""

from collections.abc import Sequence

from depone.core import limits
from depone.core.text import count, listing
from depone.deep.collect.engine_job import GRACE_SECONDS, Answer, EngineJob, roots
from depone.deep.collect.executor import Site
from depone.deep.models import Counterexample, Inquiry
from depone.languages.python.definitions import altered
from depone.system import pool
from depone.system.git.repository import shown
from depone.system.git.trees import Delta

_BY_HAND = "Compare what was left out by other means."


def compare_all(site: Site, deltas: Sequence[Delta]) -> list[Inquiry]:
    repo, left_out, orders = site.repo, [], []
    sources = [(delta, file) for delta, file in zip(deltas, site.files, strict=True) if "source" in file.roles]
    for delta, file in sources:
        found = None
        if delta.old and delta.new and file.kind == "text" and file.path.endswith(".py"):
            old, new = repo.documents([delta.old, delta.new])
            found = None if old.unread or new.unread else altered(old.text, new.text)
        if found:
            lines = [number for number, _ in file.added_lines()]
            place = {"path": file.path, "oldPath": file.paths[0], "lines": lines, "seconds": site.budget}
            orders += [place | {"name": name} for name in found.functions]
            left_out += [f"{name} in {file.path}" for name in found.others]
        elif delta.old:
            left_out.append(file.path)
    olds = [delta.old for delta, _ in sources if delta.old and delta.old.mode.startswith("100")]
    blobs = repo.blobs([entry.sha for entry in olds], limits.SCANNED_BYTES)
    given = {shown(entry.path): data for entry, (data, _) in zip(olds, blobs, strict=True)}
    changed = [file.path for _, file in sources if file.kind != "link"]
    names = [f"{order['path']}:{order['name']}" for order in orders]
    engine_jobs = [
        EngineJob(
            root,
            site.tree,
            "depone_behaviour",
            ("hypothesis", "crosshair"),
            order | {"changed": changed},
            2 * site.budget + GRACE_SECONDS,
            given,
        )
        for order, root in zip(orders, roots(site, names), strict=True)
    ]
    site.progress(f"Comparing {count(len(engine_jobs), 'changed function')}")
    with site.suite_executors() as suite_executors:
        answers = pool.each(
            lambda suite_executor, engine_job: engine_job.carry_out(suite_executor), suite_executors, engine_jobs
        )
    inquiries = list(map(_inquiry, names, answers))
    if left_out:
        detail = f"Only a Python module's own functions are compared, so not {listing(left_out, 10)}."
        inquiries.append(Inquiry(name="the rest", outcome="unknown", detail=detail, remedy=_BY_HAND))
    return inquiries


def _inquiry(name: str, answer: Answer) -> Inquiry:
    said, counts = answer.said, answer.said.get("counts", {})
    notes = (said["note"],) if "note" in said else ()
    notes += ("Some parameters have no usable annotation, so their values were guessed.",) * said.get("guessed", False)
    tried = f"{count(counts.get('examples', 0), 'input')} and {count(counts.get('paths', 0), 'symbolic path')}"
    draft = Inquiry(name=name, outcome="unknown", detail="", counts=counts, notes=notes, remedy=_BY_HAND)
    if text := said.get("counterexample"):
        found = (Counterexample(text=text, path=name.rpartition(":")[0], line=said.get("line")),)
        update = {"outcome": "refuted", "detail": "It behaves differently.", "counterexamples": found, "remedy": ""}
        return draft.model_copy(update=update)
    if answer.problem:
        return Inquiry.unanswered(name, answer.problem).model_copy(update={"counts": counts})
    if "impure" in said:
        detail = f"It is not pure: {said['impure']}"
    elif not counts.get("telling"):
        detail = "No input was found on which the old code returns. Annotate its parameters."
    elif said["unreached"]:
        detail = f"No difference in {tried}, but none ran line {listing(map(str, said['unreached']))}, which changed."
    elif counts.get("slower"):
        detail = f"On {count(counts['slower'], 'input')} the old code answered within a second, and the new did not."
    else:
        detail = f"No difference in {tried}, and the changed lines all ran. That is no proof."
        return draft.model_copy(update={"outcome": "stood", "detail": detail, "remedy": ""})
    return draft.model_copy(update={"detail": detail})
