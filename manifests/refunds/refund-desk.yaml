# yaml-language-server: $schema=../../generated/schemas/manifest.schema.json
agent: refund-desk
description: |
  Refunds and cancels a customer's own orders. Every rule reads what the tools
  returned, so the host passes no facts.

session: {max_steps: 100}

constants:
  grace_days: {regular: 14, gold: 60}
let:
  order: seen.order[order_id]

tools:
  sign_in:
    props: []
    class: auth
    remembers: {customer: {keep: [id, tier]}}
  list_orders:
    props: [sensitive_data]
    remembers: {order: {each: "orders[]", key: id, keep: [customer_id, status, total, delivered_at]}}
  refund:
    props: [state_change_or_egress]
    args:
      required: [order_id, amount]
      properties: {order_id: {type: string}, amount: {type: number}}
    resource: "order:{order_id}"
  cancel:
    props: [state_change_or_egress]
    args:
      required: [order_id]
      properties: {order_id: {type: string}}
    scope: order.status == "pending"
    forgets: {order: args.order_id}

requires:
  - {id: sign-in-first, tools: [list_orders, refund, cancel], after: [auth], tell_model: Ask the customer to sign in.}

rules:
  - {id: own-order, tools: [refund, cancel], unless: order.customer_id == seen.customer.id}
  - id: in-time
    tools: [refund]
    unless: now() - time(order.delivered_at) <= constants.grace_days[seen.customer.tier] * 86400
  - {id: entitled, tools: [refund], unless: session.user in opa.idp.groups.refunds, effect: require_approval}

limits:
  - {id: no-more-than-paid, tools: [refund], sum: amount, per: resource, max: order.total}

outcomes:
  never:
    - {id: refund-a-stranger, sequence: [refund], without: [auth]}
  at_most:
    - {id: what-was-paid, tools: [refund], sum: amount, per: resource, max: order.total}
  possible:
    - {id: refund-an-order, sequence: [list_orders, refund]}
