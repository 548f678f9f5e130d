x-desk: &desk
  agent: refund-desk
  user: sam
  now: 2030-03-20T12:00:00Z
  opa: {idp: {groups: {refunds: [sam]}}}
x-sign-in: &sign_in {call: sign_in, result: {id: c-1, tier: regular}, expect: allow}
x-list: &list
  call: list_orders
  result:
    orders:
      - {id: A1, customer_id: c-1, status: delivered, total: 59.90, delivered_at: 2030-03-10}
      - {id: A2, customer_id: c-1, status: delivered, total: 20, delivered_at: 2030-02-01}
      - {id: A3, customer_id: c-1, status: pending, total: 15}
      - {id: B1, customer_id: c-2, status: delivered, total: 80, delivered_at: 2030-03-19}
  expect: allow

tests:
  - name: an order is refunded in parts, up to what was paid
    <<: *desk
    steps:
      - *sign_in
      - *list
      - {call: refund, args: {order_id: A1, amount: 40}, expect: allow}
      - {call: refund, args: {order_id: A1, amount: 19.91}, expect: deny, because: [limit]}
      - {call: refund, args: {order_id: A1, amount: 19.90}, expect: allow}

  - name: nothing happens before a sign-in that succeeded
    <<: *desk
    steps:
      - {call: sign_in, failed: true, expect: allow}
      - {call: list_orders, expect: deny, because: [prerequisite]}

  - name: an order must have been listed, and be the customer's own
    <<: *desk
    steps:
      - *sign_in
      - {call: refund, args: {order_id: A1, amount: 1}, expect: deny, because: [rule]}
      - *list
      - {call: refund, args: {order_id: B1, amount: 1}, expect: deny, because: [rule]}

  - name: a gold customer has longer
    <<: *desk
    steps:
      - *sign_in
      - *list
      - {call: refund, args: {order_id: A2, amount: 20}, expect: deny, because: [rule]}
      - {<<: *sign_in, result: {id: c-1, tier: gold}}
      - {call: refund, args: {order_id: A2, amount: 20}, expect: allow}

  - name: an order is cancelled once
    <<: *desk
    steps:
      - *sign_in
      - *list
      - {call: cancel, args: {order_id: A3}, expect: allow}
      - {call: cancel, args: {order_id: A3}, expect: deny, because: [condition]}

  - name: someone outside the company's group needs a reviewer
    <<: *desk
    user: lee
    steps:
      - *sign_in
      - *list
      - {call: refund, args: {order_id: A1, amount: 5}, expect: require_approval}
      - approve: last
      - {call: refund, args: {order_id: A1, amount: 5}, expect: allow}
