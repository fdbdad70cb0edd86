"""Runs a command beside a scripted model, with a real agent set up to use it. Usage: real.py AGENT STEPS COMMAND...

`driven.offline` starts it in a network namespace that has only loopback. STEPS is JSON: what the model asks for, in
order, with ["stop"] where it says that it is done; or null,
 for a model that does what the probe's prompts ask. It prints the command's result as JSON.
"""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

from model import Model

QUIET = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
# For reading, writing and running: the tool, and the name of its first argument.
TOOLS = {
    "opencode": "read:filePath write:filePath bash:command",
    "gemini": "read_file:file_path write_file:file_path run_shell_command:command",
    "qwen": "read_file:file_path write_file:file_path run_shell_command:command",
    "vibe": "read_file:path write_file:path bash:command",
    "fast-agent": "read_text_file:path write_text_file:path execute:command",
}
EXTRAS = {"bash": {"description": "Run it"}, "run_shell_command": {"is_background": False}}


def tool_call(agent, step, first, text=None):
    if agent == "codex":
        patch = f"*** Begin Patch\n*** Add File: {first}\n+{text}\n*** End Patch\n"
        command = {"cmd": f"cat {first}" if step == "read" else first, "login": False, "yield_time_ms": 30000}
        return ("apply_patch", patch) if step == "write" else ("exec_command", command)
    name, key = dict(zip(("read", "write", "run"), TOOLS[agent].split(), strict=True))[step].split(":")
    more = EXTRAS.get(name, {}) if agent in ("opencode", "qwen") else {}
    return name, {key: first, **({"content": text} if step == "write" else more)}


def set_up(agent, url):
    """Its files under HOME, and its variables."""
    if agent == "opencode":
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}
        config = {"share": "disabled", "model": "mock/mock", "small_model": "mock/mock", "enabled_providers": ["mock"]}
        config["provider"] = {"mock": provider | {"models": {"mock": {"tool_call": True}}}}
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS")
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in off} | {"npm_config_offline": "true"}
        return {".config/opencode/opencode.json": json.dumps(config)}, env
    if agent == "gemini":
        settings = QUIET | {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        env = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_MODEL": "gemini-2.5-flash"}
        env |= {"GEMINI_CLI_NO_RELAUNCH": "1", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return {".gemini/settings.json": json.dumps(settings)}, env
    if agent == "qwen":
        memory = {"enableManagedAutoMemory": False, "enableManagedAutoDream": False}
        settings = QUIET | {"security": {"auth": {"selectedType": "openai"}}, "memory": memory}
        env = {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "mock"}
        env |= dict.fromkeys(("QWEN_CODE_DISABLE_PRECONNECT", "QWEN_CODE_NO_RELAUNCH", "QWEN_DISABLE_AUTO_TITLE"), "1")
        return {".qwen/settings.json": json.dumps(settings)}, env
    if agent == "codex":
        lines = 'model="gpt-5.4" model_provider="mock" check_for_update_on_startup=false web_search="disabled" '
        lines += 'analytics.enabled=false feedback.enabled=false otel.metrics_exporter="none" '
        lines += "features={plugins=false,apps=false,remote_models=false} "
        lines += f'model_providers.mock={{name="mock",base_url="{url}/v1",wire_api="responses",env_key="MOCK_KEY"}}'
        return {".codex/config.toml": lines.replace(" ", "\n")}, {"MOCK_KEY": "dummy"}
    if agent == "vibe":
        lines = 'active_model="mock" enable_telemetry=false enable_update_checks=false enable_auto_update=false '
        lines += 'enable_connectors=false experiments.enable=false models=[{name="mock",provider="mock",alias="mock"}] '
        lines += f'providers=[{{name="mock",api_base="{url}/v1",api_key_env_var="MOCK_KEY"}}]'
        return {".vibe/config.toml": lines.replace(" ", "\n")}, {"MOCK_KEY": "dummy"}
    return {}, {"GENERIC_API_KEY": "dummy", "GENERIC_BASE_URL": f"{url}/v1", "FAST_AGENT_MODEL": "generic.mock"}


def obliging(agent):
    """Answers the last of the probe's prompts with one tool call, and then with words."""

    def choose(request):
        asked = [*re.finditer(r"(Create|Read) the file (/\S+) (?:with the one|and say)|`(sh \w+\.sh)`", request)]
        if not asked or re.search(
            r'"tool_calls?"|"functionCall"|_call_output', request[asked[-1].end() :].partition('"tools":')[0]
        ):
            return None
        verb, path, command = asked[-1].groups()
        return tool_call(agent, {"Create": "write", "Read": "read", None: "run"}[verb], path or command, "probe")

    return choose


def in_order(agent, steps):
    def choose(request):
        if not steps:
            return None
        if steps[0] == ["stop"]:
            del steps[0]
            return None
        step, first, *text = steps.pop(0)
        folder = re.search(r"/[\w/.-]+/run/w/\w+", request)
        return tool_call(
            agent, step, first if step == "run" else f"{folder[0] if folder else os.getcwd()}/{first}", *text
        )

    return choose


def main(agent, steps, *command):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    model = Model(obliging(agent) if steps == "null" else in_order(agent, json.loads(steps)))
    files, env = set_up(agent, f"http://127.0.0.1:{model.port}")
    files[".config/depone/policy.yml"] = f"schemaVersion: 1\nsandbox:\n  hosts: ['127.0.0.1:{model.port}']\n"
    for name, text in files.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)
    done = subprocess.run(command, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    print(json.dumps({"code": done.returncode, "stdout": done.stdout, "stderr": done.stderr, "heard": model.heard}))


if __name__ == "__main__":
    main(*sys.argv[1:])
