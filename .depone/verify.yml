schemaVersion: 1
relations:
  - id: order-of-checks
    says: The order of checks never changes a verdict.
    kind: reordering
    function: tests/relations.py:verdict_with_checks
    inputs: tests/relations.py:checks
  - id: parts-of-evidence
    says: A verdict is the worst of its parts' verdicts.
    kind: splitting
    function: tests/relations.py:verdict_with_evidence
    combine: tests/relations.py:worst
    inputs: tests/relations.py:evidence
  - id: redacting-twice
    says: Redacting a text again changes nothing.
    kind: retrying
    function: depone.core.credentials:redact
    inputs: tests/relations.py:texts
  - id: saved-snapshot
    says: A snapshot comes back from JSON as it was.
    kind: round-trip
    function: tests/relations.py:save
    inverse: tests/relations.py:reopen
    inputs: tests/relations.py:snapshots
fuzz:
  - { id: paths, function: tests/fuzzing.py:paths, seeds: tests/seeds/paths }
  - { id: codeowners, function: tests/fuzzing.py:codeowners, seeds: tests/seeds/codeowners }
  - { id: diffs, function: tests/fuzzing.py:diffs, seeds: tests/seeds/diffs }
  - { id: shell, function: tests/fuzzing.py:shell, seeds: tests/seeds/shell }
  - { id: spec-expressions, function: tests/fuzzing.py:spec_expressions, seeds: tests/seeds/spec-expressions }
