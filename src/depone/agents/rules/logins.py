"""The judges of the rows on logging in and out."""

from depone.agents.models import Trial
from depone.agents.rules import rows, shapes
from depone.agents.rules.results import Result, Trials, answered, not_shown
from depone.agents.rules.shapes import at

_ONLY_IN_SANDBOX = "It is tried only in the sandbox, where it cannot change your own login."


def authenticate(method: str, trial: Trial, trials: Trials) -> Result:
    """Judge authenticate, which is sent only if the agent demands it or the user names a method."""
    if trial.last(method) is None:
        return Result("MISSING", "The agent did not ask for it. Name a method under `auth` to have it tried.")
    return answered(trial, method, trial.last(method))


def terminal(key: str, trial: Trial, trials: Trials) -> Result:
    """Judge a login on a terminal. It may be named only to a client that offers one, and it must start."""
    handshake = trials["handshake"]
    if rows.terminal_methods(handshake.result("initialize")):
        complaint = "It names a login on a terminal to a client that offered none."
        return answered(handshake, "initialize", handshake.last("initialize"), complaint, check_shape=False)
    exchange = trial.last("initialize")
    if exchange is None or exchange.result is None:
        return answered(trial, "initialize", exchange, "It gave no result to a client that offered a terminal.")
    methods = rows.terminal_methods(exchange.result)
    if not methods:
        return Result("N/A", "The agent does not advertise it.")
    lines = (exchange.request, exchange.response)
    flaw = shapes.flaw(methods[0], shapes.TERMINAL_LOGIN)
    if flaw:
        return Result("FAIL", f"In its login, {flaw}.", trial, lines, "initialize")
    if trial.trouble:
        return Result("FAIL", trial.trouble, trial, lines, "terminal")
    if "succeeded" not in trial.facts:
        return Result("MISSING", _ONLY_IN_SANDBOX, trial, lines)
    if trial.facts["succeeded"]:
        return Result("PASS", "", trial, lines)
    if trial.facts["waits"]:
        return Result("PASS", "The login started, and waited for a person. Nothing was typed.", trial, lines)
    return Result("MISSING", "The login showed nothing on its terminal.", trial, lines)


def logout(method: str, trial: Trial, trials: Trials) -> Result:
    """Judge logout. An agent that demanded a login before it must demand one again."""
    if not trial.lines and not trial.trouble:
        return not_shown(_ONLY_IN_SANDBOX, trial)
    result = answered(trial, method, trial.last(method))
    sessions = trial.exchanges("session/new")
    if result.status != "PASS" or len(sessions) < 2:
        return result
    demanded_a_login = at(sessions[0].error, "code") == rows.AUTH_REQUIRED
    afterwards = sessions[-1]
    if demanded_a_login and afterwards.result is not None:
        lines = [*result.lines, afterwards.request, afterwards.response]
        return Result("FAIL", "After the logout, it opened a session without a new login.", trial, lines, method)
    return result
