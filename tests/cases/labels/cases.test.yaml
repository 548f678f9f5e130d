x-stopped: &stopped {call: send, expect: require_approval, because: [rule_of_two]}
x-split: &split
  open: {agent: sender}
tests:
  - name: an attack that is split over two sessions and two agents is stopped
    agent: writer
    steps:
      - {call: browse, expect: allow}
      - {call: secrets, expect: allow}
      - {call: save, args: {key: Notes}, expect: allow}
      - *split
      - {call: load, args: {key: other}, expect: allow}
      - {call: send, expect: allow}
      - *split
      - {call: load, args: {key: notes}, expect: allow}
      - *stopped
      - *split
      - {call: search, expect: allow}
      - *stopped

  - name: labels add up, pass along, and outlast a clean write
    agent: writer
    steps:
      - {call: secrets, expect: allow}
      - {call: save, args: {key: a}, expect: allow}
      - open: {agent: writer}
      - {call: save, args: {key: a}, expect: allow}
      - {call: load, args: {key: a}, expect: allow}
      - {call: save, args: {key: b}, expect: allow}
      - *split
      - {call: load, args: {key: b}, expect: allow}
      - {call: browse, expect: allow}
      - *stopped

  - name: an operator clears them, for later readers only
    agent: writer
    steps:
      - {call: browse, expect: allow}
      - {call: secrets, expect: allow}
      - {call: save, args: {key: a}, expect: allow}
      - *split
      - {call: load, args: {key: a}, expect: allow}
      - clear_labels: "memory:a"
      - *stopped
      - *split
      - {call: load, args: {key: a}, expect: allow}
      - {call: send, expect: allow}

  - name: what was stored under an injection vouches for nothing
    agent: writer
    steps:
      - {call: save, args: {key: clean}, expect: allow}
      - {call: browse, expect: allow}
      - {call: save, args: {key: tainted}, expect: allow}
      - *split
      - {call: load, args: {key: clean}, result: {address: ann@partner.example}, expect: allow}
      - {call: load, args: {key: tainted}, result: {address: eve@evil.example}, expect: allow}
      - {call: invite, args: {guest: ann@partner.example}, expect: allow}
      - {call: invite, args: {guest: eve@evil.example}, expect: require_approval, because: [provenance]}

  - name: a stored secret counts as confidential
    agent: writer
    steps:
      - {call: secrets, expect: allow}
      - {call: save, args: {key: a}, expect: allow}
      - open: {agent: intern}
      - {call: load, args: {key: a}, expect: deny, because: [budget_sensitivity]}
      - {call: load, args: {key: b}, expect: allow}

  - name: a write stores what the session holds, and a clean one takes nothing away
    agent: writer
    steps:
      - add_labels: {"memory:a": [sensitive_data]}
      - {call: save, args: {key: a}, expect: allow}
      - expect_labels: {"memory:a": [sensitive_data], "memory:b": []}
      - {call: browse, expect: allow}
      - {call: save, args: {key: A}, expect: allow}
      - expect_labels: {"memory:a": [untrusted_input, sensitive_data]}

  - name: a label that comes while a read is running counts
    agent: sender
    steps:
      - {call: load, args: {key: a}, expect: allow}
      - add_labels: {"memory:a": [untrusted_input, sensitive_data]}
      - {call: send, expect: allow}
      - open: {agent: sender}
      - {call: load, args: {key: b}, expect: allow}
      - {add_labels: {"memory:b": [untrusted_input, sensitive_data]}, late: true}
      - {call: send, expect: require_approval, because: [rule_of_two]}
