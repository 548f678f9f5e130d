agent: logical
tools:
  any: {props: [], scope: &any "any(v for v in xs)"}
  field: {props: [], scope: &field "any(v.ok for v in xs)"}
  member: {props: [], scope: &member 'args["x"] in args["xs"]'}
  same: {props: [], scope: &same 'args["x"] == args["y"]'}
  edit: {props: [], cases: [{when: has(force), class: overwrite}]}
rules:
  - {tools: [any], when: *any}
  - {tools: [field], when: *field}
  - {tools: [member], when: *member}
  - {tools: [same], when: *same}
