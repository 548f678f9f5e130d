# yaml-language-server: $schema=../generated/schemas/manifest.schema.json
global: company
owner: security
description: Binds every agent in this folder.

session:
  max_delegation_depth: 2

rules:
  - id: no-deletes
    tools: ["*delete*"]
    reason: Deleting is for people.

resources:
  "doc:hr/**": {props: [sensitive_data], sensitivity: restricted}
