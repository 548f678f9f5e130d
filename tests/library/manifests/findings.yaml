agent: narrow
session: {max_sensitivity: confidential}
scope: {resources: ["doc:*"], deny: ["doc:sealed"], data: [public, internal]}
resources: {"doc:pay": {sensitivity: confidential}, "doc:keys": {sensitivity: restricted}}
tools:
  open: {props: [], resource: "doc:{id}"}
---
agent: mailing
tools:
  mail: {props: [], recipients: ["*@corp.example"]}
  reply: {props: [], recipients: contacts_only}
