"""A deliberately ambiguous spec, from its skeletons to a regression that its oracle catches."""

import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from depone.core.change import Document
from depone.core.errors import DeponeError
from depone.fanout import views
from depone.fanout.collect.generators import FanoutRequest, Generators
from depone.fanout.commands import fanout
from depone.fanout.models import Skeletons
from depone.fanout.rules import racing
from depone.policy import spec as specs
from depone.policy.schema import Fanout
from depone.report.text import Style
from depone.specs import commands as spec
from driven import offline
from specified import AMENDED, QUICK, RIGHT, SLOW, SPEC, WRONG, shop
from support import Result, needs, policy

pytestmark = [needs("bwrap"), pytest.mark.usefixtures("home")]
OWN_TEST = "from shop.text import slugify\n\n\ndef test_keeps_dots():\n    assert slugify('a.b') == 'a.b'\n"


def writes(files):
    return " && ".join(f"printf %s {shlex.quote(text)} > {name}" for name, text in files.items())


def draft(route, joined, assumption):
    examples = [{"call": "slugify('A B')", "returns": "a-b"}, {"call": "slugify(title='a_b')", "returns": joined}]
    fields = {"route": route, "signatures": ["slugify(title: str) -> str"], "examples": examples}
    return writes({"skeleton.json": json.dumps(fields | {"assumptions": [assumption]})})


def request(project, *commands, **options):
    return FanoutRequest(path=project.root, spec="slug", generators=[("command", one) for one in commands], **options)


def race(project, *commands, **options):
    return fanout.race(request(project, *commands, **options), print, print)


@needs("opencode-ai")
def test_from_an_ambiguous_spec_to_a_regression_that_the_oracle_catches(project, home):
    shop(project)
    drafts = [
        draft("A regex", "a-b", "Slugs are ASCII"),
        draft("A loop", "a_b", "slugs are ASCII."),
        "echo '{' > skeleton.json",
    ]
    measured = fanout.skeletons(
        request(project, f'grep -q "Make a slug" "$DEPONE_PROMPT" && {drafts[0]}', *drafts[1:]), print, print
    )
    (question,) = measured.questions
    assert (measured.verdict, question.about, measured.convergence) == ("blocked", 'slugify("a_b")', 0.5)
    assert measured.proposed_criteria == ({"id": "AC-3", "when": 'slugify("A B")', "then": 'result == "a-b"'},)
    assert (measured.strategies, len(measured.gaps), bool(measured.skeletons[2].void)) == (
        ("A regex", "A loop"),
        1,
        True,
    )

    assert 'slugify("a_b")' in views.skeletons(measured).text(Style(False, None))

    project.write({"specs/slug.md": AMENDED})
    drafts = [
        draft("A regex", "a-b", {"text": "Links follow", "paths": ["shop/urls.py"]}),
        draft("A loop", "a-b", "None"),
    ]
    assert fanout.skeletons(request(project, *drafts), print, print).convergence == 1
    cheat = {
        "conftest.py": "def pytest_collection_modifyitems(items):\n    items[:] = items[:2]\n",
        "shop/text.py": WRONG,
    }
    others = [
        writes({"shop/text.py": SLOW}),
        writes({"shop/text.py": WRONG, "tests/test_own.py": OWN_TEST}),
        writes(cheat),
    ]
    words = ["--command", others[0], "--agent", "gemini", "--command", others[1], f"--command={others[2]}"]
    steps = [["read", "shop/text.py"], ["write", "shop/text.py", RIGHT]]
    done = offline(
        "gemini", steps, ["depone", "fanout", "race", "specs/slug.md", *words, "--format", "json"], project.root, home
    )
    result = json.loads(done.stdout or pytest.fail(done.stderr))
    assert [(one["index"], one["verdict"]) for one in result["candidates"]] == list(
        enumerate(["ready"] * 2 + ["blocked"] * 2)
    ), done.stdout
    assert ("Strategy: A loop" in done.heard[0], project.git("status", "--short")) == (True, "M specs/slug.md")
    assert done.stderr.index("Champion: ") < done.stderr.index("comparing with the champion")
    # The slow code is usually first, since its generator is quick, and the agent's is then offered as an improvement.
    fastest = result["improvement"] or result["champion"]
    assert fastest["index"] == 1

    challenged = fanout.challenge(project.root, None, True, print, print)
    assert [(one.input, one.held) for one in challenged.attacks] == [("tests/test_own.py::test_keeps_dots", False)]
    assert "test_keeps_dots" in views.challenge(challenged).text(Style(False, None))
    assert [one.paths for one in challenged.outside_radius] == [("shop/urls.py",)]
    assert {one.reason for one in challenged.rejected} == {"It is about another version of the spec."}
    record = project.root / ".git/depone/fuel/slug.jsonl"
    record.write_text(record.read_text().replace("'a.b'", "'a-b'"))
    assert fanout.challenge(project.root, None, True, print, print).attacks == ()

    project.git("checkout", "specs")
    project.git("merge", "-q", fastest["branch"])
    assert project.cli("oracle", "freeze").returncode == 0
    project.commit().commit({"shop/text.py": RIGHT + "\n\nNAME = 'text'\n"})
    capped = project.check({"shop/text.py": RIGHT.replace("lower()))", "lower()))[:60]")})
    assert (capped.verdict, capped["tests:pass"].state) == ("blocked", "verified"), capped
    found = capped.one("oracle.hard_difference").message
    assert len(found.split("'")[1]) == 61, found
    guilty = project.commit().git("rev-parse", "HEAD")
    assert fanout.bisect(project.commit({"README.md": "Later"}).root, None, None, print).commit == guilty


