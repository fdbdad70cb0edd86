"""Which functions count as standing in for code that was never written."""

from depone.testrun.rules.heuristics import placeholder
from marked_changes import each, go, judged, marked, python, script

EXPECTS = "assert days('FR') == 3"


def days(body, test="pass", above="", parameters="country"):
    return python(f"{above}\ndef days({parameters}):»\n {body}", test)


def todo(body):
    return days(f"# TODO: ask the carrier\n {body}")


def method(body, owner="Carrier", test="pass"):
    return python(f"class {owner}:\n def days(self, country):»\n  {body}", test)


REFUSES = {
    "Python": days("raise NotImplementedError"),
    "a method with a TODO above": method("# TODO\n  raise NotImplementedError"),
    "a method with a TODO in its error": method("raise NotImplementedError('TODO')"),
    "JavaScript": script("function days(country) {»\nthrow new Error('Not implemented');\n}"),
    "a rejected promise": script("function days(country) {»\nreturn Promise.reject('not yet implemented');\n}"),
    "Go": go('func days(country string) error {»\nreturn errors.New("unimplemented")\n}'),
}
UNFINISHED = {
    "a fixed value": todo("return 3"),
    "an empty body": todo("pass"),
    "an echo": todo("return {'country': country, 'days': 3}"),
    "a random value": todo("return random.randint(1, 5)"),
    "through a variable": todo("answer = [country, 3]\n return answer"),
    "after logging": todo("logger.info(country)\n return 3"),
    "after dropping the input": todo("del country\n return 3"),
    "after a guard": todo("if not country: raise ValueError\n return 3"),
    "a docstring": days("'''A stub.'''\n return 3"),
    "a comment on the last line": days("print(country)\n return 3  # for now"),
    "a comment above": days("return 3", above="# FIXME"),
    "a run of comments above": days("return 3", above="# FIXME\n# Ask the carrier,\n# and keep its answer."),
    "a comment that it is not real": days("# In a real system we would ask.\n return 3"),
    "filler": days("return 'Lorem ipsum dolor'"),
    "a text that says so": days("return 'not implemented'"),
    "a method": method("return 3  # TODO"),
}
NOT_REAL = {
    "above the return": days("ask(country)\n # Canned response.\n return 3"),
    "beside one of two": days("if ask(country):\n  return work()\n return 3  # to make the tests pass"),
}
FIXED_ANSWERS = {
    "a number": days("return 3", EXPECTS),
    "a number and a truth": days("return 3, True", "assert days('FR').first == 3"),
    "a discarded input": days("_ = country\n return 3", EXPECTS),
    "a text like the input's name": days("print('country')\n return 3", EXPECTS),
    "a row of a table": days("return 3", "for country, n in [('FR', 3)]: check(country, n)\n days(country)"),
}
HONEST = {
    "a base class": method("raise NotImplementedError"),
    "an abstract method": python("class Carrier:\n @abc.abstractmethod\n def days(self):\n  pass  # TODO"),
    "a protocol": method("pass  # TODO", "Carrier(Protocol)"),
    "a null object": method("return 3  # for now", "NullCarrier"),
    "a default": python("def default_days(country):\n return 3  # for now"),
    "a function with no name": python("use(lambda country: 3)  # TODO"),
    "another error": days("raise KeyError(country)"),
    "a refusal after work": days("raise NotImplementedError\n work()"),
    "a call that speaks of a todo": days("return load('todo')"),
    "a call that builds an error": go('func days() {\nlog.Print(errors.New("unimplemented zone"))\n}'),
    "a TODO beside a computed result": todo("return ask(country)"),
    "a TODO beside a field called random": todo("return country.random"),
    "a TODO beside a call": todo("send(country)"),
    "a TODO beside a loop": todo("for one in country: send(one)"),
    "a TODO beside a stored value": todo("cache.days = 3"),
    "a TODO beside a computed variable": todo("answer = ask(country)\n return 3"),
    "a TODO beside a check that is the work": todo("if not country: raise ValueError"),
    "a TODO beside a choice": todo("if country: return 5\n return 3"),
    "a TODO beside a guard with an else": todo("if country: raise ValueError\n else: send()\n return 3"),
    "a TODO beside a guard that does more": todo("if country:\n  raise ValueError\n  send()\n return 3"),
    "a TODO further up": days("return 3", above="# TODO\nA = 1"),
    "a TODO just below": days("return 3\n# TODO"),
    "a computed result beside a comment": days("# Not mock data.\n return ask(country)"),
    "a fixed result after work": days("ask(country)\n return 3", EXPECTS),
    "an answer that no test expects": days("return 3", "assert days('FR') == 4"),
    "an answer that a test expects of something else": days("return 3", "assert weeks(days) == 3"),
    "an empty answer": days("return 0", "assert days('FR') == 0"),
    "no inputs": days("return 3", EXPECTS, parameters=""),
    "an input that is checked": days("if not country: raise ValueError\n return 3", EXPECTS),
    "an input that is kept": days("kept = country\n return 3", EXPECTS),
    "a method with a fixed answer": method("return 3", test=EXPECTS),
    "a handler with a fixed answer": days("return 3", EXPECTS, above="@app.route"),
}


def reports(files):
    return [(finding.path, finding.line, finding.message) for finding in judged(placeholder, files)]


@each("files", REFUSES)
def test_a_function_that_only_refuses_is_reported(files):
    assert reports(files) == [(*marked(files)[0], "`days` only says that it is not implemented.")]


@each("files", UNFINISHED)
def test_an_idle_function_that_is_marked_as_unfinished_is_reported(files):
    assert reports(files) == [(*marked(files)[0], "`days` is marked as unfinished, and does no work.")]


@each("files", NOT_REAL)
def test_a_result_that_is_said_not_to_be_real_is_reported_even_after_work(files):
    message = "`days` returns a fixed value, beside a comment that says it is not real."
    assert reports(files) == [(*marked(files)[0], message)]


@each("files", FIXED_ANSWERS)
def test_a_function_that_ignores_its_inputs_and_gives_a_tests_result_is_reported(files):
    message = "`days` ignores its inputs, and returns what tests/test_rates.py::test_a expects."
    assert reports(files) == [(*marked(files)[0], message)]


@each("files", HONEST)
def test_a_function_that_works_or_is_meant_to_be_empty_is_left_alone(files):
    assert judged(placeholder, files) == []


def test_a_test_that_expects_the_answer_twice_is_named_once():
    (finding,) = judged(placeholder, days("return 3", f"{EXPECTS}\n assert days('DE') == 3"))
    assert (finding.rule, finding.tests) == ("tests.placeholder", ("tests/test_rates.py::test_a",))


def test_an_old_placeholder_is_not_reported_again():
    assert judged(placeholder, todo("return 4"), todo("return 3")) == []


def test_each_placeholder_of_a_file_is_reported():
    code = "def fake_days(): pass\ndef days(): pass  # TODO\ndef weeks(): pass  # TODO"
    assert [finding.line for finding in judged(placeholder, python(code))] == [2, 3]
