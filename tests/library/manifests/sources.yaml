catalog: marked
tools:
  visit: {props: [], resource: "site:{name}"}
  surf: {props: [untrusted_input]}
  open_note: {props: [], reads: "note:{key}"}
---
role: a
resources: {"site:a": {props: [untrusted_input]}}
---
role: b
resources: {"site:b": {props: [untrusted_input]}}
---
role: adds-no-property
resources: {"site:a": {sensitivity: internal}}
---
agent: marking
roles: [a, b, adds-no-property]
catalogs: [marked]
tools: {visit: , surf: , open_note: }
properties: {allowed_pairs: []}
delegation: {may_call: [confined], inherit_session_properties: false}
---
agent: confined
entry: false
catalogs: [marked]
tools: {visit: , surf: }
returns: {type: boolean}
---
agent: contrary
tools: {plain: {props: []}}
provenance: {kinds: {email: {allow: ["*@*"]}}}
rules: [{when: vouched()}]
