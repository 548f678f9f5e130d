agent: payer
tools:
  pay: {props: []}
  pay_many: {props: []}
  refund: {props: [], class: small, cases: [{when: facts.amount > 100, class: large}]}
  share: {props: [untrusted_input, sensitive_data, state_change_or_egress]}
  publish: {props: [], scope: facts.ready}
irreversible: [publish]
properties: {exempt: [{tools: [share], when: facts.readers < 3}, {tools: [pay], when: has(facts.seen_at)}]}
rules:
  - {tools: [pay], when: facts.amount > 100, effect: require_approval}
  - {tools: [pay_many], when: "any(each.amount > 100 for each in facts.invoices)", effect: require_approval}
  - {classes: [large], effect: require_approval}
approvals: {grants: [{classes: [pay], max_uses: 3, ttl_seconds: 60}]}
---
agent: careful
x-sized: &sized {props: [], class: small, cases: [{when: facts.amount > 100, class: large}]}
tools:
  start: {props: []}
  move: *sized
  wipe: *sized
  edit: *sized
  share: {props: [untrusted_input, sensitive_data, state_change_or_egress]}
irreversible: [wipe]
properties: {exempt: [{classes: [small], when: facts.amount < 3}]}
rules:
  - {tools: [edit], when: amount > 0 or facts.locked, effect: require_approval}
  - {tools: [edit], when: facts.amount > 500}
prohibited_pairs: [{pair: [start, large], effect: require_approval}]
---
agent: own-records
tools:
  get: {props: [], scope: user_id == session.user}
delegation: {may_call: [four-eyes]}
---
agent: four-eyes
roles: [someone-else]
tools: {get: {props: []}}
---
agent: rolling-out
enforcement: monitor
approvals: {reviewers: {exclude_user: true}}
---
role: someone-else
approvals: {reviewers: {exclude_user: true}}
