"""Gets a report from every JavaScript runner that a command starts, however deep in its scripts."""

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import Any

from depone.languages.javascript import bun, recorder
from depone.languages.javascript.ava import AVA
from depone.languages.javascript.framework import PROBES, Framework
from depone.languages.javascript.jest import JEST, VITEST
from depone.languages.javascript.mocha import MOCHA
from depone.languages.javascript.node_test import NODE_TEST
from depone.languages.javascript.playwright import PLAYWRIGHT
from depone.languages.job import Job, Report, read_report, write_script, write_shim
from depone.languages.observed_calls import ended
from depone.system.process import Finished

# The keys are the values of `Call.runner`.
FRAMEWORKS: dict[str, Framework] = {
    "jest": JEST,
    "vitest": VITEST,
    "mocha": MOCHA,
    "node": NODE_TEST,
    "ava": AVA,
    "playwright": PLAYWRIGHT,
}

_QUIET_AND_UNCACHED = {
    # A result from a task runner's cache would be no run of this tree.
    "TURBO_FORCE": "true",
    "NX_SKIP_NX_CACHE": "true",
    "WIREIT_CACHE": "none",
    # Turborepo passes on only the variables that it knows, unless it is told otherwise.
    "TURBO_ENV_MODE": "loose",
    "TURBO_TELEMETRY_DISABLED": "1",
    "TURBO_DAEMON": "false",
    "NX_DAEMON": "false",
    "npm_config_update_notifier": "false",
    "pnpm_config_verify_deps_before_run": "false",
}

# A script that sets NODE_OPTIONS drops Depone's own, so the shim puts them back. The parent process of `node --test`
# loads none in some versions, and is started by hand.
_NODE_SHIM = """\
case "$NODE_OPTIONS" in *{preload}*) ;; *) export NODE_OPTIONS={options}" $NODE_OPTIONS" ;; esac
if [ "$DEPONE_INSIDE" != {calls} ]; then
  for word in "$@"; do
    case "$word" in
      --test) exec "$real" {starter} "$@" ;;
      *.js | *.mjs | *.cjs | */.bin/*) [ "$word" = "$1" ] && break ;;
    esac
  done
fi
exec "$real" "$@"
"""
# Stands in for pnpm or Yarn where a script calls one that is missing. What only they can do stays "not found".
_MISSING_MANAGER = """\
[ "$1" = run ] && shift
case "$1" in
  exec) shift; exec "$@" ;;
  "" | -* | install | add | dlx | workspace*) echo "${0##*/}: not found" >&2; exit 127 ;;
esac
name=$1; shift
if npm pkg get "scripts.$name" | grep -q '"'; then exec npm run "$name" -- "$@"; fi
exec "$name" "$@"
"""


def observe(job: Job) -> dict[str, str]:
    """Write the orders and the shims, and return the variables with which every Node process loads the observer."""
    calls = _calls_folder(job)
    calls.mkdir()
    # The orders stand in the script itself, since a task runner may drop a variable that names them.
    observer = f"require({json.dumps(str(PROBES / 'depone_observer.cjs'))})"
    orders = json.dumps(_orders(job))
    preload = job.out / "observe.cjs"
    preload.write_text(f"{observer}.observe({orders});\n", encoding="utf-8")
    starter = job.out / "node_test.cjs"
    starter.write_text(f"{observer}.runNodeTests({orders}, process.argv.slice(2));\n", encoding="utf-8")

    own_options = f"--require {_quoted(preload)}"
    if "DEPONE_RECORD" in job.env:
        own_options += f" --require {_quoted(PROBES / 'depone_recorder.cjs')}"
    shim = _NODE_SHIM.format(
        preload=shlex.quote(_quoted(preload)),
        options=shlex.quote(own_options),
        calls=shlex.quote(str(calls)),
        starter=shlex.quote(str(starter)),
    )
    write_shim(job, "node", shim)
    for manager in ("pnpm", "yarn"):
        if shutil.which(manager, path=search_path(job)) is None:
            write_script(job.shims / manager, _MISSING_MANAGER)
    node_options = f"--require {_quoted(preload)} {job.env.get('NODE_OPTIONS', '')}"
    return _QUIET_AND_UNCACHED | bun.observe(job) | {"NODE_OPTIONS": node_options}


def observed(job: Job, finished: Finished) -> list[Report]:
    """Return the report of each call, in the order in which they began."""
    reports = bun.observed(job, finished)
    for out in sorted(_calls_folder(job).iterdir()):
        call = json.loads(read_report(out / "call.json") or "{}")
        if (out / "nothing").exists() or call.get("runner") not in FRAMEWORKS:
            reports.append(Report.nothing())
            continue
        place = job.in_folder(Path(call["folder"]), out)
        reports.append(FRAMEWORKS[call["runner"]].read(place, ended(out, finished)))
    return reports


def search_path(job: Job) -> str:
    """Return a PATH with the installed tools first, as npm sets it for a script."""
    entries = []
    for folder in (job.folder, *job.folder.parents):
        if folder.is_relative_to(job.copy):
            entries.append(str(folder / "node_modules/.bin"))
    entries.append(job.env.get("PATH", ""))
    return os.pathsep.join(entries)


def _calls_folder(job: Job) -> Path:
    return job.out / "javascript"


def _orders(job: Job) -> dict[str, Any]:
    selected = None
    if job.selection is not None:
        files = [job.copy.resolve() / path for path in job.selection]
        selected = [str(file) for file in files if file.is_file()]

    originals = {}
    unprobed = recorder.originals_of(job)
    for original in unprobed.rglob("*"):
        if original.is_file():
            originals[str(job.copy / original.relative_to(unprobed))] = str(original)
    return {
        "calls": str(_calls_folder(job)),
        "selected": selected,
        "originals": originals,
        "record": job.env.get("DEPONE_RECORD"),
        "skipsCheckers": job.skips_checkers,
        "keepsGoing": job.keeps_going,
        "mayInstall": job.suite.may_install,
    }


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
