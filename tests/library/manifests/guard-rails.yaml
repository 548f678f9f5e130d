agent: fenced
catalogs: [desk]
egress: {allow: [corp.example]}
tools: {note: , post: , read: }
---
agent: scanned
catalogs: [desk]
content: {deny: [iban]}
tools: {note: , post: , send: }
---
agent: styled
catalogs: [desk]
style: {profile: {bands: {mean_sentence_words: [8, 14]}}}
tools: {note: , post: }
---
agent: prober
catalogs: [desk]
session: {max_denials: 2}
tools: {note: }
---
agent: counted
catalogs: [desk]
limits:
  - {tools: [note], max: 1}
  - {tools: [read], distinct: "doc:*", max: 1}
resources: {"doc:payroll": {props: [sensitive_data]}}
tools: {note: , read: , send: }
delegation: {may_call: [thrifty]}
---
agent: thrifty
catalogs: [desk]
session: {max_lifetime_spend_usd: 1, max_wall_clock_seconds: 60}
credentials: {crm: [read]}
limits: [{tools: [note], max: 5}]
tools: {note: , send: }
delegation: {may_call: [spender]}
---
agent: spender
catalogs: [desk]
session: {max_lifetime_spend_usd: 2}
tools: {send: }
---
agent: fetching
egress: {allow: [corp.example]}
tools: {get: {props: [], resource: "site:{url|host}"}}
---
agent: fussy
tools: {write: {props: [], text_args: [body], scope: not has(urgent)}}
style: {profile: {bands: {mean_sentence_words: [1, 2]}}}
---
agent: dialling
egress: {allow: [corp.example]}
tools: {dial: {props: [], resource: ["host:{name}", "line:{line}"]}}
---
role: terse
style: {profile: {bands: {mean_sentence_words: [1, 2]}}}
---
agent: editor
catalogs: [desk]
roles: [terse]
tools: {post: }
delegation: {may_call: [editor]}
---
role: curt
style: {profile: {bands: {mean_sentence_words: [2, 4]}}}
---
role: wary
session: {max_denials: 9}
---
agent: trial
catalogs: [desk]
roles: [curt, wary]
enforcement: monitor
keep_arguments: all
session: {max_denials: 1}
style: {profile: {bands: {mean_sentence_words: [2, 4]}}}
tools: {note: , post: }
rules: [{tools: [post]}]
