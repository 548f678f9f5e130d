agent: four-eyes
catalogs: [desk]
irreversible: [pay]
approvals:
  reviewers: {names: [ann, Ann, bob], quorum: 2, exclude_user: true}
  grants: [{classes: [move], max_uses: 2, ttl_seconds: 60}]
tools: {pay: }
---
role: asks-about-pay
irreversible: [pay]
---
agent: half-granting
catalogs: [desk]
roles: [asks-about-pay]
irreversible: [pay]
approvals:
  grants: [{classes: [move], max_uses: 2, ttl_seconds: 60}]
tools: {pay: }
---
agent: delayed
catalogs: [desk]
irreversible: [pay]
approvals: {irreversible: {delay_seconds: 60}}
tools: {pay: }
---
role: keeps-apart
properties: {allowed_pairs: []}
---
agent: curious
roles: [keeps-apart]
properties:
  allowed_pairs: []
  exempt: [{tools: [pay], when: has(facts.cleared), reason: It was cleared.}]
tools: {pay: {props: [sensitive_data, state_change_or_egress]}}
---
agent: twice-asking
catalogs: [desk]
rules:
  - {tools: [pay], effect: require_approval}
  - {tools: [pay], when: not has(facts.cleared), effect: require_approval}
tools: {pay: }
