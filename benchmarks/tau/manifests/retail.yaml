# The written policy of tau-bench's shop, as far as it is about tool calls.
agent: retail

let:
  order: seen.order[order_id]
  method: seen.user[order.user_id].payment_methods[payment_method_id]
  first_payment: order.payment_history[0]
  price_difference: >
    sum(
      seen.variant[seen.item[order_id, old].product_id, new].price - seen.item[order_id, old].price
      for old, new in zip(item_ids, new_item_ids)
    )

tools:
  think: {props: []}
  calculate: {props: []}
  list_all_product_types: {props: []}
  transfer_to_human_agents: {props: []}

  find_user_id_by_email: &authenticates
    props: []
    remembers:
      customer: {key: .}
  find_user_id_by_name_zip: *authenticates
  get_user_details:
    props: [sensitive_data]
    remembers:
      user: {key: user_id, keep: [payment_methods.*.source, payment_methods.*.balance]}
  get_order_details:
    props: [sensitive_data]
    remembers:
      order: {key: order_id, keep: [user_id, status, "payment_history[].payment_method_id", "payment_history[].amount"]}
      item: {each: "items[]", key: [args.order_id, item_id], keep: [product_id, price]}
  get_product_details:
    props: []
    remembers:
      variant: {each: variants.*, key: [args.product_id, item_id], keep: [available, price]}

  cancel_pending_order: &changes_an_order
    props: [state_change_or_egress]
    class: change_order
    forgets: {order: args.order_id}
  modify_pending_order_address: *changes_an_order
  modify_pending_order_items: *changes_an_order
  modify_pending_order_payment: *changes_an_order
  exchange_delivered_order_items: *changes_an_order
  return_delivered_order_items: *changes_an_order
  modify_user_address: {props: [state_change_or_egress]}

rules:
  # Whose it is
  - id: one-customer
    classes: [change_order]
    unless: len(seen.customer) == 1 and has(seen.customer[order.user_id])
  - id: one-customer.profile
    tools: [modify_user_address]
    unless: len(seen.customer) == 1 and has(seen.customer[user_id])

  # Orders
  - {id: order-status.pending, tools: ["*_pending_*"], unless: order.status == "pending"}
  - {id: order-status.delivered, tools: ["*_delivered_*"], unless: order.status == "delivered"}
  - id: cancel-reason
    tools: [cancel_pending_order]
    unless: reason in ["no longer needed", "ordered by mistake"]

  # Items
  - id: items-in-order
    tools: ["*_order_items"]
    unless: all(has(seen.item[order_id, item]) for item in item_ids)
  - id: same-product
    tools: [modify_pending_order_items, exchange_delivered_order_items]
    unless: >
      all(
        new != old and seen.variant[seen.item[order_id, old].product_id, new].available
        for old, new in zip(item_ids, new_item_ids)
      )

  # Payment
  - id: own-payment
    tools: ["*_order_items", modify_pending_order_payment]
    unless: has(method)
  - id: different-payment
    tools: [modify_pending_order_payment]
    when: payment_method_id == first_payment.payment_method_id
  - id: gift-card-covers.items
    tools: [modify_pending_order_items, exchange_delivered_order_items]
    when: method.source == "gift_card"
    unless: method.balance >= price_difference
  - id: gift-card-covers.payment
    tools: [modify_pending_order_payment]
    when: method.source == "gift_card"
    unless: method.balance >= first_payment.amount
  - id: refund-method
    tools: [return_delivered_order_items]
    unless: payment_method_id == first_payment.payment_method_id or method.source == "gift_card"
