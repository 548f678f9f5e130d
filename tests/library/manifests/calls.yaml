catalog: desk
tools:
  note: {props: []}
  read: {props: [], resource: "doc:{id}"}
  browse: {props: [untrusted_input]}
  send: {props: [state_change_or_egress]}
  pinned: {props: [], definition_sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
  drop: {props: [], blast: 0.1}
  load: {props: [], reads: "memory:{key}"}
  save: {props: [], writes: "memory:{key}"}
  invite: {props: [], trusted_args: {guest: email}}
  post: {props: [], text_args: [body]}
  pay: {props: [], class: move}
  wipe: {props: []}
---
agent: holder
credentials: {crm: [read]}
---
agent: clerk
catalogs: [desk]
session: {max_blast_radius: 0.000009}
tools:
  note:
  read:
  browse:
  send:
  pinned:
  drop:
  invite:
  save:
  wipe: {delegate_only: true, scope: has(sure)}
prohibited_sequences: [[read, browse]]
intents:
  look: {actions: [read], resources: ["doc:a*"]}
  jot: {actions: [note]}
delegation: {may_call: [helper]}
---
agent: helper
catalogs: [desk]
tools: {note: }
---
agent: recalling
catalogs: [desk]
tools: {load: }
---
agent: lead
catalogs: [desk]
tools: {note: , browse: }
delegation: {may_call: [judge], inherit_session_properties: false}
---
agent: judge
catalogs: [desk]
tools: {note: , browse: }
returns: {required: [done], properties: {done: {type: boolean}}}
---
role: on-task
session: {require_intent: true}
---
agent: supervised
roles: [on-task]
delegation: {may_call: [newcomer]}
---
agent: newcomer
enforcement: monitor
session: {require_intent: true}
---
agent: excused
catalogs: [desk]
tools: {note: , read: }
prohibited_pairs: [[note, read]]
intents:
  both: {actions: [note, read], overrides: [[note, read]]}
  look: {actions: [note, read], deny_resources: ["doc:sealed"]}
---
agent: excusing
catalogs: [desk]
tools: {note: , read: }
intents:
  both: {actions: [note, read]}
delegation: {may_call: [excused]}
---
role: brief
session: {max_steps: 1}
---
agent: hasty
roles: [brief]
catalogs: [desk]
tools: {note: }
delegation: {may_call: [hasty]}
