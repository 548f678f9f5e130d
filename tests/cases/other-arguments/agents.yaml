agent: mailer
provenance:
  kinds:
    email: {allow: ["*@corp.example", "*@müller.example"]}
    url: {allow: [corp.example, "*.bücher.example"]}
    method: {}
properties: {exempt: [{when: vouched()}]}
tools:
  inbox: {props: [untrusted_input, sensitive_data]}
  notify: {props: [], recipients: ["*@corp.example"], ignore_args: [why]}
  notify_known: {props: [], recipients: contacts_only}
  notify_closed: {props: [], recipients: ["*@corp.example"], args: {properties: {to: {}, from: {}}}}
  notify_open:
    props: []
    recipients: ["*@corp.example"]
    args: {properties: {to: {}}, additionalProperties: true}
  notify_nested:
    props: []
    recipients: ["*@corp.example"]
    args:
      properties: {to: {}, options: {$ref: "#/$defs/options"}}
      $defs: {options: {type: object, properties: {from: {}, tries: {maximum: 3}}}}
  send_nested:
    props: []
    trusted_args: {message.to: email}
    args: {properties: {message: {type: object, properties: {to: {type: string}}}}}
  send: {props: [state_change_or_egress], trusted_args: {to: email}, text_args: [body]}
  fetch: {props: [], trusted_args: {url: url}}
  profile:
    props: []
    vouches: [{kind: method, field: "methods.*.id", only_if: {source: card}}, {kind: email, field: "contacts.*"}]
  pay: {props: [], trusted_args: {method: method}}
---
agent: pusher
roles: [careful]
tools:
  push: {props: []}
  pull: {props: []}
  edit: {props: []}
  pay: {props: []}
properties: {exempt: [{tools: [edit], when: dry_run == true}]}
rules:
  - {tools: [push], when: has(force) and force == true}
  - {tools: [push], when: 'has(refs) and any(has(ref.delete) for ref in refs)'}
limits: [{tools: [pay], sum: amount, max: 100}]
---
role: careful
rules: [{tools: [push], when: 'has(Force) and Force == "yes"'}]
---
agent: surfer
egress: {allow: [corp.example, bücher.example]}
provenance: {kinds: {url: {allow: ["*"]}}}
tools:
  get: {props: [], resource: "host:{url|host}", trusted_args: {url: url}}
  visit: {props: [], resource: "site:{url|host}"}
  fetch: {props: [], trusted_args: {url: url}}
