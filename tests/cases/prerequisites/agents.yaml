agent: ops
delegation: {may_call: [deployer]}
tools:
  check: {props: [], class: review}
  audit: {props: [], class: review}
  edit: {props: []}
  pay: {props: []}
  code: {props: []}
  wire: {props: []}
  deploy: {props: []}
  test: {props: []}
  publish: {props: []}
requires:
  - {id: checked, tools: [pay], after: [review], same: [to, amount], once: true}
  - {id: second-factor, tools: [wire], after: [code], within_seconds: 300, once: true}
  - {id: reviewed, classes: [publish], after: [review], unless_since: [edit], effect: require_approval}
---
agent: deployer
entry: false
tools:
  deploy: {props: []}
  test: {props: []}
requires:
  - {tools: [deploy], after: [test]}
---
agent: alone
classes: [sign]
tools:
  deploy: {props: []}
requires:
  - {tools: [deploy], after: [sign]}
