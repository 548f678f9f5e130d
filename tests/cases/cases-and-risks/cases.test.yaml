tests:
  - name: the first true case decides, and an undetermined one before it refuses
    agent: filer
    steps:
      - {call: open, args: {name: a, mode: peek}, expect: allow}
      - {call: open, args: {name: a, size: 1}, expect: deny, because: [invalid_arguments]}
      - {call: open, args: {name: a, mode: edit, size: 11}, expect: deny, because: [action_scope]}
      - {call: open, args: {name: a, mode: edit, size: 1}, expect: allow}
  - name: a resource adds properties and sensitivity
    agent: filer
    steps:
      - {call: open, args: {name: app/.env, mode: edit, size: 1}, expect: deny, because: [rule_of_two]}
      - {call: open, args: {name: app/.env, mode: peek}, expect: allow}
      - {call: touch, args: {names: [a, Vault]}, expect: deny, because: [data_scope]}
  - name: each distinct resource adds its highest blast
    agent: filer
    steps:
      - {call: touch, args: {names: [prod/db, prod/web, prod/mail]}, expect: deny, because: [budget_blast]}
      - {call: touch, args: {names: [prod/db, prod/web, prod/db]}, expect: allow}
      - {call: touch, args: {names: [other]}, expect: allow}
      - {call: touch, args: {names: [prod/db]}, expect: deny, because: [budget_blast]}
  - name: a twin in another letter case cannot slip past a rule
    agent: filer
    steps:
      - {call: order, args: {quantity: 1}, expect: allow}
      - {call: order, args: {quantity: 1, Quantity: 5000}, expect: deny, because: [invalid_arguments]}
