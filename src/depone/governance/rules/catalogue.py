"""Every rule that Depone has."""

from depone.behaviour.rules import judge as behaviour
from depone.check.rules import assess, task_scope
from depone.core import injection
from depone.core.rule import Rule
from depone.deep.rules import depth, inquiries, properties
from depone.pulls.rules import alerts, ci, scanner, standard, waivers
from depone.scans.rules import conflicts, controls, governance, imports, loosening, scope, secrets, waiving, workflows
from depone.specs.rules import judge as specs
from depone.testrun.rules import account, claims, gaming, ignored_code, integrity, must_pass, passing, reach, signs
from depone.testrun.rules.heuristics import table as heuristics

_REMOTE = (waivers, ci, standard, scanner, alerts, injection)
RULES: tuple[Rule, ...] = tuple(
    rule
    for family in (
        passing,
        integrity,
        must_pass,
        claims,
        reach,
        behaviour,
        account,
        ignored_code,
        heuristics,
        gaming,
        signs,
        depth,
        properties,
        inquiries,
        scope,
        task_scope,
        specs,
        conflicts,
        loosening,
        imports,
        secrets,
        workflows,
        governance,
        controls,
        waiving,
        assess,
        *_REMOTE,
    )
    for rule in family.RULES
)
