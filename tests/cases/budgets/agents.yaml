catalog: work
tools:
  think: {props: []}
  cheap: {props: [], cost_usd: 0.1}
  dear: {props: [], cost_usd: 0.2}
  change: {props: [], blast: 0.000001}
  shake: {props: [], blast: 0.6}
  wipe: {props: []}
  query: {props: [], resource: "db:{name}"}
---
agent: careful
catalogs: [work]
session: {max_spend_usd: 0.3, max_tokens: 100, max_irreversible: 1, max_blast_radius: 1}
irreversible: [wipe]
approvals: {irreversible: allow}
rules: [{tools: [dear], when: has(secretly)}]
tools: {think: , cheap: , dear: , wipe: , shake: , query: }
delegation: {may_call: [helper, timid]}
---
agent: timid
catalogs: [work]
session: {max_blast_radius: 0.5}
resources: {"db:live": {blast: 0.1}}
tools: {think: , shake: , query: }
---
agent: helper
catalogs: [work]
session: {max_steps: 1}
tools: {think: , shake: }
delegation: {may_call: [helper]}
---
agent: asker
catalogs: [work]
session: {max_steps: 1, max_wall_clock_seconds: 10, on_exceeded: require_approval}
tools: {think: }
delegation: {may_call: [asker]}
---
agent: tiny
catalogs: [work]
session: {max_blast_radius: 0.000003}
tools: {change: , query: }
delegation: {may_call: [endless, timid], blast_factor: 0.5}
---
agent: endless
catalogs: [work]
session: {max_delegation_depth: 99}
tools: {change: }
delegation: {may_call: [endless]}
---
agent: hesitant
catalogs: [work]
approvals: {irreversible: require_approval}
tools: {wipe: }
delegation: {may_call: [knowing]}
---
agent: knowing
catalogs: [work]
irreversible: [wipe]
approvals: {irreversible: allow}
tools: {wipe: }
