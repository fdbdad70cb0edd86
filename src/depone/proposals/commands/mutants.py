"""`verify mutants` and `verify properties` with generators."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.core.rule import Judgement
from depone.core.text import count
from depone.deep.collect.candidates import Admission, Rejected
from depone.deep.collect.executor import Site
from depone.deep.collect.measure import added_program_lines, measure, sources_of, suites_of
from depone.deep.commands.mutants import EVERY_LINE, MutantsRequest, read_candidates, scope_of, sources_in
from depone.deep.models import Candidate, Depth
from depone.deep.rules import depth as depth_rules
from depone.deep.rules import properties as property_rules
from depone.policy.schema import CATALOGUE_PATH
from depone.proposals.collect.new_tests import Placed
from depone.proposals.collect.rounds import Offer, Proposers
from depone.proposals.commands.verifying import Say, Verifying, listed, not_with_generators, seconds_for_one_test
from depone.proposals.rules import additions, briefs, code
from depone.proposals.rules.answers import Refused
from depone.system.git import trees
from depone.system.git.base import find_base
from depone.testrun.collect import change

# The patch adds the admitted mutants to this file, which `--candidates` can read.
KEPT_MUTANTS = ".depone/mutants.json"


def propose(request: MutantsRequest, proposers: Proposers, progress: Say, warn: Say) -> Assessment:
    """Ask for mutants or, if the request is about those, for properties. Raises DeponeError for bad input."""
    if request.candidates:
        raise not_with_generators("--candidates")
    if request.properties:
        raise not_with_generators("A file of properties")
    verifying = Verifying.at(request.path, proposers, request.budget, request.cluster, progress, warn)
    paths = sources_in(verifying.context, scope_of(verifying.context.repo, request))
    if request.properties is None:
        return _propose_mutants(verifying, paths)
    return _propose_properties(verifying, paths)


def _propose_mutants(verifying: Verifying, paths: Sequence[str]) -> Assessment:
    round = verifying.round
    site = round.site
    kept = []
    if round.text_of(KEPT_MUTANTS):
        kept = read_candidates(site.repo.root / KEPT_MUTANTS)
    sources = sources_of(site, set(paths))
    subject = {"branches": code.risky_branches(sources, _changed_lines(site)), "files": listed(paths)}

    admission = Admission(sources)
    admitted: list[Candidate] = []
    for offer in round.ask(briefs.MUTANTS, subject):
        try:
            mutant = admission.admit(offer.entry).mutant
        except Rejected as reason:
            round.refuse(offer, reason)
            continue
        round.admit(offer, f"`{mutant.after}` at {mutant.path}:{mutant.line} compiles and differs")
        admitted.append(offer.entry.model_copy(update={"path": mutant.path}))
    if not admitted:
        return verifying.conclude(round.finish(briefs.MUTANTS, {}), Judgement())

    rows = [candidate.model_dump(exclude_none=True) for candidate in dict.fromkeys([*kept, *admitted])]
    proposals = round.finish(briefs.MUTANTS, {KEPT_MUTANTS: json.dumps(rows, ensure_ascii=False, indent=2) + "\n"})
    lines = {candidate.path: EVERY_LINE for candidate in admitted}
    depth = measure(site, suites_of(site.repo, site.tree, site.policy), lines, admitted)
    # Mutants that are chosen to survive say nothing about the score, so no floor applies.
    judged = depth_rules.of_mutants(verifying.factory, depth, None)
    item = judged.evidence[0]
    judged.evidence[0] = item.model_copy(update={"required": item.state != "pending"})
    return verifying.conclude(proposals, judged)


def _changed_lines(site: Site) -> dict[str, Collection[int]]:
    """Return the lines that the work tree adds to the default branch, or none if there is no such branch."""
    try:
        base = find_base(site.repo, None, site.head).tree
    except DeponeError:
        return {}
    deltas = trees.compare(site.repo, base, site.tree)
    return dict(added_program_lines(tuple(change.read(site.repo, (base, site.tree), deltas, site.policy))))


def _propose_properties(verifying: Verifying, paths: Sequence[str]) -> Assessment:
    round = verifying.round
    known = verifying.context.catalogue().properties
    offers = round.ask(briefs.PROPERTIES, {"files": listed(paths), "existingProperties": known})

    # Each file runs by itself first, so that one which hangs or cannot be loaded costs no other its place.
    holding: dict[str, Offer[briefs.NewTest]] = {}
    with round.site.suite_executors() as (suite_executor, *_):
        for offer in offers:
            try:
                placed = Placed.of(round, offer.entry, holding, seconds_for_one_test(round.site.budget))
                round.site.progress(f"Trying {placed.path}")
                placed.require_passing(suite_executor, {}, "does not hold on the code")
                holding[placed.path] = offer
            except Refused as reason:
                round.refuse(offer, reason)

    depth = Depth()
    if holding:
        site = replace(round.site, tree=round.tree_with({path: offer.entry.code for path, offer in holding.items()}))
        suites = suites_of(site.repo, site.tree, site.policy)
        depth = measure(site, suites, dict.fromkeys(paths, EVERY_LINE), None, list(holding))
    admitted = {}
    for path, offer in holding.items():
        try:
            round.admit(offer, f"{path} holds, and kills {count(_kills_of(path, depth), 'mutant')}")
            admitted[path] = offer.entry.code
        except Refused as reason:
            round.refuse(offer, reason)
    if not admitted:
        return verifying.conclude(round.finish(briefs.PROPERTIES, {}), Judgement())

    cases = tuple(case for case in depth.properties if case.file in admitted)
    judged = property_rules.judge(verifying.factory, depth.model_copy(update={"properties": cases}))
    catalogue = additions.added(verifying.catalogue_text, ("properties",), list(admitted))
    return verifying.conclude(round.finish(briefs.PROPERTIES, admitted | {CATALOGUE_PATH: catalogue}), judged)


def _kills_of(path: str, depth: Depth) -> int:
    """Return how many mutants the tests of a file kill. Raises Refused unless each of them kills one."""
    tests = {case.id: case for case in depth.properties if case.file == path}
    killers = {test for mutant in depth.mutants for test in mutant.killers}
    for id, case in tests.items():
        if case.outcome != "passed":
            raise Refused(f"{id} is flaky: {case.message}")
    idle = sorted(tests.keys() - killers)
    if tests and not idle:
        return sum(not tests.keys().isdisjoint(mutant.killers) for mutant in depth.mutants)
    if depth.mutant_gaps:
        raise Refused(f"{path} could not be tried on the mutants. {depth.mutant_gaps[0].detail}")
    not_run = sum(mutant.fate == "not_run" for mutant in depth.mutants)
    name = idle[0] if idle else path
    if not_run:
        raise Refused(f"{name} killed no mutant before the budget ended, with {not_run:,} still to run")
    raise Refused(f"{name} is trivial: it kills none of {count(len(depth.mutants), 'mutant')}")
