tests:
  - name: a deploy needs a test that passed since the last edit
    agent: release-bot
    steps:
      - {call: test, failed: true, expect: allow}
      - {call: deploy, expect: deny, because: [prerequisite]}
      - {call: test, result: passed, expect: allow}
      - {call: edit, expect: allow}
      - {call: deploy, expect: deny, because: [prerequisite]}
      - {call: test, result: passed, expect: allow}
      - {call: deploy, expect: allow}

  - name: a test is good for an hour
    agent: release-bot
    steps:
      - {call: test, result: passed, expect: allow}
      - wait: 3600
      - {call: deploy, expect: allow}
      - wait: 1
      - {call: deploy, expect: deny, because: [prerequisite]}
