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
    """`tried` is the version that was run against a scripted model. `hosts` is where its model usually is."""

    agent: Agent
    source: str
    tried: str | None = None
    install: str = ""
    hosts: tuple[str, ...] = ()

    @property
    def program(self) -> str | None:
        path = self.agent.env.get("PATH") or os.environ.get("PATH")
        return shutil.which(os.path.expanduser(self.agent.command[0]), path=path)

    def passing(self, variables: Sequence[str]) -> "Known":
        return replace(self, agent=self.agent.model_copy(update={"pass_env": [*self.agent.pass_env, *variables]}))

    def listed(self) -> Listed:
        return Listed(
            name=self.agent.name,
            command=tuple(self.agent.command),
            source=self.source,
            installed=self.program is not None,
            tried=self.tried,
            install=self.install,
            hosts=self.hosts,
        )


def _preset(name: str, command: str, tried: str | None, install: str, hosts: str = "", **more: Any) -> Known:
    agent = Agent.model_construct(name=name, command=command.split(), **more)
    return Known(agent, "preset", tried, install, tuple(hosts.split()))


_KEYS = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"]
# Each is set to ask before it acts, so that the guard gets a say.
PRESETS = (
    _preset(
        "opencode",
        "opencode acp",
        "1.19.5",
        "npm install -g opencode-ai",
        env={"OPENCODE_PERMISSION": '{"*":"ask"}', "OPENCODE_DISABLE_AUTOUPDATE": "1"},
        pass_env=_KEYS,
        home=[".config/opencode/opencode.json", ".config/opencode/opencode.jsonc", ".local/share/opencode/auth.json"],
    ),
    _preset(
        "gemini",
        "gemini --acp",
        "0.72.0",
        "npm install -g @google/gemini-cli",
        "generativelanguage.googleapis.com",
        env={"GEMINI_CLI_NO_RELAUNCH": "1", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        pass_env=["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        home=[".gemini/settings.json"],
    ),
    _preset(
        "qwen",
        "qwen --acp --approval-mode default",
        "0.24.4",
        "npm install -g @qwen-code/qwen-code",
        "dashscope.aliyuncs.com",
        env={"QWEN_CODE_NO_RELAUNCH": "1"},
        pass_env=["OPENAI_API_KEY", "DASHSCOPE_API_KEY"],
        home=[".qwen/settings.json"],
    ),
    _preset(
        "codex",
        "codex-acp -c approval_policy=untrusted",
        "0.16.0",
        "npm install -g @zed-industries/codex-acp",
        "api.openai.com",
        pass_env=["OPENAI_API_KEY", "CODEX_API_KEY"],
        home=[".codex/config.toml"],
    ),
    _preset(
        "vibe",
        "vibe-acp",
        "3.0.2",
        "pipx install mistral-vibe",
        "api.mistral.ai",
        mode="ask",
        pass_env=["MISTRAL_API_KEY"],
        home=[".vibe/config.toml", ".vibe/.env"],
    ),
    _preset(
        "fast-agent",
        "fast-agent-acp --shell",
        "0.10.48",
        "pipx install fast-agent-mcp",
        pass_env=[*_KEYS, "GENERIC_API_KEY"],
    ),
    _preset(
        "claude",
        "claude-agent-acp",
        None,
        "npm install -g @agentclientprotocol/claude-agent-acp",
        "api.anthropic.com",
        pass_env=["ANTHROPIC_API_KEY"],
    ),
)


def known(layers: Sequence[Effective]) -> dict[str, Known]:
    """Of two with one name, the later layer's counts."""
    own = (Known(agent, layer.path or "") for layer in layers for agent in layer.policy.agents)
    return {one.agent.name: one for one in (*PRESETS, *own)}


def named(name: str, layers: Sequence[Effective]) -> Known:
    every = known(layers)
    if name.lower() not in every:
        cause = f"No agent is called '{name}'{suggest(name, every) or '.'}"
        raise DeponeError(cause, "See `depone agent list`, or give the agent's command after `--`.")
    return _installed(every[name.lower()])


def of_command(words: Sequence[str]) -> Known:
    """The agent starts in another folder, so a word that names a file here is made absolute."""
    command = [
        os.path.abspath(word) if os.path.isfile(word) and (index or os.sep in word) else word
        for index, word in enumerate(words)
    ]
    agent = Agent.model_construct(name=Path(words[0]).name, command=command)
    return _installed(Known(agent, "the command line"))


def _installed(one: Known) -> Known:
    if one.program is None:
        remedy = f"Install it: `{one.install}`." if one.install else "Check its name, and PATH."
        raise DeponeError(f"The agent's program, {one.agent.command[0]}, was not found.", remedy)
    return one
