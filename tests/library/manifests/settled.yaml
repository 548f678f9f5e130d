agent: plain
session: {cross_domain: false, max_wall_clock_seconds: 60}
properties: {allowed_pairs: [[sensitive_data, state_change_or_egress]]}
tools:
  glance: {props: [sensitive_data], domain: office}
  act: {props: [state_change_or_egress]}
  idle: {props: [], resource: []}
intents:
  look: {actions: [glance, idle], resources: ["doc:a"]}
delegation: {may_call: [plainer]}
---
agent: plainer
tools:
  act: {props: [state_change_or_egress]}
