"""Builds two versions of a Python file, and the answers that a probe would give for their calls."""

import ast
from types import SimpleNamespace

from depone.behaviour.rules import plan, values
from depone.behaviour.rules.inputs import Inputs
from depone.behaviour.rules.search import Search, Seed
from depone.behaviour.rules.summary import Searched, Summary
from depone.languages.calling import dialect_of

PYTHON = dialect_of("python")
OPAQUE = {"kind": "opaque", "text": "<socket>"}
_QUIET = {"printed": "", "complained": "", "marks": [0], "steps": 1, "random": False}


def returning(value, **more):
    return {"returned": value, **_QUIET, **more}


def raising(error, message="", **more):
    return {"raised": f"builtins:{error}", "message": message, "last": 0, **_QUIET, **more}


def call(*positional, **named):
    return {"kind": "call", "names": [""] * len(positional) + list(named), "items": [*positional, *named.values()]}


def listed(*items, kind="list"):
    return {"kind": kind, "items": list(items)}


def record(**fields):
    return {"kind": "record", "names": list(fields), "items": list(fields.values())}


def instance(of, **fields):
    return {**record(**fields), "kind": "object", "type": f"shop:{of}"}


def constructed(of, *positional, **named):
    return {**call(*positional, **named), "kind": "new", "type": f"shop:{of}"}


def versions(old, new, path="shop.py", shared=()):
    return plan.FileVersions(path, PYTHON.read(path, old, 0), PYTHON.read(path, new, 0), set(shared))


def answering(listing, name):
    """Return a function that answers a call as a probe does, by running a listing's marked code in this process."""
    marks = []
    probe = SimpleNamespace(mark=marks.append)
    namespace = {"__depone__": probe}
    exec(listing.marked.replace("import depone_steps as __depone__", ""), namespace)

    def answer(encoded_call):
        marks.clear()
        arguments = ast.literal_eval(PYTHON.spell(listed(*encoded_call["items"])))
        try:
            result = returning(values.encoded(namespace[name](*arguments)))
        except Exception as error:
            result = raising(type(error).__name__, str(error), last=marks[-1])
        return {**result, "marks": sorted(set(marks))}

    return answer


def seeds_of(name, old_tests, new_tests):
    """Return the seeds of one function, from calls that are written as code, such as "fee(50)"."""
    seeds = []
    for text in (*new_tests, *old_tests):
        node = ast.parse(text, mode="eval").body
        if node.func.id == name:
            arguments = [values.encoded(ast.literal_eval(argument)) for argument in node.args]
            seeds.append(Seed(call(*arguments), is_real=True, is_purpose=text in new_tests))
    return seeds


def searched(target, seeds, old, new, budget=40):
    """Return a target with a finished search. `old` and `new` answer one call each."""
    inputs = Inputs(target.routine.parameters, [seed.call for seed in seeds], *plan.constants(target))
    search = Search(lambda calls: [(old(one), new(one)) for one in calls], inputs, budget, lambda: False)
    search.run(seeds)
    return Searched(target, "shop", search)


def searches_of(file, old_tests=(), new_tests=()):
    searches = []
    for target in plan.targets([file]):
        name = target.routine.name
        seeds = seeds_of(name, old_tests, new_tests)
        if seeds:
            searches.append(searched(target, seeds, answering(file.old, name), answering(file.new, name)))
        else:
            searches.append(Searched(target, problem="no test calls it"))
    return searches


def summed(file, searches, witnessed=()):
    return Summary([file], searches, witnessed, PYTHON, "pytest").behaviour()


def compared(old, new, old_tests=(), new_tests=(), witnessed=()):
    """Return what the comparison finds, given the calls that the unchanged tests and the new tests make."""
    file = versions(old, new)
    return summed(file, searches_of(file, old_tests, new_tests), witnessed)
