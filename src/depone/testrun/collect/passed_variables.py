"""Decides which of the variables that are named like secrets the tests may see."""

import os
import re

from depone.config.collect import outer
from depone.policy.schema import Policy
from depone.system import environment


def allowed(policy: Policy) -> list[str]:
    """Return the variables that the policy lets through, and those that the user does."""
    return [*policy.tests.pass_env, *by_user(policy)]


def by_user(policy: Policy) -> list[str]:
    """Return the variables that the tests see only because DEPONE_PASS_ENV lists them."""
    listed = re.findall(r"\w+", os.environ.get("DEPONE_PASS_ENV", ""))
    secret = environment.credentials_set()
    return [name for name in secret if name in listed and name not in policy.tests.pass_env and may_be_passed(name)]


def withheld(policy: Policy) -> list[str]:
    """Return the variables that the user has set, and that the tests do not see."""
    passed = allowed(policy)
    return [name for name in environment.credentials_set() if name not in passed]


def may_be_passed(name: str) -> bool:
    """Return whether the organisation lets tests see a variable. If it has a list, no one else can add to it."""
    permitted = outer.organisation().policy.tests.pass_env
    return not permitted or name in permitted
