x-secret: &secret {call: open, args: {path: /secret/a}}
x-fixture: &fixture {call: open, args: {path: /secret/fixtures/a}}
x-asks: &asks {expect: require_approval, because: [rule_of_two]}
tests:
  - name: a role's resources do not raise a call into another policy's scope.data
    agent: listed
    steps: [{call: open, args: {path: /a}, expect: deny, because: [data_scope]}]
  - name: a policy's own resources do, and a lower level from a role changes nothing
    agent: listed-by-itself
    steps: [{<<: *secret, expect: allow}]
  - name: one role does not raise a call past the level that another gives it
    agent: with-a-gap
    steps:
      - {call: open, args: {path: /a}, expect: allow}
      - {<<: *secret, expect: deny, because: [data_scope]}

  - name: a property that a role brought in early does not spare the tool that would have added it
    agent: single
    steps:
      - {call: browse, expect: allow}
      - {<<: *fixture, expect: allow}
      - {<<: *asks, call: look_up}
      - approve: last
      - {call: look_up, expect: allow}
      - {call: look_up, args: {again: true}, expect: allow}
      - {<<: *secret, expect: allow}
  - name: the same source does not ask twice
    agent: single
    steps:
      - {call: browse, expect: allow}
      - {<<: [*secret, *asks]}
      - approve: last
      - {<<: *secret, expect: allow}
      - {call: open, args: {path: /secret/b}, expect: allow}
  - name: nor does that property spare the tool by way of a label
    agent: single
    steps:
      - {<<: *fixture, expect: allow}
      - {call: save, args: {key: k}, expect: allow}
      - {call: recall, args: {key: k}, expect: allow}
      - {<<: *asks, call: browse}
      - approve: last
      - {call: browse, expect: allow}
      - {call: recall, args: {key: k}, expect: allow}
      - {<<: *asks, call: look_up}
  - name: nor inside a hand-off
    agent: hands-off
    steps:
      - {call: look_up, expect: allow}
      - {delegate: reader, as: r}
      - {call: open, by: r, args: {path: /downloads/a}, expect: allow}
      - {<<: *asks, call: browse, by: r}

  - name: a role does not lengthen the approval of another policy's finding
    agent: payer
    steps:
      - {call: pay, expect: require_approval}
      - approve: last
      - wait: 300
      - {call: pay, expect: require_approval}
  - name: it does set the time for its own
    agent: payer
    steps:
      - {call: browse, expect: require_approval}
      - approve: last
      - wait: 3599
      - {call: browse, expect: allow}
  - name: the root agent sets it for every finding
    agent: patient-itself
    steps:
      - {call: post, expect: require_approval}
      - approve: last
      - wait: 3599
      - {call: post, expect: allow}

  - name: a role's question does not lift a denial for style
    agent: terse
    steps:
      - {call: post, args: {body: Short and plain.}, expect: require_approval}
      - call: post
        args:
          body: >-
            one two three four five six seven eight nine ten one two three four five six seven eight nine ten
            one two three four five six seven eight nine ten one two three four five six seven eight nine ten
            one two three four five six seven eight nine ten one two three four five six seven eight nine ten
        expect: deny
        because: [style]

  - name: a sub-agent's terms do not lift the check of an agent above it that may call the tool
    agent: top
    steps:
      - {delegate: middle, as: m}
      - {call: send, by: m, args: {to: eve@evil.example}, expect: require_approval}
      - {delegate: trusting, by: m, as: t}
      - {call: send, by: t, args: {to: eve@evil.example}, expect: require_approval, because: [provenance]}
  - name: a sub-agent's doubt does not lift a rule that fires on vouched()
    agent: contrary
    steps:
      - {call: send, args: {to: kim@corp.example}, expect: deny, because: [rule]}
      - {call: send, args: {to: "a%b@corp.example"}, expect: require_approval, because: [provenance]}
      - {delegate: doubting, as: d}
      - {call: send, by: d, args: {to: kim@corp.example}, expect: deny, because: [rule]}
