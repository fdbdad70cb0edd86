import json
import os
import subprocess
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.audits.commands import triage
from depone.audits.commands.triage import Ruling
from depone.audits.models.triage import Entry, Sighting
from depone.audits.rules.triage import standings
from depone.core.errors import DeponeError
from support import SEARCHED, needs, noise

CODE = "eval(a)\nok()\neval(a)\nexec(b)\n"
ALERT = Sighting(fingerprint="f", tool="t", rule="r", severity="low", path=None, line=None, message="m")
WAIVER = {"disposition": "waived", "decision": "ADR-7", "expires": date(2999, 1, 1)}


def scan(project, lines, uri="a%20b.py", text="Line {} runs code"):
    results = [
        {
            "ruleIndex": 0,
            "message": {"text": text.format(line)},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}],
        }
        for line in lines
    ]
    driver = {"name": "Scan", "rules": [{"id": "py/eval", "properties": {"security-severity": "9.1"}}]}
    file = project.root.parent / "scan.sarif"
    file.write_text("\ufeff" + json.dumps({"runs": [{"tool": {"driver": driver}, "results": results}]}))
    return [alert.fingerprint for alert in triage.take_in(project.root, [file], print).alerts]


def rule(project, alert, disposition="false_positive", **more):
    return triage.record(project.root, Ruling(alert=alert, disposition=disposition, **{"reason": "A constant", **more}))


def test_decisions_survive_moved_lines_and_a_new_twin_is_untriaged(project):
    first = scan(project.write({"a b.py": CODE}), [1, 3, 4])
    for alert in first:
        rule(project, alert[:6].upper())
    project.write({"a b.py": "import x\r\n\r\nif x:\r\n" + "".join(f"    {line}\r\n" for line in CODE.split())})
    assert scan(project, [7, 4, 6], uri=(project.root / "a b.py").as_uri()) == []
    assert len(scan(project.write({"a b.py": CODE + "eval(a)\n"}), [1, 3, 4, 5])) == 1


def test_the_rate_and_the_stock_and_what_comes_back(project):
    one, two, three = scan(project.write({"a b.py": CODE}), [1, 3, 4])
    rule(project, one)
    rule(project, two, **WAIVER)
    report = rule(project, three, "fixed")
    assert (report.false_positive_rate, report.waivers, report.next_expiry) == (0.3333, 1, date(2999, 1, 1))
    assert scan(project, [1, 3, 4]) == [three]
    journal = project.root / ".depone/triage.jsonl"
    journal.write_text(journal.read_text().replace("2999", "2020").rstrip())
    report = rule(project, three, "fixed")
    assert (report.counts["untriaged"], report.waivers, report.expired_waivers) == (1, 0, 1)


@pytest.mark.parametrize(
    "ruling",
    [{"reason": " "}, WAIVER | {"decision": ""}, WAIVER | {"expires": None}, WAIVER | {"expires": date(2020, 1, 1)}],
)
def test_a_decision_without_its_grounds_is_refused(project, ruling):
    (alert,) = scan(project.write({"a b.py": CODE}), [1])
    with pytest.raises(DeponeError):
        rule(project, alert, **ruling)
    assert triage.listing(project.root).counts["untriaged"] == 1


def test_two_branches_decisions_merge_cleanly(project):
    one, two = scan(project.write({"a b.py": CODE}), [1, 4])
    project.commit().git("switch", "-qc", "other")
    rule(project, one)
    project.commit().git("switch", "-q", "main")
    rule(project, two, **WAIVER)
    project.commit().git("merge", "-q", "other")
    assert triage.listing(project.root).counts == {"untriaged": 0, "fixed": 0, "waived": 1, "false_positive": 1}


@given(
    st.lists(st.tuples(st.integers(1, 3), st.sampled_from(["seen", "fixed", "waived", "false_positive"]))), st.randoms()
)
def test_the_order_of_the_lines_changes_nothing(events, random):
    entries = [
        Entry(at=datetime(2026, 1, day, tzinfo=UTC), fingerprint="f", event=kind, alert=ALERT) for day, kind in events
    ]
    today = date(2026, 2, 1)
    assert standings(random.sample(entries, len(entries)), today) == standings(entries, today)
    assert "waived" not in [one.status for one in standings(entries, today)]


def test_the_commands_keep_secrets_out_and_feed_issues(project, hub):
    (alert,) = scan(project.write({"a b.py": CODE}), [1], text=f"Found ghp_{noise(36)} @all")
    assert noise(36) not in (project.root / ".depone/triage.jsonl").read_text()
    assert project.cli("triage", "list", "--drafts", "--output", "../d.json").returncode == 0
    assert "Triage py/eval in a b.py" in project.cli("issues", "../d.json").stdout
    done = project.cli("triage", "record", alert, "--as", "waived", "--decision", "ADR-7", "--expires", "2999-01-01")
    assert "Decided in ADR-7, until 2999-01-01." in done.stdout
    refused = project.write({"x.json": '{"runs": [7]}'}).cli("triage", "import", "x.json")
    assert (refused.returncode, "is not SARIF" in refused.stderr) == (2, True)


@needs("ruff")
@needs("zizmor")
def test_real_scanners_reports_are_read_and_survive_a_moved_line(project):
    files = {
        "a.py": "import os\n",
        ".github/workflows/w.yml": "on: push\njobs:\n  a:\n    runs-on: x\n    steps:\n      - uses: a/b@v1\n",
    }
    commands = (
        ["ruff", "check", "--isolated", "--output-format=sarif"],
        ["zizmor", "--offline", "--format=sarif", "."],
    )
    found = []
    for head in ("", "# A comment\n\n"):
        project.write({name: head + text for name, text in files.items()})
        for command in commands:
            done = subprocess.run(command, cwd=project.root, env=os.environ | {"PATH": SEARCHED}, capture_output=True)
            (project.root.parent / "r.sarif").write_bytes(done.stdout)
            report = triage.take_in(project.root, [project.root.parent / "r.sarif"], print)
        found.append(report.alerts)
    assert ({alert.path for alert in found[0]}, found[1]) == (files.keys(), found[0])
