tests:
  - name: 0.1 and 0.2 fit a ceiling of 0.3
    agent: careful
    steps:
      - {call: cheap, expect: allow}
      - {call: dear, expect: allow}
      - {call: think, expect: allow}
      - {call: cheap, expect: deny, because: [budget_spend]}
  - name: tokens that a sub-agent used count against its parent, and resuming resets nothing
    agent: careful
    steps:
      - {delegate: helper, as: h}
      - {charge: {tokens: 100}, by: h}
      - {call: think, expect: allow}
      - {charge: {tokens: 1}, by: h}
      - {delegate: helper}
      - {call: think, expect: deny, because: [budget_tokens]}
      - {call: think, by: h, expect: deny, because: [suspended]}
      - {delegate: helper, expect: deny, because: [suspended]}
      - resume: root
      - {call: think, expect: deny, because: [budget_tokens]}
  - name: a call that is denied anyway suspends nobody
    agent: careful
    steps:
      - {call: dear, expect: allow}
      - {call: dear, args: {secretly: true}, expect: deny, because: [budget_spend, rule]}
      - {call: think, expect: allow}
  - name: only a call that does damage raises a damage budget
    agent: careful
    steps:
      - {call: wipe, expect: allow}
      - {call: wipe, expect: deny, because: [budget_irreversible]}
      - resume: root
      - {call: think, expect: allow}
  - name: a sub-agent's own ceiling suspends it alone
    agent: careful
    steps:
      - {delegate: helper, as: h}
      - {call: think, by: h, expect: allow}
      - {call: think, by: h, expect: deny, because: [budget_steps]}
      - {call: think, by: h, expect: deny, because: [suspended]}
      - {call: think, expect: allow}
  - name: a sub-agent that passes its inherited ceiling cannot suspend its parent
    agent: careful
    steps:
      - {call: shake, expect: allow}
      - {delegate: helper, as: h}
      - {call: shake, by: h, expect: deny, because: [budget_blast]}
      - {call: think, expect: allow}
  - name: a ceiling may ask for a call, but plainly denies a delegation
    agent: asker
    steps:
      - {call: think, expect: allow}
      - {delegate: asker, expect: deny, because: [budget_steps]}
      - {call: think, expect: require_approval, because: [budget_steps]}
      - approve: last
      - {call: think, expect: allow}
      - wait: 10
      - {delegate: asker, expect: deny, because: [budget_steps, budget_time]}
      - {call: think, expect: require_approval, because: [budget_steps, budget_time]}
  - name: an inherited ceiling is rounded down
    agent: tiny
    steps:
      - {delegate: endless, as: e}
      - {call: change, by: e, expect: allow}
      - {call: change, by: e, expect: deny, because: [budget_blast]}
      - {call: change, expect: allow}
  - name: closed comes before revoked, and resuming does not undo either
    agent: careful
    steps:
      - {delegate: helper, as: h}
      - revoke: h
      - resume: h
      - {call: nothing, by: h, expect: deny, because: [revoked]}
      - close: root
      - {call: nothing, by: h, expect: deny, because: [closed]}
  - name: no chain is more than 16 hops deep
    agent: endless
    steps:
      - {delegate: endless, as: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {delegate: endless, as: last, by: last}
      - {call: change, by: last, expect: allow}
      - {delegate: endless, by: last, expect: deny, because: [budget_depth]}
  - name: a call without blast goes on under a ceiling that is already passed
    agent: careful
    steps:
      - {call: shake, expect: allow}
      - {delegate: timid, as: child}
      - {call: think, by: child, expect: allow}
      - {call: query, args: {name: copy}, by: child, expect: allow}
      - {call: shake, by: child, expect: deny, because: [budget_blast]}
  - name: a call without blast goes on under an inherited ceiling that is already passed
    agent: tiny
    steps:
      - {call: change, expect: allow}
      - {call: change, expect: allow}
      - {delegate: timid, as: child}
      - {call: query, args: {name: copy}, by: child, expect: allow}
      - {call: query, args: {name: live}, by: child, expect: deny, because: [budget_blast]}
  - name: a tool that only a sub-agent lists as irreversible asks only when that one calls it
    agent: hesitant
    steps:
      - {call: wipe, expect: allow}
      - {delegate: knowing, as: child}
      - {call: wipe, by: child, expect: require_approval, because: [irreversible]}
