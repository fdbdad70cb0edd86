schemaVersion: 1
defaultWorkType: feature
requiredChecks: [{name: test, source: check_run, appId: 15368}]
optionalChecks: [preview]
protectedPaths: ["migrations/**"]
riskRules: [{id: risk.payments, paths: ["pay/**"], workTypes: [feature], level: high, domains: [支付]}]
labels: {releaseBlocking: [hold]}
review:
  requireIssueLink: true
  requireCodeOwnersForProtectedPaths: true
  requiredReviewers: [{id: review.pay, riskRuleIds: [risk.payments], paths: ["pay/**"], reviewers: ["@acme/pay"]}]
release: {requireChangelog: true, requireRollbackPlan: true}
tests: {command: make test, junit: out/junit.xml, paths: ["checks/**"], timeoutSeconds: 60, passEnv: [TEST_TOKEN]}
commands: {lint: make lint, type: make type, build: make, format: make format, test: make unit, integration: make all}
acceptance: {producers: [{name: acceptance, source: check_run, appId: 15368}]}
deep: {minChangedLineCoverage: 80, minMutationScore: 60, coverage: {command: make coverage, report: out/lcov.info}}
verify: {require: [relations, fuzz, mutants, properties, behaviour, prove]}
profile: review
pathRules: [{paths: ["pay/**"], profile: regulated}]
guard:
  forbid: [vendor]
  domains: ["*.example.com"]
  writable: [~/.cache]
  tools: [{name: "mcp__files__*", effects: [read, write]}]
  breakGlass: false
tasks: {root: work/tasks, allow: ["src/**"], rollback: {command: make rollback, dryRun: make -n rollback}}
sandbox: {required: true, hosts: ["localhost:8080"], hide: [~/notes]}
agents:
  - {name: mine, command: [mine, --acp], env: {MODE: fast}, passEnv: [MINE_TOKEN], home: [.mine], auth: login,
     mode: plan, options: {brief: true}}
fanout:
  generators: [{agent: mine}, {command: ./generate}, {pool: cnb}]
  matrix: [{mode: merge, risk: [critical], paths: ["pay/**"], minRoutes: 2, maxRoutes: 4}]
  converged: 70
  exemptAfter: 2
extends: {bundle: acme.json, name: acme, minVersion: 2, revoked: [1]}
trust:
  signers: [{name: ci, key: "MCowBQYDK2VwAyEA7/Y0q0pB8HNXK8YA2K4r1C429mVO8pKNaN2X8yWGspg=", roles: [source, policy], validFrom: 2020-01-01, validUntil: 2999-01-01,
             revoked: false}]
  thresholds: {policy: 1}
waivers: {never: ["secrets.*"], maxDays: 30, maxPerRule: 2}
