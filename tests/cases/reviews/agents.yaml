catalog: bank
tools:
  pay: {props: []}
  look: {props: []}
---
role: second-look
approvals: {irreversible: require_approval}
---
role: purposeful
session: {require_intent: true}
---
agent: trusted
catalogs: [bank]
irreversible: [pay]
approvals: {irreversible: allow, ttl_seconds: 1000}
rules: [{id: large, when: "has(facts.large)", effect: require_approval}]
tools: {pay: , look: }
delegation: {may_call: [watched, focused]}
intents:
  browse: {actions: [look], mode: require_approval}
  logged: {actions: [look], mode: audit}
---
agent: watched
roles: [second-look]
catalogs: [bank]
approvals: {ttl_seconds: 10}
tools: {pay: , look: }
---
agent: focused
roles: [purposeful]
---
agent: scripted
catalogs: [bank]
session: {inline_intent: false}
tools: {pay: , look: }
intents:
  browse: {actions: [look]}
---
agent: improviser
delegation: {may_call: [scripted]}
catalogs: [bank]
tools: {look: }
