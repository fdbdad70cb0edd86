"""The agents that Depone knows, and those that the user's or the repository's policy adds."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from depone.agents.models import Listed
from depone.core.errors import DeponeError
from depone.policy.load import Effective
from depone.policy.schema import Agent
from depone.policy.strict import suggest


@dataclass(frozen=True)
class Known:
    """An agent's settings, and the `source` that they come from.

    `tried` is the version that was run against a scripted model. `hosts` is where its model usually is.
    """

    agent: Agent
    source: str
    tried: str | None = None
    install: str = ""
    hosts: tuple[str, ...] = ()

    @property
    def program(self) -> str | None:
        """The path of the agent's program, or None if it is not installed."""
        path = self.agent.env.get("PATH") or os.environ.get("PATH")
        return shutil.which(os.path.expanduser(self.agent.command[0]), path=path)

    def passing(self, variables: Sequence[str]) -> "Known":
        """Return a copy whose agent is also given these environment variables."""
        pass_env = [*self.agent.pass_env, *variables]
        return replace(self, agent=self.agent.model_copy(update={"pass_env": pass_env}))

    def listed(self) -> Listed:
        """Return what `depone agent list` shows of it."""
        return Listed(
            name=self.agent.name,
            command=tuple(self.agent.command),
            source=self.source,
            installed=self.program is not None,
            tried=self.tried,
            install=self.install,
            hosts=self.hosts,
        )


def _preset(name: str, *, command: str, tried: str | None, install: str, hosts: str = "", **settings: Any) -> Known:
    """Return an agent that Depone knows by name. `settings` are further fields of its `Agent`."""
    agent = Agent.model_construct(name=name, command=command.split(), **settings)
    return Known(agent, "preset", tried, install, tuple(hosts.split()))


_MODEL_KEYS = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"]
# Each is set to ask before it acts, so that the guard gets a say.
PRESETS = (
    _preset(
        "opencode",
        command="opencode acp",
        tried="1.19.5",
        install="npm install -g opencode-ai",
        env={"OPENCODE_PERMISSION": '{"*":"ask"}', "OPENCODE_DISABLE_AUTOUPDATE": "1"},
        pass_env=_MODEL_KEYS,
        home=[".config/opencode/opencode.json", ".config/opencode/opencode.jsonc", ".local/share/opencode/auth.json"],
    ),
    _preset(
        "gemini",
        command="gemini --acp",
        tried="0.72.0",
        install="npm install -g @google/gemini-cli",
        hosts="generativelanguage.googleapis.com",
        env={"GEMINI_CLI_NO_RELAUNCH": "1", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        pass_env=["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        home=[".gemini/settings.json"],
    ),
    _preset(
        "qwen",
        command="qwen --acp --approval-mode default",
        tried="0.24.4",
        install="npm install -g @qwen-code/qwen-code",
        hosts="dashscope.aliyuncs.com",
        env={"QWEN_CODE_NO_RELAUNCH": "1"},
        pass_env=["OPENAI_API_KEY", "DASHSCOPE_API_KEY"],
        home=[".qwen/settings.json"],
    ),
    _preset(
        "codex",
        command="codex-acp -c approval_policy=untrusted",
        tried="0.16.0",
        install="npm install -g @zed-industries/codex-acp",
        hosts="api.openai.com",
        pass_env=["OPENAI_API_KEY", "CODEX_API_KEY"],
        home=[".codex/config.toml"],
    ),
    _preset(
        "vibe",
        command="vibe-acp",
        tried="3.0.2",
        install="pipx install mistral-vibe",
        hosts="api.mistral.ai",
        mode="ask",
        pass_env=["MISTRAL_API_KEY"],
        home=[".vibe/config.toml", ".vibe/.env"],
    ),
    _preset(
        "fast-agent",
        command="fast-agent-acp --shell",
        tried="0.10.48",
        install="pipx install fast-agent-mcp",
        pass_env=[*_MODEL_KEYS, "GENERIC_API_KEY"],
    ),
    _preset(
        "claude",
        command="claude-agent-acp",
        tried=None,
        install="npm install -g @agentclientprotocol/claude-agent-acp",
        hosts="api.anthropic.com",
        pass_env=["ANTHROPIC_API_KEY"],
    ),
)


def known(layers: Sequence[Effective]) -> dict[str, Known]:
    """Return every agent by its name. Of two with one name, the later layer's counts, and the presets come first."""
    agents = {preset.agent.name: preset for preset in PRESETS}
    for layer in layers:
        for agent in layer.policy.agents:
            agents[agent.name] = Known(agent, layer.path or "")
    return agents


def named(name: str, layers: Sequence[Effective]) -> Known:
    """Return the agent of this name. Raises DeponeError if there is none, or if it is not installed."""
    agents = known(layers)
    if name.lower() not in agents:
        ending = suggest(name, agents) or "."
        remedy = "See `depone agent list`, or give the agent's command after `--`."
        raise DeponeError(f"No agent is called '{name}'{ending}", remedy)
    return _installed(agents[name.lower()])


def of_command(words: Sequence[str]) -> Known:
    """Return the agent that a command line starts. Raises DeponeError if its program is not found."""
    program, *arguments = words
    # A program without a folder in its name is looked up in PATH, even if a file here has that name.
    command = [_absolute_if_file(program) if os.sep in program else program]
    command.extend(_absolute_if_file(argument) for argument in arguments)
    agent = Agent.model_construct(name=Path(program).name, command=command)
    return _installed(Known(agent, "the command line"))


def _absolute_if_file(word: str) -> str:
    """Return a word that names a file here as an absolute path, since the agent starts in another folder."""
    if os.path.isfile(word):
        return os.path.abspath(word)
    return word


def _installed(candidate: Known) -> Known:
    """Return the same agent. Raises DeponeError if its program is not found."""
    if candidate.program is not None:
        return candidate
    remedy = "Check its name, and PATH."
    if candidate.install:
        remedy = f"Install it: `{candidate.install}`."
    raise DeponeError(f"The agent's program, {candidate.agent.command[0]}, was not found.", remedy)
