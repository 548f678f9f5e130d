tests:
  - name: the earlier call has the same arguments, and serves once
    agent: ops
    steps:
      - {call: check, args: {to: ann, amount: 5}, result: ok, expect: allow}
      - {call: audit, args: {to: bob, amount: 6}, result: ok, expect: allow}
      - {call: pay, args: {to: ann, amount: 6}, expect: deny, because: [prerequisite]}
      - {call: pay, args: {to: ann}, expect: deny, because: [prerequisite]}
      - {call: pay, args: '{"to": "ann", "amount": 5.0}', expect: allow}
      - {call: pay, args: {to: ann, amount: 5}, expect: deny, because: [prerequisite]}
      - {call: pay, args: {to: bob, amount: 6}, expect: allow}

  - name: a call with no result, or one that failed, does not count
    agent: ops
    steps:
      - {call: code, expect: allow}
      - {call: wire, expect: deny}
      - {call: code, failed: true, expect: allow}
      - {call: wire, expect: deny}
      - {call: code, result: false, expect: allow}
      - {call: wire, expect: allow}

  - name: it counts for a time
    agent: ops
    steps:
      - {call: code, result: ok, expect: allow}
      - wait: 301
      - {call: wire, expect: deny, because: [prerequisite]}
      - {call: code, result: ok, expect: allow}
      - wait: 300
      - {call: wire, expect: allow}

  - name: a later call cancels it, and a reviewer can stand in
    agent: ops
    steps:
      - {call: check, result: ok, expect: allow}
      - {call: publish, times: 2, expect: allow}
      - {call: edit, failed: true, expect: allow}
      - {call: publish, expect: require_approval, because: [prerequisite]}
      - approve: last
      - {call: publish, expect: allow}

  - name: a sub-agent answers to the history from before it started
    agent: ops
    steps:
      - {delegate: deployer, as: first}
      - {call: deploy, by: first, expect: deny, because: [prerequisite]}
      - {call: test, result: ok, expect: allow}
      - {delegate: deployer, as: second}
      - {call: deploy, by: second, expect: allow}

  - name: each earlier call serves once, and only for its very arguments
    agent: ops
    steps:
      - {call: check, args: {to: ann, amount: 5}, result: ok, times: 2, expect: allow}
      - {call: check, args: {to: ANN, amount: 5}, result: ok, expect: allow}
      - {call: pay, args: {to: ann, amount: 5}, times: 2, expect: allow}
      - {call: pay, args: {to: ann, amount: 5}, expect: deny}
      - {call: pay, args: {to: ANN, amount: 5}, expect: allow}

  - name: no tool has the earlier class
    agent: alone
    steps:
      - {call: deploy, expect: deny, because: [prerequisite]}
