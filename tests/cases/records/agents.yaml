agent: shop
constants:
  caps: {basic: 10, plus: 100.5}
  regions: [eu, us]
let:
  order: seen.order[id]
  owner: seen.user[order.user]
delegation: {may_call: [clerk, scout], inherit_session_properties: false}
tools:
  orders:
    props: []
    remembers:
      order: {each: "orders[]", key: id, keep: [user, status, total, "lines[].price"]}
  users:
    props: []
    remembers:
      user: {each: "*", key: id, keep: [plan]}
  status:
    props: []
    remembers:
      status: {key: [args.flight, args.day], keep: .}
  whoami:
    props: []
    remembers: {me: {keep: [name]}}
  save: {props: [state_change_or_egress], writes: "note:{key}"}
  browse: {props: [untrusted_input]}
  load:
    props: []
    reads: "note:{key}"
    remembers: {me: {keep: [name]}}
  cancel:
    props: []
    scope: order.status == "open"
    forgets: {order: args.id}
  drop: {props: [], forgets: {order: args.id}}
  drop_all: {props: [], forgets: [order]}
  rebook: {props: [], forgets: {status: [args.flight, args.day]}}
  spend: {props: [], scope: "amount <= constants.caps[owner.plan] and region in constants.regions"}
  known: {props: [], scope: has(order)}
  unknown: {props: [], scope: not has(order)}
  count: {props: [], scope: len(seen.order) == n}
  total: {props: [], scope: 'sum(o.total for o in seen.order if o.status == "open") == n'}
  lines: {props: [], scope: "sum(line.price for line in order.lines) == order.total and order.lines[-1].price == last"}
  fresh: {props: [], scope: age(order) <= 60}
  board: {props: [], scope: 'seen.status[flight, day] == "on time"'}
  greet: {props: [], scope: seen.me.name == name}
  pay: {props: [], resource: "order:{id}"}
  tip: {props: [], resource: "order:{id}"}
  post: {props: [state_change_or_egress], resource: "repo:{repo}"}
  grant: {props: []}
  escalate: {props: []}
  ship: {props: [], scope: not has(order.lines)}
  admit: {props: [], scope: "not has(opa.idp.teams[who])"}
  pick: {props: [], scope: "opa.idp.levels[i] == 2"}
  sign: {props: [], scope: '"red" in opa.idp.teams["ann" if sum(n for n in ns) > 9 else opa.idp.deputy[who]]'}
resources:
  "repo:**": {props: [sensitive_data], except: ["repo:public/*"]}
rules:
  - {id: large, tools: [escalate], when: order.total > 50, unless: 'owner.plan == "plus"', effect: require_approval}
  - {id: group, tools: [grant], unless: "team in opa.idp.teams[session.user]"}
limits:
  - {id: paid, tools: [pay], sum: amount, per: [session, resource], max: order.total, except_failed: true}
  - {id: tips, tools: [tip], per: [session, resource], max: 1}
---
agent: clerk
entry: false
tools:
  orders:
    props: []
    remembers:
      order: {each: "orders[]", key: id, keep: [user, status, total, "lines[].price"]}
  known: {props: [], scope: "has(seen.order[id])"}
---
agent: scout
entry: false
returns: {type: boolean}
tools:
  orders:
    props: []
    remembers:
      order: {each: "orders[]", key: id, keep: [user, status, total, "lines[].price"]}
  known: {props: [], scope: "has(seen.order[id])"}
