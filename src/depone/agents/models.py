"""An agent that Depone runs: how its turn ended, what came of it, and what it really supports."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from depone.core.base import Value
from depone.core.evidence import Assessment, Verdict
from depone.core.runs import Isolation
from depone.core.turn import Turn

Status = Literal["PASS", "FAIL", "N/A", "MISSING"]
Sender = Literal["client", "agent", "stderr"]
Level = Literal["baseline", "optional", "extension"]


# A request of the agent's that the guard refused.
class Refusal(Value):
    rule: str
    reason: str


# Stored in the ledger, without `check` and `said`.
class AgentRun(Value):
    """`branch` and `commit` are null if the agent changed nothing. `said` is the end of its own words."""

    schema_version: Literal["1.0"] = "1.0"
    verdict: Verdict
    agent: str
    task: str
    turn: Turn
    branch: str | None
    commit: str | None
    repairs: int
    isolation: Isolation
    refusals: tuple[Refusal, ...]
    notes: tuple[str, ...]
    said: str
    transcript: str
    check: Assessment


# One agent, as `depone agent list` shows it.
class Listed(Value):
    name: str
    command: tuple[str, ...]
    source: str
    installed: bool
    tried: str | None = None
    install: str = ""
    hosts: tuple[str, ...] = ()


class Agents(Value):
    agents: tuple[Listed, ...]


class Proof(Value):
    """Lines of one case's transcript, from 1."""

    file: str
    lines: tuple[int, ...]


class Row(Value):
    """`runtime` is what Depone's client does with it, and `harness` whether the probe has a case for it."""

    status: Status
    advertised: bool
    case_id: str | None
    notes: tuple[str, ...]
    stage: str | None = None
    level: Level
    runtime: Literal["implemented", "partial", "planned"]
    harness: Literal["has-case", "missing-case"]
    transcript: tuple[Proof, ...] = ()


class Matrix(Value):
    """`agentInfo` is the agent's own word. `verdict` is what --enforce goes by."""

    schema_version: Literal["1.0"] = "1.0"
    generator_version: str
    verdict: Verdict
    summary: str
    agent: str
    agent_info: str | None
    isolation: Isolation
    transcripts: str
    collected_at: str
    protocol_coverage: dict[str, Row]


class Line(NamedTuple):
    """A line of a transcript. Without a `message`, it was not a JSON object."""

    number: int
    sender: Sender
    message: dict[str, Any] | None


@dataclass(frozen=True)
class Exchange:
    """A request, and its response if one came."""

    request: Line
    response: Line | None

    @property
    def result(self) -> Any:
        return self._in_response("result")

    @property
    def error(self) -> Any:
        return self._in_response("error")

    def _in_response(self, key: str) -> Any:
        if self.response is None or self.response.message is None:
            return None
        return self.response.message.get(key)


@dataclass
class Trial:
    """One case of the probe. `facts` is what was seen on disk, and `trouble` what ended it early."""

    id: str
    lines: list[Line]
    facts: dict[str, bool]
    trouble: str = ""

    def sent(self, method: str, sender: Sender = "agent") -> list[Line]:
        """Return the requests and notifications of one method that one side sent."""
        found = []
        for line in self.lines:
            if line.sender == sender and line.message and line.message.get("method") == method:
                found.append(line)
        return found

    def exchanges(self, method: str, sender: Sender = "client") -> list[Exchange]:
        """Return one side's requests of one method, in order, each with its response."""
        # Ids begin again after a restart, so a request's response is the next one with its id.
        # Going backwards, that is the one seen last. An id can be any JSON value, so its repr is the key.
        responses: dict[str, Line] = {}
        found = []
        for line in reversed(self.lines):
            message = line.message or {}
            if line.sender != sender and "method" not in message:
                responses[repr(message.get("id"))] = line
            elif line.sender == sender and "method" in message and "id" in message:
                response = responses.pop(repr(message["id"]), None)
                if message["method"] == method:
                    found.append(Exchange(line, response))
        found.reverse()
        return found

    def last(self, method: str) -> Exchange | None:
        """Return the client's last request of a method, with its response."""
        exchanges = self.exchanges(method)
        if not exchanges:
            return None
        return exchanges[-1]

    def result(self, method: str) -> Any:
        """Return the result of the client's last request of a method, or None."""
        exchange = self.last(method)
        if exchange is None:
            return None
        return exchange.result
