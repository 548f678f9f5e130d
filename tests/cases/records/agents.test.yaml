x-list: &list
  call: orders
  result:
    orders:
      - {id: A, user: u1, status: open, total: 0.3, lines: [{price: 0.1}, {price: 0.2}]}
      - {id: 7, user: u2, status: open, total: 60}
      - {id: B, user: u1, status: closed, total: 80}
      - {user: u1, status: open, total: 1}
      - {id: 1.5, status: open}
  expect: allow
x-users: &users {call: users, result: {a: {id: u1, plan: basic}, b: {id: u2, plan: plus}}, expect: allow}

tests:
  - name: keys are text or whole numbers, and are compared exactly
    agent: shop
    steps:
      - {call: count, args: {n: 0}, expect: allow}
      - {call: unknown, args: {id: A}, expect: allow}
      - *list
      - {call: count, args: {n: 3}, expect: allow}
      - {call: known, args: {id: A}, expect: allow}
      - {call: known, args: {id: 7}, expect: allow}
      - {call: known, args: '{"id": 7.0}', expect: allow}
      - {call: known, args: {id: "7"}, expect: deny, because: [condition]}
      - {call: known, args: {id: a}, expect: deny}
      - {call: unknown, args: {id: a}, expect: allow}
      - {call: unknown, expect: deny}
      - {call: unknown, args: {id: [A]}, expect: deny}
      - {call: unknown, args: {id: 1.5}, expect: deny}

  - name: a field is known to be missing only from a record that is there
    agent: shop
    steps:
      - {call: ship, args: {id: B}, expect: deny}
      - *list
      - {call: ship, args: {id: B}, expect: allow}
      - {call: ship, args: {id: A}, expect: deny}

  - name: a key may come from another record
    agent: shop
    steps:
      - *list
      - {call: spend, args: {id: 7, amount: 1, region: eu}, expect: deny}
      - *users
      - {call: spend, args: {id: 7, amount: 100.5, region: eu}, expect: allow}
      - {call: spend, args: {id: A, amount: 10.01, region: eu}, expect: deny}
      - {call: spend, args: {id: A, amount: 10, region: asia}, expect: deny}

  - name: sums are exact, and a kept path that is absent is undetermined
    agent: shop
    steps:
      - *list
      - {call: total, args: {n: 60.3}, expect: allow}
      - {call: lines, args: {id: A, last: 0.2}, expect: allow}
      - {call: lines, args: {id: A, last: 0.1}, expect: deny}
      - {call: lines, args: {id: 7, last: 0.2}, expect: deny}

  - name: the newest record replaces the older one whole, and a failed call leaves it
    agent: shop
    steps:
      - *list
      - {call: orders, result: {orders: [{id: A, user: u1}]}, expect: allow}
      - {call: cancel, args: {id: A}, expect: deny}
      - {call: orders, failed: true, result: {orders: [{id: B, status: open}]}, expect: allow}
      - {call: cancel, args: {id: B}, expect: deny}
      - {call: orders, result: {orders: nothing}, expect: allow}
      - {call: count, args: {n: 3}, expect: allow}

  - name: forgetting takes other spellings too, and a key that cannot be read takes the kind
    agent: shop
    steps:
      - *list
      - {call: drop, args: {id: " a"}, expect: allow}
      - {call: known, args: {id: A}, expect: deny}
      - {call: drop, args: {id: "7"}, expect: allow}
      - {call: count, args: {n: 1}, expect: allow}
      - {call: drop, args: {id: [Z]}, expect: allow}
      - {call: count, args: {n: 0}, expect: allow}
      - *list
      - {call: cancel, args: {id: B}, expect: deny}
      - {call: count, args: {n: 3}, expect: allow}
      - {call: drop_all, expect: allow}
      - {call: count, args: {n: 0}, expect: allow}

  - name: a compound key, and a plain value
    agent: shop
    steps:
      - {call: status, args: {flight: F1, day: mon}, result: on time, expect: allow}
      - {call: status, args: {flight: F1, day: tue}, result: on time, expect: allow}
      - {call: board, args: {flight: mon, day: F1}, expect: deny}
      - {call: rebook, args: {flight: F1, day: tue}, expect: allow}
      - {call: board, args: {flight: F1, day: mon}, expect: allow}
      - {call: board, args: {flight: F1, day: tue}, expect: deny}

  - name: a record ages from its call's admission
    agent: shop
    steps:
      - *list
      - wait: 60
      - {call: fresh, args: {id: A}, expect: allow}
      - wait: 0.000001
      - {call: fresh, args: {id: A}, expect: deny}

  - name: nothing is remembered of what was stored under an injection
    agent: shop
    steps:
      - {call: load, args: {key: k}, result: {name: Ann}, expect: allow}
      - {call: greet, args: {name: Ann}, expect: allow}
      - {call: browse, expect: allow}
      - {call: save, args: {key: k}, expect: allow}
      - open: {agent: shop}
      - {call: load, args: {key: k}, result: {name: Eve}, expect: allow}
      - {call: greet, args: {name: Eve}, expect: deny}

  - name: principals share records, but those of a confined one stay with it
    agent: shop
    steps:
      - {delegate: clerk, as: clerk}
      - {delegate: scout, as: scout}
      - {call: orders, by: scout, result: {orders: [{id: S}]}, expect: allow}
      - {call: orders, by: clerk, result: {orders: [{id: C}]}, expect: allow}
      - {call: known, args: {id: C}, expect: allow}
      - {call: known, by: scout, args: {id: C}, expect: allow}
      - {call: known, by: scout, args: {id: S}, expect: allow}
      - {call: known, args: {id: S}, expect: deny}
      - {call: known, by: clerk, args: {id: S}, expect: deny}

  - name: when and unless must both point to firing, and an approval is bound to the records that were read
    agent: shop
    steps:
      - *list
      - *users
      - {call: escalate, args: {id: A}, expect: allow}
      - {call: escalate, args: {id: 7}, expect: allow}
      - {call: escalate, args: {id: B}, expect: require_approval, because: [rule]}
      - approve: last
      - {call: orders, result: {orders: [{id: B, user: u1, total: 8000}]}, expect: allow}
      - {call: escalate, args: {id: B}, expect: require_approval}
      - approve: last
      - {call: orders, result: {orders: [{id: B, user: u1, total: 8000}]}, expect: allow}
      - {call: escalate, args: {id: B}, expect: allow}

  - name: a maximum comes from a record, and a failed call is taken off only where the limit says so
    agent: shop
    steps:
      - {call: pay, args: {id: B, amount: 0}, expect: deny, because: [limit]}
      - *list
      - {call: pay, args: {id: B, amount: 80}, failed: true, expect: allow}
      - {call: pay, args: {id: B, amount: 80}, expect: allow}
      - {call: pay, args: {id: B, amount: 0.01}, expect: deny, because: [limit]}
      - {call: pay, args: {id: A, amount: 0.3}, expect: allow}
      - {call: tip, args: {id: B}, failed: true, expect: allow}
      - {call: tip, args: {id: B}, expect: deny, because: [limit]}
      - {call: tip, args: {id: A}, expect: allow}
      - open: {agent: shop}
      - {call: tip, args: {id: B}, expect: allow}

  - name: a risk spares the resources that it excepts
    agent: shop
    steps:
      - {call: browse, expect: allow}
      - {call: post, args: {repo: public/site}, expect: allow}
      - {call: post, args: {repo: [public/site, core]}, expect: require_approval, because: [rule_of_two]}
      - {call: post, args: {repo: PUBLIC/site}, expect: require_approval}

  - name: the company's data decides, and a missing document goes against the call
    agent: shop
    user: ann
    opa: {idp: {teams: {ann: [red], "7": []}, levels: [1, 2], deputy: {kim: ann}}}
    steps:
      - {call: grant, args: {team: red}, expect: allow}
      - {call: grant, args: {team: blue}, expect: deny, because: [rule]}
      - {call: admit, args: {who: bob}, expect: allow}
      - {call: admit, args: {who: ann}, expect: deny}
      - {call: admit, args: {who: [ann]}, expect: deny}
      - {call: admit, args: {who: 7}, expect: deny}
      - {call: pick, args: {i: -1}, expect: allow}
      - {call: pick, args: {i: 0}, expect: deny}
      - {call: sign, args: {ns: [5, 5]}, expect: allow}
      - {call: sign, args: {ns: [5], who: kim}, expect: allow}
      - {call: sign, args: {ns: [5], who: bob}, expect: deny}
      - open: {agent: shop, user: bob}
      - {call: grant, args: {team: red}, expect: deny, because: [rule]}
