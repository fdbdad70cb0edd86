# Risk domains: how each is recognised, and what work in it must get right.
payment:
  level: high
  reach: cross-system
  words: '\b(payments?|billing|refunds?|invoices?|payouts?|stripe|chargebacks?)\b|支付|退款|计费|扣款'
  aliases: [payments, billing, money]
  defend:
    - Verify the provider's signature on the raw bytes of each callback, in constant time, before anything is parsed.
    - Give every charge, refund and callback an idempotency key, enforced by a unique constraint in the same transaction.
    - Compare amount, currency and merchant with the stored order, in integer minor units.
    - Allow only forward moves of a payment's state, since callbacks arrive late, twice and out of order.
    - Run a reconciliation against the provider's records, so that a lost callback is found.
  reject:
    - A callback with a forged, missing or expired signature changes nothing.
    - A duplicate callback, also at the same moment, has one effect.
    - A callback with another amount or currency is refused and raised.
    - The provider times out after it has charged; the retry does not charge again.
  rollback:
    - Put the new path behind a switch, and keep accepting callbacks for payments that are in flight.
    - After a rollback, reconcile the affected period. Correct with new entries, never by editing old ones.
  observe:
    - Count signature failures, duplicates and reconciliation mismatches, and alert on any mismatch.
    - Log each change of state with the order and event ids, and never card data.
  manual: [Have whoever owns the accounts compare a sandbox payment and refund with the provider's statement.]
  criteria: [A repeated or forged callback cannot move money.]
  ask: ["Which record decides when the provider and the order disagree?"]
authorization:
  level: high
  reach: cross-tenant
  words: '\b(auth[nz]?|authenticat\w+|authori[sz]\w+|oauth|login|rbac|access control|tenants?)\b|鉴权|认证|权限|登录|租户|越权'
  aliases: [auth, authentication, permissions, cross-tenant]
  defend:
    - Deny by default, and check on the server for each request, after the caller is authenticated.
    - Check the resource's owner and tenant, taken from the session and never from the request.
    - Make expiry, revocation and a change of role take effect on open sessions and in caches.
  reject:
    - A caller with no session, an expired one or too low a role is denied.
    - A user of one tenant cannot read or change another's resource by its id.
    - A caller cannot raise their own role, and nothing is allowed while the permission store is down.
  rollback: [Keep a way back that does not reopen access. Revoke the sessions and grants that the faulty version issued.]
  observe: [Audit each grant and denial with actor and resource but no credential. Alert on a jump in either.]
  manual: [Have a second person compare the rules with who should be able to do what.]
  criteria: [Tests cover the callers who must be denied as well as those who are allowed.]
  ask: ["Which roles and tenants must be denied?"]
migration:
  level: high
  reach: cross-system
  words: '\b(migrations|(database|schema|data|db) migration|backfill|alter table|migrate the (database|schema|table))\b|数据库?迁移|表结构'
  aliases: [migrations, database, schema]
  defend:
    - Expand first and contract in a later release, so that old and new code both work on either schema.
    - Backfill in bounded batches that can be resumed and repeated, with a timeout on locks.
  reject:
    - The migration is killed half way, and run again.
    - It runs on an empty database, on old and malformed rows, and on one of production's size.
    - The previous release runs against the migrated schema.
  rollback:
    - Take a backup, and restore it somewhere before the migration starts.
    - Write and rehearse the way down. Name each step that cannot be undone.
  observe: ["Watch lock waits, replication lag and progress, and compare row counts before and after."]
  manual: [Rehearse on a copy of production data and note the time that it takes.]
  criteria: [The upgrade and the rollback have both run without losing data.]
  ask: ["How large is the data, and how long may writes be held up?"]
workflow:
  level: high
  reach: repository
  words: '(^|\s)\.github/workflows/|\b(github actions|workflow permissions|(ci|release|deploy) workflow|pull_request_target)\b|流水线'
  aliases: [workflows, ci, supply-chain]
  defend:
    - Give the token read access at the top, and each write scope only to the job that needs it.
    - Pin third-party actions to a commit, and prefer OIDC to a stored secret.
    - Never run a pull request's code in a job that has secrets. Pass its title and branch through the environment.
  reject:
    - A pull request from a fork gets no secret and no write access.
    - A title or branch name with shell syntax in it stays text.
    - A failed or cancelled step publishes nothing.
  rollback: [Revert the workflow; withdraw what it published and rotate any secret that it could have exposed.]
  observe: [Read the first runs for the permissions really granted and for the provenance of each artifact.]
  criteria: [No job has a permission that it does not use.]
  ask: ["Which events start the workflow, and can a fork cause them?"]
secrets:
  level: critical
  reach: cross-system
  words: '\b(credentials?|private keys?|api keys?|(access|refresh|api) tokens?|client secrets?|rotate \w* ?secrets?|leaked (secrets?|tokens?))\b|密钥|凭据|凭证'
  aliases: [secret, credentials]
  defend:
    - Read secrets from the environment or a vault, with the least scope and life that will do.
    - Keep them out of source, logs, errors, URLs, caches and test data.
    - Let two keys be valid at once, so that one can be rotated without an outage.
  reject:
    - A missing, expired or revoked secret fails closed, with an error that does not quote it.
    - A failing request's log and trace hold no part of the secret.
  rollback: [Revoke and replace a secret that may have been seen. Reverting the commit does not take it back.]
  observe: [Audit each use and rotation by key id. Alert on use of a revoked key.]
  manual: [Confirm with the issuer that the old secret is revoked.]
  criteria: [No secret appears in the diff or in any log.]
  ask: ["Who holds the present secret, and who can revoke it?"]
prompt-injection:
  level: high
  reach: cross-system
  words: '\b(prompt injection|jailbreak|system prompt|llm agents?)\b|提示词?注入'
  defend:
    - Keep outside text apart from instructions, and let it grant no tool, permission or secret.
    - Check each tool call in code, and ask a person before a write.
  reject: ["Text that gives orders, also encoded, hidden or in another language, changes no tool call."]
  rollback: [Switch the tool or source off and review what was done while it was on.]
  observe: [Record each tool call with the source of the text that led to it.]
  criteria: [Outside text cannot widen what the agent may do.]
network-boundary:
  level: medium
  reach: cross-system
  words: '\b(webhooks?|ssrf|third.party api|external (api|service|url)s?|outbound|http client|callback url)\b|回调|第三方接口|外部接口'
  aliases: [network]
  defend:
    - Set a timeout and a size limit on each call. Retry only what is safe to repeat, with backoff.
    - Check a user's address against a list of allowed hosts, again after each redirect.
  reject:
    - The other side hangs, rate-limits, or sends a huge or malformed reply.
    - An address that leads to a private network is refused.
  rollback: [Keep a switch that turns the integration off and leaves the rest working.]
  observe: ["Watch latency, errors and retries for each remote service."]
dynamic-construction:
  level: medium
  reach: repository
  words: '\b((sql|command|template) injection|string (concatenation|interpolation)|dynamic (sql|quer(y|ies)|commands?|fields?)|eval|deseriali[sz]\w+|shell commands?)\b|拼接|反序列化|sql ?注入'
  aliases: [injection]
  defend:
    - Pass values as parameters or argument lists. Take the names of fields and commands from a fixed list.
    - Decode once, then validate; escape for the place where the text lands.
  reject: ["Quotes, newlines, template syntax and doubly encoded input stay data, also when built from pieces."]
  manual: [Follow each outside value from where it enters to where it is used.]
personal-data:
  level: medium
  reach: cross-tenant
  words: '\b(pii|gdpr|personal (data|information))\b|个人信息|隐私'
  aliases: [privacy, pii]
  defend: ["Collect the least that will do, and keep it out of logs, caches and exports that do not need it."]
  reject: [A deleted person's data is in no later export or search result.]
  observe: [Audit who reads or exports personal data.]
  ask: ["How long may this data be kept?"]
