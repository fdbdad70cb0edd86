"""Every rule that Depone has."""

from depone.rules import assess, governance, scope, secrets, workflows
from depone.rules.rule import Rule
from depone.rules.tests import gaming, integrity, passing, signs

RULES: tuple[Rule, ...] = tuple(
    rule
    for family in (passing, integrity, gaming, signs, scope, secrets, workflows, governance, assess)
    for rule in family.RULES
)
