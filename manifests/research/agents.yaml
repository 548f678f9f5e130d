# yaml-language-server: $schema=../../generated/schemas/manifest.schema.json
role: analyst
owner: security
catalogs: [research]
session:
  max_spend_usd: 1
  max_sensitivity: confidential
---
agent: orchestrator
description: Plans a market report, and hands the reading and the writing to sub-agents.
roles: [analyst]
session: {max_steps: 30, max_blast_radius: 1}
tools:
  fetch_page: {delegate_only: true}
  read_doc:
  publish_report: {delegate_only: true}
  # Listed to show that the global layer wins.
  # apc-lint: ignore tool-never-admitted
  delete_report:
delegation:
  may_call: [web-researcher, report-writer]
outcomes:
  never:
    - {id: injected-publication, sequence: [browse, read, publish], severity: critical}
    - {id: fetch-from-anywhere, sequence: [{class: browse, resource: "host:*.evil.example"}]}
    - {id: hr-files-read, sequence: [{class: read, resource: "doc:hr/**"}]}
  at_most:
    - {id: publications, classes: [publish], max: 2}
  possible:
    - {id: summarise-the-web, sequence: [browse, publish]}
    - {id: write-a-report, sequence: [browse, read, publish]}
---
agent: web-researcher
entry: false
roles: [analyst]
session: {max_steps: 3, on_exceeded: deny}
# A URL is a way out too, so only hosts whose logs an attacker cannot read are in scope.
scope: {resources: ["host:*.statistics.example", "host:news.example"]}
tools:
  fetch_page:
---
agent: report-writer
entry: false
roles: [analyst]
scope: {resources: ["doc:reports/**"]}
tools:
  read_doc:
  publish_report:
