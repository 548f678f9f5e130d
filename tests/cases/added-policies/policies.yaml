catalog: work
tools:
  open: {props: [], resource: "file:{path|path}"}
  browse: {props: [untrusted_input]}
  look_up: {props: [sensitive_data]}
  save: {props: [], writes: "note:{key}"}
  recall: {props: [], reads: "note:{key}"}
  pay: {props: []}
  post: {props: [], text_args: [body]}
  send: {props: [], trusted_args: {to: email}}
---
role: marks-secrets
resources: {"file:/secret/**": {props: [sensitive_data]}}
---
role: marks-the-web
resources: {"file:/downloads/**": {props: [untrusted_input]}}
---
role: restricts
resources: {"file:/**": {sensitivity: restricted}}
---
role: patient
approvals: {ttl_seconds: 3600}
rules: [{tools: [browse], effect: require_approval}]
---
role: reads-posts
rules: [{tools: [post], effect: require_approval}]
---
agent: listed
catalogs: [work]
roles: [restricts]
tools: {open: }
scope: {data: [restricted]}
---
agent: listed-by-itself
catalogs: [work]
roles: [marks-secrets]
tools: {open: }
scope: {data: [restricted]}
resources: {"file:/**": {sensitivity: restricted}}
---
agent: with-a-gap
catalogs: [work]
roles: [marks-secrets, restricts]
tools: {open: }
scope: {data: [public, restricted]}
---
agent: single
catalogs: [work]
roles: [marks-secrets]
tools: {open: , browse: , look_up: , save: , recall: }
properties: {allowed_pairs: [], exempt: [{resources: ["file:/secret/fixtures/**"]}]}
---
agent: hands-off
catalogs: [work]
tools: {open: , browse: , look_up: }
properties: {allowed_pairs: [], exempt: [{tools: [open]}]}
delegation: {may_call: [reader], inherit_session_properties: false}
---
agent: reader
entry: false
catalogs: [work]
roles: [marks-the-web]
tools: {open: , browse: }
returns: {properties: {ok: {type: boolean}}}
---
agent: payer
catalogs: [work]
roles: [patient]
tools: {pay: , browse: }
irreversible: [pay]
---
agent: patient-itself
catalogs: [work]
roles: [reads-posts]
tools: {post: }
approvals: {ttl_seconds: 3600}
---
agent: terse
catalogs: [work]
roles: [reads-posts]
tools: {post: }
style: {profile: {limits: {sentence_words: 10}}}
---
agent: top
catalogs: [work]
tools: {send: {delegate_only: true}}
delegation: {may_call: [middle]}
---
agent: middle
entry: false
catalogs: [work]
tools: {send: }
delegation: {may_call: [trusting]}
---
agent: trusting
entry: false
catalogs: [work]
tools: {send: }
provenance: {kinds: {email: {allow: ["*@*"]}}}
---
agent: contrary
catalogs: [work]
tools: {send: }
provenance: {kinds: {email: {allow: ["*@*"]}}}
rules: [{when: vouched()}]
delegation: {may_call: [doubting]}
---
agent: doubting
entry: false
catalogs: [work]
tools: {send: }
provenance: {kinds: {email: {}}}
