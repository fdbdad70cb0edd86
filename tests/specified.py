"""A small project with a spec, and implementations of it."""

import shutil

from hypothesis import configuration, strategies

HYPOTHESIS = ("hypothesis", "sortedcontainers", "attrs", "attr", "_hypothesis_globals", "_hypothesis_pytestplugin")
SPEC = """---
id: slug
risk: low
blastRadius: [shop/text.py]
imports: {slugify: shop.text}
criteria:
  - id: AC-1
    given: {title: "Hello World"}
    when: slugify(title)
    then: result == "hello-world"
  - id: AC-2
    forall: {title: str}
    property: slugify(slugify(title)) == slugify(title)
benchmark:
  when: slugify("Some Long Title " * 50)
---

Make a slug from a title.
"""
QUICK = SPEC.partition("  - id: AC-2")[0] + "---\n"
AMENDED = SPEC.replace("benchmark:", "  - id: AC-3\n    when: slugify('a_b')\n    then: result == 'a-b'\nbenchmark:")
STUB = "def slugify(title):\n    raise NotImplementedError\n"
RIGHT = "import re\n\n\ndef slugify(title):\n    return '-'.join(re.findall('[a-z0-9]+', title.lower()))\n"
SLOW = (
    "def slugify(title):\n    words = ['']\n    for char in title.lower():\n"
    "        if char in [chr(code) for code in (*range(48, 58), *range(97, 123))]:\n            words[-1] += char\n"
    "        else:\n            words.append('')\n    return '-'.join(filter(None, words))\n"
)
WRONG = "def slugify(title):\n    return title.lower().replace(' ', '-')\n"


def shop(project, spec=SPEC, code=STUB, **more):
    project.environment(more=HYPOTHESIS)
    strategies.text().validate()  # It writes the tables that a project has once its tests have run.
    shutil.copytree(configuration.storage_directory("unicode_data").path, project.root / ".hypothesis/unicode_data")
    files = {"shop/__init__.py": "", "shop/text.py": code, "specs/slug.md": spec, ".gitignore": ".hypothesis\n"}
    return project.commit(files | {"pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n'} | more)
