depone:
  stage: @STAGE@
  image: @IMAGE@
  inherit:
    default: [tags]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    @SOURCE@
  script:
    - |
      @INSTALL@
    - python3 -I -m venv /tmp/depone
    - /tmp/depone/bin/pip install --quiet "${DEPONE_SOURCE:?Set this CI/CD variable to a Git URL or wheel of Depone.}"
    - /tmp/depone/bin/depone check --head HEAD --post --save-snapshot /tmp/depone/snapshot.json
    - /tmp/depone/bin/depone replay /tmp/depone/snapshot.json --format gitlab --enforce > gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
