schemaVersion: 1
tests:
  timeoutSeconds: 2400
