agent: clerk
session: {max_steps: 40, max_lifetime_spend_usd: 5}
irreversible: [pay, archive]
approvals:
  grants: [{classes: [archive], max_uses: 3, ttl_seconds: 900}]
provenance:
  kinds: {email: {}, url: {}}
limits: [{id: refunds, tools: [refund], sum: amount, max: 100, per: user}]
rules: [{id: locked, tools: [edit], when: facts.locked_by != "nobody", effect: require_approval}]
tools:
  fetch: {props: [untrusted_input]}
  read: {props: [sensitive_data], resource: "file:{path|path}"}
  post: {props: [state_change_or_egress]}
  remember: {props: [], writes: "memory:{key}"}
  recall: {props: [], reads: "memory:{key}"}
  find_contact: {props: [], vouches: [{kind: email, field: address}, {kind: url, field: page}]}
  invite:
    props: []
    args: {properties: {to: {type: string}, link: {type: string}, day: {type: string, format: date}}}
    trusted_args: {to: email, link: url}
  refund: {props: [], cost_usd: 2}
  pay: {props: []}
  archive: {props: []}
  edit: {props: []}
  search: {props: [], definition_sha256: b12a81784a3c351bc7b795a4c0a006a1d800039cd3628c7655a3295a84123c23}
delegation: {may_call: [clerk]}
---
agent: payer
irreversible: [pay]
approvals:
  reviewers: {quorum: 2, exclude_user: true}
tools:
  pay: {props: []}
---
agent: stopped
tools:
  fetch: {props: [untrusted_input]}
