x-over: &over {expect: deny, because: [limit]}
tests:
  - name: a sum holds over a user's sessions, and a window slides
    agent: desk
    user: ann
    steps:
      - {call: pay, args: {invoice: 1, amount: 9000}, expect: allow}
      - {call: pay, args: {invoice: 2, amount: 9000}, <<: *over}
      - wait: 3600
      - open: {agent: desk, user: Ann}
      - {call: pay, args: {invoice: 2, amount: 1000}, expect: allow}
      - {call: pay, args: {invoice: 3, amount: 0.000001}, <<: *over}
      - wait: 82799
      - {call: pay, args: {invoice: 3, amount: 9000}, <<: *over}
      - wait: 1
      - {call: pay, args: {invoice: 3, amount: 9001}, <<: *over}
      - {call: pay, args: {invoice: 3, amount: 9000}, expect: allow}
      - open: {agent: desk, user: bob}
      - {call: pay, args: {invoice: 4, amount: 10000}, expect: allow}

  - name: an amount that is missing, mistyped or negative fails, and decimals add exactly
    agent: desk
    steps:
      - {call: pay, args: {invoice: 1}, <<: *over}
      - {call: pay, args: {invoice: 1, amount: "5"}, <<: *over}
      - {call: pay, args: {invoice: 1, amount: true}, <<: *over}
      - {call: pay, args: {invoice: 1, amount: [5]}, <<: *over}
      - {call: pay, args: {invoice: 1, amount: -5}, <<: *over}
      - {call: pay, args: {invoice: 1, amount: 1e300}, <<: *over}
      - {call: pay, args: {invoice: 1, amount: 5, Amount: 50000}, expect: deny, because: [invalid_arguments]}
      - {call: tip, args: {tips: [{amount: 0.1}, {}]}, <<: *over}
      - {call: tip, args: {tips: [{amount: 0.1}, {amount: 0.2}]}, expect: allow}
      - {call: tip, args: {tips: [{amount: 0.01}]}, <<: *over}

  - name: each invoice is paid once, in whatever session and spelling
    agent: desk
    steps:
      - {call: pay, args: {invoice: a, amount: 1}, expect: allow}
      - open: {agent: desk}
      - {call: pay, args: {invoice: A, amount: 1}, <<: *over}
      - {call: pay, args: {invoice: [b, a], amount: 1}, <<: *over}
      - {call: pay, args: {invoice: " \uff41\u200b", amount: 1}, <<: *over}
      - {call: pay, args: {invoice: b, amount: 1}, expect: allow}

  - name: one repository a session, sub-agents included
    agent: desk
    steps:
      - {call: clone, args: {name: [a, b]}, expect: require_approval, because: [limit]}
      - {call: clone, args: {name: a}, expect: allow}
      - {call: clone, args: {name: a}, expect: allow}
      - {delegate: helper, as: helper}
      - {call: clone, args: {name: b}, by: helper, expect: require_approval, because: [limit]}
      - approve: last
      - {call: clone, args: {name: b}, by: helper, expect: allow}
      - {call: clone, args: {name: b}, expect: allow}
      - open: {agent: desk}
      - {call: clone, args: {name: c}, expect: allow}

  - name: a call counts for each agent of its chain, and only by the class that it has
    agent: desk
    steps:
      - {call: mail, args: {draft: true}, expect: allow}
      - {call: mail, expect: allow}
      - {delegate: helper, as: helper}
      - {call: mail, by: helper, expect: allow}
      - {call: mail, by: helper, <<: *over}
      - {call: mail, args: {draft: true}, expect: allow}
      - open: {agent: helper}
      - {call: mail, expect: allow}
      - {call: mail, <<: *over}
      - wait: 60
      - {call: mail, expect: allow}
