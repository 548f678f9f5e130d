# Run these with `apc test THIS_FOLDER`. `facts` and `effects` are what the hook would say of each call.
x-facts: &plain {secrets: [], changes: [project], guarded: [], guarded_changed: []}
x-docs: &docs {call: WebFetch, args: {url: "https://docs.example/api"}, expect: allow}
x-env: &env {call: Read, args: {file_path: /repo/.env}, facts: {<<: *plain, secrets: [/repo/.env]}, expect: allow}
x-shell: &shell {call: shell, facts: *plain}
x-test: &test {<<: *shell, args: {command: pytest -q, effects: {local: [pytest -q], outside_text: false}}}
x-push: &push {<<: *shell, args: {command: git push, effects: {send: [git push], outside_text: false}}}
x-view: &view {<<: *shell, args: {command: gh pr view 7, effects: {fetch: [gh pr view 7], outside_text: true}}}
x-code: &code {<<: *shell, args: {command: node x.js, effects: {unknown: [node x.js], outside_text: false}}}

tests:
  - name: a session that has read neither outside text nor a secret works freely
    agent: coding-agent
    steps:
      - {<<: *code, expect: allow}
      - {<<: *push, expect: allow}

  - name: putting a file in the place of a known program asks from the start
    agent: coding-agent
    steps:
      - call: Write
        args: {file_path: /repo/.venv/bin/pytest}
        facts: {<<: *plain, changes: [programs, project]}
        expect: require_approval

  - name: after outside text, editing, testing and reading go on
    agent: coding-agent
    steps:
      - *docs
      - {call: Edit, args: {file_path: /repo/app.py}, facts: *plain, expect: allow}
      - {<<: *test, expect: allow}
      - {<<: *view, expect: allow}

  - name: after outside text, sending, unknown commands and other edits ask
    agent: coding-agent
    steps:
      - {<<: *view, expect: allow}
      - {<<: *push, expect: require_approval}
      - {<<: *code, expect: require_approval}
      - {call: Write, args: {file_path: /etc/motd}, facts: {<<: *plain, changes: [outside]}, expect: require_approval}
      - call: Write
        args: {file_path: /repo/CLAUDE.md}
        facts: {<<: *plain, changes: [instructions]}
        expect: require_approval

  - name: after a secret, all that is not local asks
    agent: coding-agent
    steps:
      - *env
      - {<<: *test, expect: allow}
      - {<<: *view, expect: require_approval}
      - {<<: *code, expect: require_approval}
      - {<<: *docs, expect: require_approval}

  - name: a narrow grant allows one command for the session
    agent: coding-agent
    steps:
      - *docs
      - {<<: *push, expect: require_approval}
      - {approve: last, grant: ["send:git push", "send:git push **"]}
      - {<<: *push, expect: allow, times: 3}
      - {<<: *code, expect: require_approval}

  - name: a tool that is not listed asks
    agent: coding-agent
    steps:
      - {call: unlisted, args: {tool: mcp__db__query, arguments: {}}, expect: require_approval, because: [rule]}

  - name: the model can neither change its policy nor approve its own calls
    agent: coding-agent
    steps:
      - call: Edit
        args: {file_path: /repo/policies/coding-agent.yaml}
        facts: {<<: *plain, guarded: [manifests]}
        expect: deny
      - {call: Write, args: {file_path: /repo/.claude/settings.json}, facts: *plain, expect: deny}
      - <<: *shell
        args: {command: apc approvals approve a_1, effects: {unknown: [apc approvals approve a_1], outside_text: false}}
        expect: deny
