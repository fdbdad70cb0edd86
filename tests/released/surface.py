"""Reads the public interface of the installed Depone, as a program that depends on it would.

`scripts/freeze.py` saves what these functions find in a release, and `test_interface.py` compares today's with that.
Most of them return facts: short sentences, such as "check --format accepts json", that must stay true.
"""

import asyncio
import contextlib
import inspect
import io
import json
import os
import re
import sys
from importlib import metadata
from unittest import mock

from mcp import Client, StdioServerParameters
from rich.console import ConsoleDimensions

from depone import api, cli

# A row of `--help`, such as "│ *  --type CHOICE  The kind of work. [choices: docs, feature] [required] │".
HELP_ROW = re.compile(r"│[ *]+(?P<term>\S.*?)(  +(?P<about>.*?))? *│")
HELP_NOTE = re.compile(r"\[(choices|default): ([^]]*)\]")


def printed(*words):
    """Return what a command prints, with lines so long that none is wrapped."""
    output = io.StringIO()
    # A command keeps the console that it first used, which has read COLUMNS by then.
    wide = mock.patch("rich.console.Console.size", ConsoleDimensions(1000, 25))
    with wide, mock.patch.dict(os.environ, NO_COLOR="1"), contextlib.redirect_stdout(output):
        cli.run(list(words))
    return output.getvalue()


def help_rows(help_text, panel):
    """Return each term of one panel of a command's help, with what is said about it."""
    _, _, rest = help_text.partition(f"╭─ {panel} ")
    inside, _, _ = rest.partition("╰")
    return [(row["term"], row["about"] or "") for row in HELP_ROW.finditer(inside)]


def command_facts(command):
    """Return the facts about a command's arguments and flags. There are none if it does not exist."""
    help_text = printed(*command.split(), "--help")
    # An unknown subcommand shows the help of its parent.
    if not re.match(rf"Usage: depone {command}\s", help_text):
        return []
    facts = [f"{command}: exists"]
    for position, (_, about) in enumerate(help_rows(help_text, "Arguments"), 1):
        facts += _parameter_facts(f"{command}: argument {position}", about)
    for term, about in help_rows(help_text, "Parameters"):
        flags = [word for word in term.split() if word.startswith("-")]
        for flag in flags:
            facts += _parameter_facts(f"{command}: {flag}", about)
            facts += _value_facts(f"{command}: {flag}", term.split()[-1])
    return facts


def _parameter_facts(name, about):
    facts = [f"{name} exists"]
    if "[required]" in about:
        facts.append(f"{name} is required")
    notes = dict(HELP_NOTE.findall(about))
    if "default" in notes:
        facts.append(f"{name} defaults to {notes['default']}")
    if "choices" in notes:
        facts += [f"{name} accepts {choice}" for choice in notes["choices"].split(", ")]
    return facts


def _value_facts(name, placeholder):
    if placeholder.startswith("-"):
        return [f"{name} takes no value"]
    if placeholder.endswith("..."):
        return [f"{name} takes a value", f"{name} may be repeated"]
    return [f"{name} takes a value"]


def rule_facts(rules_page):
    """Return the rule ids in the text of docs/rules.md."""
    return re.findall(r"^\| `([^`]+)` \|", rules_page, re.MULTILINE)


def result_facts(reference_page):
    """Return each operation's result, and each type that a field may have, from the text of docs/json.md."""
    operations, *models = reference_page.split("\n## ")
    facts = []
    for names, model in re.findall(r"^\| `(.+)` \| (\w+) \|$", operations, re.MULTILINE):
        facts.append(f"{names}: gives {model}")
    for section in models:
        model = section.splitlines()[0]
        for field, types in re.findall(r"^\| `(\w+)` \| (.+) \|$", section, re.MULTILINE):
            facts += _type_facts(f"{model}.{field}", types)
    return facts


def _type_facts(field, types):
    # A field may gain choices, so each choice is a fact of its own. It may not gain a type, not even null.
    choices = re.findall(r"`([^`]*)`", types)
    shape = re.sub(r"`[^`]*`(, `[^`]*`)*", "a choice", types)
    return [f"{field}: is {shape}", *(f"{field}: may be {choice}" for choice in choices)]


def api_facts():
    """Return the names that `depone.api` offers, the parameters of its functions and the fields of its results."""
    facts = []
    for name in api.__all__:
        value = getattr(api, name)
        facts.append(f"{name}: exists")
        if inspect.isfunction(value):
            facts += _signature_facts(name, inspect.signature(value))
        for field in getattr(value, "model_fields", ()):
            facts.append(f"{name}: has the attribute {field}")
    return facts


def _signature_facts(name, signature):
    facts = [f"{name}: returns {signature.return_annotation.__name__}"]
    for position, parameter in enumerate(signature.parameters.values(), 1):
        facts.append(f"{name}: takes {parameter.name}")
        if parameter.kind != parameter.KEYWORD_ONLY:
            facts.append(f"{name}: {parameter.name} is argument {position}")
        if parameter.default is parameter.empty:
            facts.append(f"{name}: {parameter.name} is required")
        else:
            facts.append(f"{name}: {parameter.name} defaults to {parameter.default!r}")
    return facts


def entry_point_facts():
    """Return the programs and plug-ins that load. An installed program names its function, so that is pinned too."""
    facts = []
    for point in metadata.distribution("depone").entry_points:
        point.load()
        facts.append(f"{point.group}: has {point.name}")
        if point.group == "console_scripts":
            facts.append(f"{point.group}: {point.name} calls {point.value}")
    return facts


def policy_schema():
    return json.loads(printed("policy", "schema"))


def served():
    """Start `depone mcp`, and return its tools' schemas by name and its resources' types by address."""
    return asyncio.run(_ask_server())


async def _ask_server():
    server = StdioServerParameters(command=sys.executable, args=["-P", "-m", "depone", "mcp"], env=dict(os.environ))
    tools = {}
    resources = {}
    async with Client(server) as client:
        for tool in (await client.list_tools()).tools:
            tools[tool.name] = {"inputSchema": tool.input_schema, "outputSchema": tool.output_schema}
        for resource in (await client.list_resources()).resources:
            (content,) = (await client.read_resource(resource.uri)).contents
            resources[str(resource.uri)] = content.mime_type
    return {"tools": tools, "resources": resources}
