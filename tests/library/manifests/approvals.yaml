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
