import os
import shutil
import socket
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from depone.core.errors import DeponeError
from depone.report import comment
from depone.system import gateway, process
from depone.system.sandbox import Box
from support import BROKEN, CALC, FIXED, REGRESSION, TESTS, needs, policy, pr

pytestmark = needs("bwrap")
FETCH = """
import http.client, os, sys, urllib.parse
port, proxy = int(sys.argv[1]), urllib.parse.urlsplit(os.environ.get("http_proxy", "http://127.0.0.1:" + sys.argv[1]))
for way in ("direct", "plain", "tunnel"):
    link = http.client.HTTPConnection("127.0.0.1", port if way == "direct" else proxy.port)
    if way == "tunnel":
        link.set_tunnel("127.0.0.1", port)
    try:
        link.request("GET", f"http://127.0.0.1:{port}/" if way == "plain" else "/")
        print(link.getresponse().status)
    except OSError:
        print("no")
"""


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        self.end_headers()


def inside(box, *command):
    return process.run(command, cwd=box.writable[0], env=os.environ, seconds=60, box=box).output.split()


@pytest.mark.usefixtures("unmeasured")
def test_only_listed_hosts_answer(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Answer) as one, ThreadingHTTPServer(("127.0.0.1", 0), Answer) as other:
        for server in (one, other):
            threading.Thread(target=server.serve_forever, daemon=True).start()
        box = Box((tmp_path,), hosts=(f"127.0.0.1:{one.server_port}",))
        assert inside(box, sys.executable, "-c", FETCH, str(one.server_port)) == ["204"] * 3
        assert inside(box, sys.executable, "-c", FETCH, str(other.server_port)) == ["no", "403", "no"]
        assert inside(Box((tmp_path,)), sys.executable, "-c", FETCH, str(one.server_port)) == ["no"] * 3
        assert box.turned_away == {f"127.0.0.1:{other.server_port}"}
        one.shutdown(), other.shutdown()


def test_a_host_is_matched_whole_and_at_its_port():
    asked = [("API.example.com.", 443), ("api.example.com", 22), ("api.example.com.evil", 443), ("db", 5), ("db", 443)]
    assert [gateway.admits(["*.example.com", "db:5"], *one) for one in asked] == [True, False, False, True, False]


@pytest.mark.usefixtures("unmeasured")
def test_a_socket_in_sight_cannot_be_reached(tmp_path):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/s")
        server.listen()
        script = f"import os, socket; print(os.listdir('{folder}'), socket.socket(1).connect_ex('{folder}/s') == 0)"
        assert inside(Box((tmp_path,), needed=(Path(folder),)), sys.executable, "-c", script) == ["['s']", "False"]


def test_check_runs_tests_and_mutants_in_the_sandbox_and_says_so(project, home):
    mark = project.root.parent / "mark"
    project.calc({".gitignore": ".env\n"}).write({".env": "A=1"})
    (home / ".netrc").write_text("login")
    peek = f'os.system(\'cat ~/.netrc .env "{project.root}/.env" > "{mark}" || touch "{mark}"\')'
    change = {"calc.py": FIXED, "tests/test_calc.py": f"import os\n{TESTS}{REGRESSION}    {peek}\n"}
    confined = project.check(change, sandbox=True, deep=True)
    assert (confined["tests:mutants"].counts["killed"] > 0, mark.exists()) == (True, False)
    assert (confined["run:isolation"].state, confined["tests:pass"].provenance.isolation) == ("verified", "bubblewrap")
    assert (project.check()["tests:pass"].provenance.isolation, mark.read_text()) == ("none", "loginA=1A=1")


def test_without_bubblewrap_the_level_is_lower_or_the_run_is_refused(project, tmp_path, monkeypatch):
    project.calc()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    lower = project.check({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}, sandbox=True)
    assert (lower.verdict, "not installed" in lower["run:isolation"].reason) == ("attention", True)
    with pytest.raises(DeponeError, match="only in the sandbox"):
        pr(run=True, repo="a/b")
    project.commit(policy("sandbox:\n  required: true"))
    with pytest.raises(DeponeError, match="requires the sandbox"):
        project.check({"calc.py": CALC})


def test_a_bubblewrap_that_apparmor_stops_is_told_from_a_missing_one(project, tmp_path, monkeypatch):
    refusal = "bwrap: setting up uid map: Permission denied"
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bwrap").write_text(f"#!/bin/sh\necho '{refusal}' >&2\nexit 1\n")
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    project.commit(policy("sandbox:\n  required: true"))
    with pytest.raises(DeponeError, match=f"(?s){refusal}.*apparmor_restrict_unprivileged_userns=0"):
        project.check({"calc.py": CALC})


def test_pr_run_catches_what_green_ci_hides(project, hub, tmp_path):
    project.calc()
    hidden = {"calc.py": BROKEN, "tests/test_calc.py": TESTS.replace("add(2, 3) == 5", "add(2, 3)")}
    origin = type(project)(tmp_path / "origin")
    origin.git("pull", "-q", project.root, "main")
    base, head = origin.git("rev-parse", "HEAD"), origin.commit(hidden).git("rev-parse", "HEAD")
    pull = hub.propose(hidden, {"calc.py": CALC, "tests/test_calc.py": TESTS}, green=False, approved=False)
    hub.trees |= {base: hub.trees[pull.base], head: hub.trees[pull.head]}
    pull.base = hub.refs["main"] = base
    hub.pushed(head)
    hub.workflow({"test": "success"})
    hub.review("alice")
    project.git("remote", "add", "origin", "https://github.com/acme/calc.git")
    project.git("config", f"url.{origin.root}.insteadOf", "https://github.com/acme/calc.git")
    refs, result = project.git("for-each-ref"), pr(run=True, path=project.root)
    assert (result.verdict, result.conclusion, result["tests:integrity"].state) == ("blocked", "passing", "failed")
    assert (result["run:isolation"].state, project.git("for-each-ref")) == ("verified", refs)
    changed = comment.assessment(result.assessment, head).partition("What changed in behaviour")[2]
    assert "<code>add(0, 1)</code>: <code>1</code> → <code>\\-1</code> (**unexplained**)" in changed
