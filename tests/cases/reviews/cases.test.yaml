x-large: &large {call: pay, facts: {large: true}}
tests:
  - name: a sub-agent's role asks about what its parent lists, and shortens the approval
    agent: trusted
    steps:
      - {call: pay, expect: allow}
      - {delegate: watched, as: w}
      - {call: pay, by: w, expect: require_approval, because: [irreversible]}
      - approve: last
      - wait: 10
      - {call: pay, by: w, expect: require_approval}
  - name: an approval waits for the admission that needs it
    agent: trusted
    steps:
      - {<<: *large, expect: require_approval}
      - approve: last
      - {call: pay, expect: allow}
      - wait: 999
      - {<<: *large, expect: allow}
  - name: a rejected call stays denied, even when it would no longer ask
    agent: trusted
    steps:
      - {<<: *large, expect: require_approval}
      - reject: last
      - {call: pay, expect: deny, because: [approval_rejected]}
      - {call: pay, args: {to: another}, expect: allow}
      - wait: 100000
      - {<<: *large, expect: deny, because: [approval_rejected]}
  - name: a required intent must be one that is enforced
    agent: trusted
    steps:
      - {delegate: focused, expect: deny, because: [intent]}
      - {open: {agent: focused}, expect: deny, because: [intent]}
      - open: {agent: focused, intent: {actions: []}}
      - open: {agent: trusted, intent: logged}
      - {call: pay, expect: allow, because: [intent]}
      - {delegate: focused, expect: deny, because: [intent]}
      - open: {agent: trusted, intent: browse}
      - {delegate: focused}
      - {call: pay, expect: require_approval, because: [intent]}
      - {open: {agent: trusted, intent: nonesuch}, expect: deny, because: [intent]}
      - {open: {agent: nobody}, expect: deny, because: [unknown_agent]}
  - name: an agent can refuse inline intents, also as a sub-agent
    agent: scripted
    steps:
      - {call: pay, expect: allow}
      - open: {agent: scripted, intent: browse}
      - {call: pay, expect: deny, because: [intent]}
      - {open: {agent: scripted, intent: {actions: [pay]}}, expect: deny, because: [intent]}
      - open: {agent: improviser, intent: {actions: [look]}}
      - {delegate: scripted, expect: deny, because: [intent]}
      - open: {agent: improviser}
      - {delegate: scripted}
  - name: a role that reviews what others list leaves the other tools alone
    agent: trusted
    steps:
      - {delegate: watched, as: child}
      - {call: look, by: child, expect: allow}
