agent: linking
catalogs: [desk]
provenance: {kinds: {email: {allow: [ann@corp.example]}, url: {}}}
tools:
  post:
  invite:
  note: {scope: vouched() or has(sure)}
  summon: {props: [], trusted_args: {guest: email}, scope: not (vouched() and args.known)}
delegation: {may_call: [wary]}
---
agent: wary
catalogs: [desk]
provenance: {kinds: {email: {}}}
tools: {invite: , summon: {props: [], trusted_args: {guest: email}}}
---
agent: trusting
catalogs: [desk]
tools: {invite: }
delegation: {may_call: [linking]}
---
agent: handing-on
catalogs: [desk]
tools: {invite: {delegate_only: true}}
delegation: {may_call: [trusting]}