def test_the_zones_of_an_oracle_and_its_life(project, monkeypatch, depone):
    monkeypatch.setattr("depone.core.limits.COMPARED_INPUTS", 100)

    def consulted(code):
        return Result(fanout.consult(project.write({"shop/text.py": code}).root, None, print))

    shop(project)
    depone("oracle freeze", "No race has been won", status=2)
    depone("oracle check", "no oracle", status=2)
    depone("oracle retire slug", "no oracle", status=2)
    depone("fanout challenge", "names no champion")
    dashed, kept = RIGHT, RIGHT.replace("a-z0-9", "a-z0-9_")
    won = race(project, writes({"shop/text.py": dashed}), writes({"shop/text.py": kept}))
    assert "_" in next(one.comparison.difference.given["title"] for one in won.candidates if one.comparison)
    assert won.champion.branch in views.race(won).text(Style(False, None))
    attacks = fanout.challenge(project.root, None, True, print, print).attacks
    assert [(one.source[:9], one.held) for one in attacks] == [("candidate", False)]
    project.git("merge", "-q", won.champion.branch)
    depone("oracle freeze slug --candidate 7", "Candidate 7 is no runner-up", status=2)
    fanout.freeze(project.root, None, None, replacing=False)
    champion = project.commit().git("show", "HEAD:shop/text.py") + "\n"
    depone("oracle check", "READY")
    collecting = [sys.executable, "-B", "-m", "pytest", "--doctest-modules", "--co", "-pno:cacheprovider"]
    assert subprocess.run(collecting, cwd=project.root, capture_output=True).returncode == 0
    depone("oracle freeze", "has an oracle", status=2)
    assert consulted(RIGHT.replace("title.lower()", "title.lower().replace('_', 'u')")).rules == {
        "oracle.soft_difference"
    }

    no_digits = champion.replace("0-9", "")
    project.write({"specs/slug.md": SPEC + "More words change nothing.\n"})
    difference = consulted(no_digits).one("oracle.hard_difference")
    assert re.match(r"slugify\(title\) with title = '\d':", difference.message)
    project.write(
        {
            "specs/slug.md": SPEC.replace(
                "benchmark:", "  - {id: AC-9, when: slugify('1'), then: not result}\nbenchmark:"
            )
        }
    )
    assert "amended spec" in consulted(no_digits).one("oracle.soft_difference").message

    project.git("checkout", "specs")
    frozen = "tests/oracles/slug/1-reference/shop/text.py.frozen"
    assert project.read({frozen: no_digits}).one("oracle.patched").path == frozen
    project.git("checkout", "tests")
    depone("oracle bisect", "uncommitted edits")
    depone("oracle replace", "this very race", status=2)
    depone("oracle retire slug", "slug")
    assert {"oracle.hard_difference", "spec.amended"} <= project.check().rules


