# Kinds of work: the plan for each, and what its brief adds. `labels` are tried against those that the repository has.
docs:
  labels: [documentation, docs]
  risks: [An example that was never run teaches the wrong thing.]
  criteria: [Every example and link in the changed text works.]
  manual: [Read the rendered page.]
  ask: ["Who will read this, and what should they be able to do afterwards?"]
  steps:
    - phase: plan
      summary: Find what the reader lacks.
      issue: Outline
      tasks: [Read the present pages and the code that they describe., List what is missing or no longer true.]
      done: [The pages to change and their reader are named.]
    - phase: create
      summary: Write it.
      issue: Write
      tasks: [Rewrite the affected sections in the project's own terms., Add one short example for each task of the reader.]
      done: [The text describes the product as it is today.]
    - phase: test
      summary: Try what the text says.
      issue: Try the examples of
      tasks: [Run each command and example from a clean start., "Check links and rendering, and run `git diff --check`."]
      done: [Every example ran as written.]
    - phase: review
      summary: Have it read.
      tasks: [Look for real tokens and outdated commands., Ask someone new to the subject to follow it.]
feature:
  labels: [enhancement, feature]
  risks: [The scope grows past the goal., Existing callers depend on behaviour that changes.]
  criteria: [A test fails without the change and passes with it.]
  reject: ["Empty, invalid and oversized input gets a clear refusal."]
  ask: ["What will a user be able to do that they cannot today?", "What is out of scope?"]
  steps:
    - phase: plan
      summary: Design the behaviour.
      issue: Design
      tasks: [Find the mechanism to extend and the callers that it affects., Write down the interface and its error cases.]
      done: [The interface and what is out of scope are agreed.]
    - phase: create
      summary: Build it in small steps.
      issue: Implement
      tasks: [Build the smallest slice that works end to end., Update the docs that it outdates.]
      done: [The feature works through its public interface.]
    - phase: test
      summary: Show that it works.
      issue: Test
      tasks: [Add unit tests for the rules and their boundaries., Add an integration test of the whole path.]
      done: [The new tests fail without the feature.]
    - phase: review
      summary: Hand it over.
      tasks: [Run `depone check`., Write a pull request summary that links the issue.]
bugfix:
  labels: [bug]
  risks: [The symptom goes and the cause stays., The same fault is elsewhere too.]
  criteria: [A regression test fails before the fix and passes after it.]
  reject: [The input from the report and its nearest neighbours no longer fail.]
  ask: ["Which steps reproduce it, and what should happen instead?"]
  steps:
    - phase: plan
      summary: Reproduce it, and find the cause.
      issue: Reproduce
      tasks: [Reproduce the bug with the least input., Trace it to the line that causes it.]
      done: [The reproduction and the root cause are written down.]
    - phase: create
      summary: Fix the cause.
      issue: Fix the cause of
      tasks: [Make the smallest change that removes the cause., Look for the same fault elsewhere.]
      done: [The reproduction no longer fails.]
    - phase: test
      summary: Keep it fixed.
      issue: Add a regression test for
      tasks: [Turn the reproduction into a regression test., Leave the expectations of existing tests as they are.]
      done: [The regression test fails on the old code.]
    - phase: review
      summary: Explain it.
      tasks: [Run `depone check`., Give the cause and the reproduction in the pull request.]
refactor:
  labels: [refactor, refactoring, tech-debt, maintenance]
  risks: [Behaviour changes where no test looks., A public name moves and breaks a caller.]
  criteria: [Behaviour and the public API are unchanged; the existing tests pass unedited.]
  ask: ["Which behaviour and public names must stay as they are?"]
  steps:
    - phase: plan
      summary: Pin today's behaviour first.
      issue: Pin the behaviour before
      tasks: [List the public API and its callers., Add characterisation tests where none would notice a change.]
      done: [Tests hold the present behaviour and pass on the old code.]
    - phase: create
      summary: Move in steps that each pass.
      issue: Restructure
      tasks: [Make one mechanical change in each commit., Keep changes of behaviour out.]
      done: [Each commit passes the suite.]
    - phase: test
      summary: Show that behaviour is unchanged.
      issue: Compare before and after
      tasks: [Run the old tests unedited on the new code., Compare the public API and the speed of hot paths.]
      done: [No test's expectation was edited.]
    - phase: review
      summary: Make it easy to read.
      tasks: [Delete what nothing uses now., Say which commits are pure moves.]
security:
  labels: [security]
  risks: [One way in is closed and another stays open., Details reach attackers before users have the fix.]
  criteria: [The attack is a test that fails on the old code.]
  defend: [Validate input where it crosses the trust boundary and fail closed.]
  reject: [The reported attack and its encoded variants are refused.]
  rollback: [Have a mitigation ready. Reverting the fix would reopen the hole.]
  observe: [Log and alert on refused attempts without recording their payload.]
  manual: [Have someone other than the author review the threat and the fix.]
  ask: ["Who is the attacker, and what can they already do?"]
  steps:
    - phase: plan
      summary: Model the threat.
      issue: Model the threat of
      tasks: ["Name the attacker, the assets and the trust boundaries.", List the permissions and secrets within reach.]
      done: [The threat and the permissions at risk are written down.]
    - phase: create
      summary: Close the hole for its whole kind.
      issue: Harden
      tasks: [Validate input at the boundary and deny by default., Cut permissions to the least that works.]
      done: [Every way in that the threat model lists is closed.]
    - phase: test
      summary: Attack it.
      issue: Test the denials of
      tasks: [Turn the attack into a test., "Test too few, missing and excessive permissions."]
      done: [The attack's test fails on the old code.]
    - phase: secure
      summary: Check what is around it.
      issue: Audit secrets and dependencies for
      tasks: [Scan for secrets and rotate any that were exposed., Check dependency alerts., Get a security review by a person.]
      done: [No high or critical alert is open.]
release:
  labels: [release]
  risks: [A published version cannot be taken back., The tag and the tested commit differ.]
  criteria: [The version and the changelog and the tag agree.]
  rollback: [Keep the previous version installable and say who decides to withdraw the new one.]
  observe: [Install the published artifact afresh and watch error reports for the first day.]
  manual: [Get a person's approval before publishing.]
  ask: ["Which version is this, and from which commit?"]
  steps:
    - phase: plan
      summary: Settle what ships.
      issue: Settle the scope of
      tasks: [List the changes since the last tag., Choose the version by what they break.]
      done: [The version and its blocking issues are known.]
    - phase: create
      summary: Prepare it.
      issue: Prepare
      tasks: [Set the version in every manifest., Write the changelog with upgrade steps., Write and try the rollback plan.]
      done: [The changelog and the rollback plan are committed.]
    - phase: test
      summary: Verify the exact commit.
      issue: Verify
      tasks: [Wait for CI on that commit., Install the built artifact in a clean place., Run `depone evidence release`.]
      done: [CI passed on the commit that will be tagged.]
    - phase: review
      summary: A person publishes.
      issue: Tag and publish
      tasks: [Get approval; then tag that commit and publish., Check the published artifact against the tag.]
      done: [The published version matches the tag.]
infra:
  labels: [infrastructure, infra, ci, github_actions]
  risks: [A mistake stops everyone's builds or deployments., A job gains more access than it needs.]
  criteria: [The change ran once outside production.]
  reject: [A missing environment variable stops the run with a clear message.]
  rollback: [Keep the previous configuration and try going back to it.]
  ask: ["Which environments does it reach, and how is it undone?"]
  steps:
    - phase: plan
      summary: Map what it reaches.
      issue: Map the reach of
      tasks: ["List the workflows, triggers, environments and variables involved.", Decide on the rollback first.]
      done: [The affected environments and the rollback are written down.]
    - phase: create
      summary: Change the configuration.
      issue: Configure
      tasks: [Grant least-privilege permissions., Pin actions and images; keep secrets in environment variables.]
      done: [No job has more permissions than it uses.]
    - phase: test
      summary: Try it where it cannot hurt.
      issue: Dry-run
      tasks: [Lint the configuration and run it on a branch or in staging., Try the failure path and the rollback.]
      done: [A trial run and its rollback both worked.]
    - phase: secure
      summary: Check the access.
      tasks: [Run `depone workflows`., Have the owner of the infrastructure review it.]
any high risk:
  defend: [Validate input at the boundary and fail closed. Make each step safe to repeat.]
  reject: ["Invalid input, a failure half way, and two calls at once each leave the data sound."]
  rollback: [Decide what triggers a rollback and who calls it. Try it before the release.]
  observe: [Name the signal that would show a fault and who watches it after the release.]
  manual: [Get a review from an owner of these files.]
