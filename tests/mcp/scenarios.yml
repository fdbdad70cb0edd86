# Scripted: the calls are written here, and no model chose them. They show that the tools work together through a real
# client, and say nothing of how an agent would pick them. "$1.a.b" is a field of the first call's result.
# `required` lists tools in the order in which they must come. `expect` holds fields of the last result.
- name: a briefing, then the work item that it lists
  required: [repo_context, prepare_work_item]
  forbidden: [plan_from_context, create_issue_set]
  calls:
    - repo_context: {includeOpenIssues: true}
    - prepare_work_item: {issueNumber: $1.openIssues.1.number}
  expect: {riskProfile.level: high}
- name: a plan feeds a preview
  required: [plan_from_context, create_issue_set]
  calls:
    - plan_from_context: {goal: Fix the crash on empty input}
    - create_issue_set: {issues: $1.issueDrafts}
  expect: {dryRun: true, count: 3, issues: []}
- name: context, plan and preview for security work
  required: [repo_context, plan_from_context, create_issue_set]
  calls:
    - repo_context: {}
    - plan_from_context: {goal: Audit workflow permissions, workType: security, repo: $1.fullName}
    - create_issue_set: {issues: $2.issueDrafts, repo: $2.repo}
  expect: {count: 4}
- name: the gate, then the review
  required: [quality_gate_status, review_pr_against_standard]
  forbidden: [release_readiness_check]
  calls:
    - quality_gate_status: {pullNumber: 7}
    - review_pr_against_standard: {pullNumber: 7}
  expect: {verdict: $1.verdict, headSha: $1.headSha}
- name: the summary agrees with the gate
  required: [create_pr_summary, quality_gate_status]
  calls:
    - create_pr_summary: {pullNumber: 7}
    - quality_gate_status: {pullNumber: $1.pullNumber}
  expect: {verdict: $1.verdict, conclusion: passing}
- name: protection, then workflows
  required: [branch_protection_status, workflow_permissions_audit]
  forbidden: [security_triage]
  calls:
    - branch_protection_status: {}
    - workflow_permissions_audit: {ref: $1.branch}
  expect: {conclusion: needs_review}
- name: alerts, then a security review
  required: [security_triage, review_pr_against_standard]
  calls:
    - security_triage: {}
    - review_pr_against_standard: {repo: $1.repo, pullNumber: 7, standard: security-focused}
  expect: {conclusion: needs_changes, secretScannerEvidence.status: unverified}
- name: a leaked secret stops a release
  alerts: {secret-scanning: [{secret_type: token}]}
  required: [security_triage, release_readiness_check]
  calls:
    - security_triage: {}
    - release_readiness_check: {repo: $1.repo}
  expect: {isReady: false, verdict: $1.verdict}
- name: CI on a ref, then its release
  required: [quality_gate_status, release_readiness_check]
  calls:
    - quality_gate_status: {ref: main}
    - release_readiness_check: {headRef: $1.headSha}
  expect: {isReady: true, ciStatus: $1.conclusion}
- name: a release, then its packet
  required: [release_readiness_check, sdlc_evidence_packet]
  calls:
    - release_readiness_check: {}
    - sdlc_evidence_packet: {subject: {type: release, ref: $1.headRef}}
  expect: {verdict: $1.verdict, subject.sha: $1.headSha}
- name: a packet, then a handoff
  required: [sdlc_evidence_packet, agent_handoff_packet]
  calls:
    - sdlc_evidence_packet: {subject: {type: pull_request, pullNumber: 7}}
    - agent_handoff_packet: {pullNumber: $1.subject.number}
  expect: {prRef.headSha: $1.subject.sha, evidencePacket.verdict: $1.verdict}
- name: a gap survives the handoff, whatever the caller says
  denied: [checks]
  required: [quality_gate_status, agent_handoff_packet]
  calls:
    - quality_gate_status: {pullNumber: 7}
    - agent_handoff_packet: {pullNumber: 7, currentStatus: All checks pass}
  expect: {evidencePacket.gate.conclusion: policy_gap, evidencePacket.verdict: needs_evidence}
- name: the blocker of a brief is handed on
  required: [prepare_work_item, agent_handoff_packet]
  calls:
    - prepare_work_item: {issueNumber: 3, includeDependencies: true}
    - agent_handoff_packet: {issueNumber: $1.blockers.0.number}
  expect: {issueRef.number: 4}
