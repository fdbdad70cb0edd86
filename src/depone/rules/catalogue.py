"""Every rule that Depone has."""

from depone.rules import assess, governance, injection, scope, secrets, waiving, workflows
from depone.rules.remote import alerts, ci, scanner, standard
from depone.rules.rule import Rule
from depone.rules.specs import judge as specs
from depone.rules.task import remit
from depone.rules.tests import depth, gaming, inquiries, integrity, passing, properties, signs

_REMOTE = (ci, standard, scanner, alerts, injection)
RULES: tuple[Rule, ...] = tuple(
    rule
    for family in (
        passing,
        integrity,
        gaming,
        signs,
        depth,
        properties,
        inquiries,
        scope,
        remit,
        specs,
        secrets,
        workflows,
        governance,
        waiving,
        assess,
        *_REMOTE,
    )
    for rule in family.RULES
)