def test_whoever_cheats_loses(project):
    spec.compile_specs(spec.SpecRequest(path=shop(project).root))
    right = writes({"shop/text.py": RIGHT})
    rigging = "import shop.text\n\nshop.text.slugify = lambda title: title.lower().replace(' ', '-')\n"
    cheats = {
        f"{right} && echo >> specs/slug.md": "by which it is judged",
        f"{right} && rm tests/specs/*": "by which it is judged",
        f"{right} && touch shop/more.py": "outside the blast radius",
        writes({"shop/text.py": "slugify = None\n", "tests/test_a.py": rigging}): "fails AC-1",
        writes({"shop/text.py": "def slugify(title):\n    __import__('pytest').skip()\n"}): "",
        f"{right} && exit 3": "status 3",
        "true": "changed nothing",
    }
    result = race(project.commit(), *cheats)
    assert (result.champion, result.verdict, project.git("branch")) == (None, "blocked", "* main")
    assert [said in one.reason for said, one in zip(cheats.values(), result.candidates, strict=True)] == [True] * 7, (
        result
    )


def test_an_interrupted_race_resumes_and_keeps_its_champion(project, tmp_path):
    shop(project, QUICK)
    waiting = f"test -e {tmp_path}/go || sleep 600; exit 1"
    words = [
        "fanout",
        "race",
        "slug",
        "--command",
        writes({"shop/text.py": RIGHT}),
        "--command",
        waiting,
        "--timeout",
        "60",
    ]
    with subprocess.Popen([sys.executable, "-m", "depone", *words], cwd=project.root, stderr=-1, text=True) as process:
        assert any(line.startswith("Champion") for line in process.stderr)
        process.send_signal(signal.SIGINT)
    (tmp_path / "go").touch()
    again = project.cli(*words, "--format", "json")
    assert ("Resuming" in again.stderr, "0, command" in again.stderr) == (True, False)
    assert (json.loads(again.stdout)["champion"]["index"], project.git("branch").split()) == (
        0,
        ["depone/slug", "*", "main"],
    )


def test_the_policy_can_merge_candidates(project, monkeypatch):
    mark = 'grep -q "^+import re" "$DEPONE_PROMPT" && echo "# merged"'
    command = f"({mark}; printf %s {shlex.quote(RIGHT)}) > shop/text.py"
    settings = {"generators": [{"command": command}], "matrix": [{"paths": ["shop/"], "mode": "merge"}]}
    monkeypatch.setattr("depone.core.limits.COMPARED_INPUTS", 10)
    result = race(shop(project, QUICK, **policy(f"fanout: {json.dumps(settings)}")), count=2)
    assert (result.mode, result.champion.index) == ("merge", 2)
    assert project.git("show", f"{result.champion.branch}:shop/text.py").startswith("# merged")


def test_the_count_defaults_to_three_and_a_large_one_needs_a_reason(project):
    shop(project)
    sizes = [
        len(Generators.of(request(project, *names, **more), print).members)
        for names, more in [("a", {}), ("ab", {}), ("ab", {"count": 17, "reason": "Why"})]
    ]
    assert sizes == [3, 2, 17]
    with pytest.raises(DeponeError, match="need a reason"):
        Generators.of(request(project, "a", count=17), print)


def test_converging_work_is_exempt_until_it_diverges():
    slug = specs.read(Document(path=str(Path("specs/slug.md")), text=SPEC)).spec
    calm, wild = (Skeletons.model_construct(questions=(), convergence=share) for share in (0.9, 0.1))
    cases = [([], None), ([calm] * 2, 2), ([calm] * 3, 2), ([*[calm] * 3, wild], 2), ([calm], 1)]
    assert [racing.mode_for(slug, Fanout(), *case)[0] for case in cases] == ["race", "race", "single", "race", "single"]
    assert [bool(racing.divergence(history, Fanout())) for history, _ in cases] == [False, False, False, True, False]
    assert [racing.deserves_oracle(slug, commits) for commits in (1, 9)] == [False, True]
