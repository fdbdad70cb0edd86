"""Two implementations of a spec are compared, and timed, by the engine that compares behaviour."""

from contextlib import closing

from depone.policy.schema import Policy
from depone.specs.collect import comparing
from depone.specs.models import Call, Sample
from depone.system.git.repository import Repository
from depone.testrun.collect.executor import SuiteExecutor
from depone.testrun.collect.scratch import Scratch

TITLE = "class Title:\n    def __init__(self, text):\n        self._text = text\n\n"
TITLE += "    def slug(self):\n        return self._text.lower()\n"
WHEN = "Title(text).slug()"


def compared(project, own, call, benchmark=None):
    project.environment()
    repo = Repository.find(project.commit({"text.py": own}).root)
    surface = comparing.Surface({"Title": "text"}, [call], benchmark=benchmark)
    with closing(Scratch(repo, None)) as scratch:
        executor = SuiteExecutor(repo, scratch, Policy.model_validate({"schemaVersion": 1}), [], True, print)
        files = [{"text.py": code.encode()} for code in (own, TITLE)]
        return comparing.compare(executor, repo.tree("HEAD"), surface, *files)


def test_a_rare_difference_of_a_method_is_found_and_shrunk(project):
    capped = TITLE.replace("lower()", "lower()[:60]")
    difference = compared(project, capped, Call(when=WHEN, forall={"text": "str"})).difference
    assert len(difference.given["text"]) == 61 + len("''"), difference
    assert difference.code.startswith("returns '")


def test_what_the_spec_does_not_assume_is_left_out_and_a_sleep_counts_as_time(project):
    slow = "import time\n" + TITLE.replace("return self._text.lower()", "time.sleep(9)\n        return self._text")
    call = Call(when=WHEN, forall={"text": "str"}, assume="text == text.lower()")
    comparison = compared(project, slow, call, Sample(when=WHEN, given={"text": "a" * 60_000}))
    assert (comparison.problem, comparison.difference, comparison.inputs > 100) == (None, None, True)
    own_rounds, reference_rounds = comparison.seconds
    assert (len(own_rounds), len(reference_rounds), min(own_rounds) >= 9) == (7, 7, True)
