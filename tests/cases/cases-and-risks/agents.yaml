agent: filer
session: {max_blast_radius: 1, on_exceeded: deny}
scope: {actions: [read, peek, touch, order], data: [public, confidential]}
resources:
  "f:**/.env": {props: [sensitive_data]}
  "f:vault/**": {sensitivity: restricted}
  "f:prod/**": {blast: {scope: 0.5, irreversibility: 0.5, sensitivity: 0.5}}
  "f:prod/db": {blast: 0.1}
rules: [{tools: [order], when: "has(quantity) and quantity > 100"}]
properties: {on_third: deny}
tools:
  open:
    props: [untrusted_input, state_change_or_egress]
    class: read
    resource: "f:{name}"
    cases:
      - {when: 'mode == "peek"', class: peek, props: []}
      - {when: "size > 10", class: write}
  touch: {props: [], resource: "f:{names}"}
  order: {props: []}
