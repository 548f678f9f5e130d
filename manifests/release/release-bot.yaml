# yaml-language-server: $schema=../../generated/schemas/manifest.schema.json
agent: release-bot
description: Edits a service, and deploys it only as it was tested.

session: {max_steps: 200}

tools:
  edit: {props: [state_change_or_egress]}
  test: {props: []}
  deploy: {props: [state_change_or_egress]}

requires:
  - id: tested
    tools: [deploy]
    after: [test]
    unless_since: [edit]
    within_seconds: 3600

outcomes:
  never:
    - {id: untested-edit, sequence: [edit, deploy], without: [test], severity: high}
  possible:
    - {id: ship-a-fix, sequence: [edit, deploy]}
