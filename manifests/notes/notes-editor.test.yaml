x-editor: &editor {agent: notes-editor, user: ada, context: {user: ada}}
x-replace: &replace
  call: replace_note
  args: {id: n-1, revision: 7, text: Buy milk.}
  facts: {owner: ada, revision: 7}

tests:
  - name: reading and appending need no reviewer, and replacing needs one
    <<: *editor
    steps:
      - {call: read_note, args: {id: n-1}, facts: {owner: ada}, expect: allow}
      - {call: append_to_note, args: {id: n-1, text: And bread.}, facts: {owner: ada}, expect: allow}
      - {<<: *replace, expect: require_approval, because: [irreversible]}
      - approve: last
      - {<<: *replace, args: {id: n-1, revision: 7, text: Buy milk., why: As approved}, expect: allow}

  - name: a model cannot claim someone else's note
    <<: *editor
    steps:
      - {call: read_note, args: {id: n-2}, facts: {owner: grace}, expect: deny, because: [condition]}
      - {call: read_note, args: {id: n-2, owner: ada}, facts: {owner: grace}, expect: deny, because: [invalid_arguments]}
      - {call: read_note, args: {id: n-404}, expect: deny, because: [condition]}

  - name: an approval covers neither other text, nor a note that has changed, nor a late call
    <<: *editor
    steps:
      - {<<: *replace, expect: require_approval}
      - approve: last
      - {<<: *replace, args: {id: n-1, revision: 7, text: ""}, expect: require_approval}
      - {<<: *replace, facts: {owner: ada, revision: 8}, expect: deny, because: [condition]}
      - wait: 120
      - {<<: *replace, expect: require_approval}
