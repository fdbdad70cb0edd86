- id: depone
  name: depone check --no-run
  description: Stops a commit that adds a secret, a dangerous workflow or a path that the policy blocks. It runs no test.
  entry: depone check --no-run --enforce
  language: python
  pass_filenames: false
  always_run: true
