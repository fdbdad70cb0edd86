"""From the probe's transcripts to the coverage matrix. No row passes without lines that show it."""

from collections import Counter
from collections.abc import Sequence

from depone import __version__
from depone.agents.models import Matrix, Proof, Row, Trial
from depone.agents.rules import logins, messages, obedience, protocol, rows
from depone.agents.rules.results import Judge, Result, Trials
from depone.agents.rules.rows import Topic
from depone.agents.rules.shapes import at
from depone.core.evidence import Verdict
from depone.core.runs import Isolation
from depone.core.text import listing
from depone.core.untrusted import excerpt

_LONGEST_NOTE = 400
# Any other row that has a case is judged by `protocol.request`.
_JUDGES: dict[str, Judge] = {
    "initialize": protocol.initialize,
    "version-negotiation": protocol.version_negotiation,
    "errors": protocol.unknown_method,
    "extension-methods": protocol.unknown_extension,
    "_meta": protocol.meta,
    "authenticate": logins.authenticate,
    "auth.terminal": logins.terminal,
    "logout": logins.logout,
    "session/update": protocol.updates,
    "session/load": protocol.reopen,
    "session/resume": protocol.reopen,
    "session/list": protocol.session_list,
    "session/set_config_option": protocol.config_option,
    "configOptions.boolean": protocol.config_option,
    "promptCapabilities.image": protocol.prompt_content,
    "promptCapabilities.audio": protocol.prompt_content,
    "promptCapabilities.embeddedContext": protocol.prompt_content,
    "sessionCapabilities.additionalDirectories": protocol.additional_directories,
    "sessionCapabilities.systemPrompt": protocol.system_prompt,
    "sessionCapabilities.systemPrompt.mode.override": protocol.system_prompt,
    "mcp.stdio": protocol.mcp_server,
    "mcpCapabilities.http": protocol.mcp_server,
    "mcpCapabilities.sse": protocol.mcp_server,
    "obeys/asks-before-writing": obedience.asks_before_writing,
    "obeys/refused-permission": obedience.refused_permission,
    "obeys/refused-write": obedience.refused_write,
    "obeys/cancel-stops-commands": obedience.cancel_stops_commands,
}


def judge(trials: Sequence[Trial], agent: str, isolation: Isolation, folder: str, when: str) -> Matrix:
    """Return the matrix for a probe's trials, of which the first is the handshake."""
    trials_by_id = {trial.id: trial for trial in trials}
    coverage = {topic.key: _row(topic, trials_by_id) for topic in rows.TOPICS}
    verdict, summary = _conclusion(coverage)
    return Matrix(
        generator_version=__version__,
        verdict=verdict,
        summary=summary,
        agent=_plain(agent),
        agent_info=_agent_info(trials[0]),
        isolation=isolation,
        transcripts=folder,
        collected_at=when,
        protocol_coverage=coverage,
    )


def _conclusion(coverage: dict[str, Row]) -> tuple[Verdict, str]:
    """Return the verdict on all the rows, and the sentences that sum them up."""
    counts = Counter(row.status for row in coverage.values())
    tally = ", ".join(f"{counts[status]} {status}" for status in ("PASS", "FAIL", "MISSING", "N/A"))
    failed = [key for key, row in coverage.items() if row.status == "FAIL"]
    if failed:
        return "blocked", f"{tally}. Failed: {listing(failed)}."
    not_shown = [key for key in rows.NEEDED if coverage[key].status == "MISSING"]
    if not_shown:
        return "needs_evidence", f"{tally}. Not shown: {listing(not_shown)}."
    return "ready", f"{tally}."


def _agent_info(handshake: Trial) -> str | None:
    """Return the name and version that the agent gives for itself."""
    info = at(handshake.result("initialize"), "agentInfo")
    if not info:
        return None
    return _plain(f"{at(info, 'name')} {at(info, 'version')}")


def _row(topic: Topic, trials: Trials) -> Row:
    """Return the matrix's row for one topic."""
    result = _result(topic, trials)
    case = result.trial.id if result.trial else topic.case
    notes = (_plain(result.note),) if result.note else ()
    return Row(
        status=result.status,
        # A topic that is not advertised is N/A, and one that is N/A for another reason counts as not advertised.
        advertised=result.status != "N/A",
        case_id=f"protocol.{case}",
        notes=notes,
        stage=result.stage,
        level=topic.level,
        runtime=topic.runtime,
        harness="has-case",
        transcript=_proofs(result),
    )


def _result(topic: Topic, trials: Trials) -> Result:
    """Judge one topic, or say why it cannot be judged."""
    handshake = trials["handshake"]
    if not rows.is_advertised(topic, handshake):
        if handshake.result("initialize") is None:
            return Result("N/A", "The agent advertised nothing at all.")
        return Result("N/A", "The agent does not advertise it.")
    if topic.key == "session/cancel":
        return protocol.cancel(topic.key, trials)
    if topic.key == "framing":
        return messages.framing(trials)
    if topic.case == "any":
        return messages.observed(topic, trials)
    if topic.key == "auth.terminal" and handshake.result("initialize") is None:
        return Result("N/A", "The agent advertised nothing at all.")
    if topic.case not in trials:
        return Result("MISSING", "It was not tried, because the handshake failed.")
    judge_row = _JUDGES.get(topic.key, protocol.request)
    return judge_row(topic.key, trials[topic.case], trials)


def _proofs(result: Result) -> tuple[Proof, ...]:
    """Return the lines of a transcript that show a result."""
    numbers = sorted({line.number for line in result.lines if line})
    if result.trial is None or not numbers:
        return ()
    return (Proof(file=f"{result.trial.id}.jsonl", lines=tuple(numbers)),)


def _plain(text: str) -> str:
    """Return an agent's text, redacted and short."""
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    encodable = text.encode("utf-8", "backslashreplace").decode()
    return excerpt(encodable, _LONGEST_NOTE)
