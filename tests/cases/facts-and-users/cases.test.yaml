x-asks: &asks {expect: require_approval}
tests:
  - name: an approval is bound to the facts that the rule read, and to no others
    agent: payer
    steps:
      - {<<: *asks, call: pay, facts: {amount: 101, seen_at: 1}}
      - approve: last
      - {<<: *asks, call: pay, facts: {amount: 1000000, seen_at: 1}}
      - approve: last
      - {call: pay, facts: {seen_at: 2, amount: 1000000.0}, expect: allow}
  - name: a fact that was missing is bound too
    agent: payer
    steps:
      - {<<: *asks, call: pay}
      - approve: last
      - {<<: *asks, call: pay, facts: {amount: 1000000}}
  - name: and so is each item of a list
    agent: payer
    steps:
      - {<<: *asks, call: pay_many, facts: {invoices: [{amount: 101}, {amount: 1}]}}
      - approve: last
      - {<<: *asks, call: pay_many, facts: {invoices: [{amount: 101}, {amount: 99}]}}
      - approve: last
      - {<<: *asks, call: pay_many, facts: {invoices: [{amount: 101}, {amount: 99}, {}]}}
      - approve: last
      - {call: pay_many, facts: {invoices: [{amount: 101, seen_at: 2}, {amount: 99}, {}]}, expect: allow}
  - name: the facts that chose the class count for a rule on that class
    agent: payer
    steps:
      - {<<: *asks, call: refund, facts: {amount: 101}}
      - approve: last
      - {<<: *asks, call: refund, facts: {amount: 1000000}}
  - name: and those of an exemption for the Rule of Two
    agent: payer
    steps:
      - {<<: *asks, call: share, facts: {readers: 3}}
      - approve: last
      - {<<: *asks, call: share, facts: {readers: 3000, seen_at: 1}}
      - approve: last
      - {call: share, facts: {readers: 3000, seen_at: 2}, expect: allow}
  - name: a finding that reads no facts is bound to none
    agent: payer
    steps:
      - {<<: *asks, call: publish, facts: {ready: true, revision: 1}}
      - approve: last
      - {call: publish, facts: {ready: true, revision: 2}, expect: allow}
  - name: the facts that chose the class count for a pair, and for no finding that ignores the class
    agent: careful
    steps:
      - {<<: *asks, call: wipe, facts: {amount: 1}}
      - approve: last
      - {call: wipe, facts: {amount: 2}, expect: allow}
      - {call: start, expect: allow}
      - {<<: *asks, call: move, facts: {amount: 101}}
      - approve: last
      - {<<: *asks, call: move, facts: {amount: 1000000}}
  - name: a fact may change that only another rule reads, or that is named as an argument is
    agent: careful
    steps:
      - {<<: *asks, call: edit, args: {amount: 1}, facts: {amount: 1}}
      - approve: last
      - {call: edit, args: {amount: 1}, facts: {amount: 2, locked: null}, expect: allow}
  - name: and so may one that an exemption for another class reads
    agent: careful
    steps:
      - {<<: *asks, call: share, facts: {amount: 5}}
      - approve: last
      - {call: share, facts: {amount: 6}, expect: allow}
  - name: a grant covers other facts, as it does other arguments
    agent: payer
    steps:
      - {<<: *asks, call: pay, args: {invoice: 1}, facts: {amount: 101}}
      - {approve: last, grant: true}
      - {call: pay, args: {invoice: 2}, facts: {amount: 102}, expect: allow}
  - name: a rejection outlasts the facts that made the call ask
    agent: payer
    steps:
      - {<<: *asks, call: pay, facts: {amount: 101}}
      - reject: last
      - {call: pay, facts: {amount: 1}, expect: deny, because: [approval_rejected]}

  - name: session.user is the session's user, unless the context has that key
    agent: own-records
    user: u1
    steps:
      - {call: get, args: {user_id: u1}, expect: allow}
      - {call: get, args: {user_id: u2}, expect: deny, because: [condition]}
      - open: {agent: own-records, user: u1, context: {user: u2}}
      - {call: get, args: {user_id: u1}, expect: deny}
      - {call: get, args: {user_id: u2}, expect: allow}
      - open: {agent: own-records}
      - {call: get, args: {user_id: u1}, expect: deny}
  - name: exclude_user needs a user, and the context cannot stand in
    agent: four-eyes
    user: uma
    steps:
      - {open: {agent: four-eyes}, expect: deny, because: [user_required]}
      - {open: {agent: four-eyes, context: {user: uma}}, expect: deny, because: [user_required]}
      - {open: {agent: rolling-out}, expect: deny, because: [user_required]}
  - name: so does a sub-agent that brings it into force
    agent: own-records
    steps:
      - {delegate: four-eyes, expect: deny, because: [user_required]}
      - open: {agent: own-records, user: uma}
      - {delegate: four-eyes}
