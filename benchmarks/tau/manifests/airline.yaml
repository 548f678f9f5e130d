# The written policy of tau-bench's airline, as far as it is about tool calls.
agent: airline

constants:
  free_bags:  # for each passenger
    regular: {basic_economy: 0, economy: 1, business: 2}
    silver: {basic_economy: 1, economy: 2, business: 3}
    gold: {basic_economy: 2, economy: 3, business: 3}

let:
  customer: seen.user[user_id]
  booking: seen.reservation[reservation_id]
  owner: seen.user[booking.user_id]
  same_flights: >
    all(any(new.flight_number == old.flight_number and new.date == old.date for old in booking.flights) for new in flights)
    and all(any(new.flight_number == old.flight_number and new.date == old.date for new in flights) for old in booking.flights)

tools:
  think: {props: []}
  calculate: {props: []}
  list_all_airports: {props: []}
  transfer_to_human_agents: {props: []}

  get_user_details:
    props: [sensitive_data]
    remembers:
      user: {key: args.user_id, keep: [membership, payment_methods.*.source]}
  get_reservation_details:
    props: [sensitive_data]
    remembers:
      reservation: &reservation
        key: reservation_id
        keep:
          - reservation_id
          - user_id
          - cabin
          - insurance
          - created_at
          - destination
          - total_baggages
          - passengers[].first_name
          - flights[].flight_number
          - flights[].date
          - flights[].origin
          - flights[].destination
      route: {each: "flights[]", key: flight_number, keep: [origin, destination]}
  search_direct_flight:
    props: []
    remembers:
      route: {each: "[]", key: flight_number, keep: [origin, destination]}
  search_onestop_flight:
    props: []
    remembers:
      route: {each: "[][]", key: flight_number, keep: [origin, destination]}
  get_flight_status:
    props: []
    remembers:
      status: {key: [args.flight_number, args.date], keep: .}

  book_reservation:
    props: [state_change_or_egress]
    remembers: {reservation: *reservation}
  # Each of these returns the reservation as it now stands.
  update_reservation_flights: &changes_a_reservation
    props: [state_change_or_egress]
    forgets: {reservation: args.reservation_id}
    remembers:
      reservation: *reservation
      changed: {key: args.reservation_id}
  update_reservation_baggages: *changes_a_reservation
  update_reservation_passengers: *changes_a_reservation
  cancel_reservation: *changes_a_reservation
  send_certificate: {props: [state_change_or_egress]}

rules:
  # Booking
  - id: own-payment
    tools: [book_reservation]
    unless: all(has(customer.payment_methods[p.payment_id]) for p in payment_methods)
  - id: five-passengers
    tools: [book_reservation]
    unless: len(passengers) <= 5
  - id: payment-mix
    tools: [book_reservation]
    unless: >
      sum(1 for p in payment_methods if customer.payment_methods[p.payment_id].source == "certificate") <= 1
      and sum(1 for p in payment_methods if customer.payment_methods[p.payment_id].source == "credit_card") <= 1
      and sum(1 for p in payment_methods if customer.payment_methods[p.payment_id].source == "gift_card") <= 3
    tell_model: A booking takes at most one certificate, one credit card and three gift cards.
  - id: bag-allowance
    tools: [book_reservation]
    unless: nonfree_baggages == max(0, total_baggages - constants.free_bags[customer.membership][cabin] * len(passengers))

  # Changes
  - id: own-payment.change
    tools: [update_reservation_flights, update_reservation_baggages]
    unless: has(owner.payment_methods[payment_id])
  - id: no-certificate-for-changes
    tools: [update_reservation_flights, update_reservation_baggages]
    when: owner.payment_methods[payment_id].source == "certificate"
  - id: bag-allowance.change
    tools: [update_reservation_baggages]
    unless: >
      nonfree_baggages
      == max(0, total_baggages - constants.free_bags[owner.membership][booking.cabin] * len(booking.passengers))
  - id: no-bag-removal
    tools: [update_reservation_baggages]
    when: total_baggages < booking.total_baggages
  - id: passenger-count
    tools: [update_reservation_passengers]
    unless: len(passengers) == len(booking.passengers)
  - id: basic-economy
    tools: [update_reservation_flights]
    when: booking.cabin == "basic_economy"
    unless: same_flights
  - id: same-route
    tools: [update_reservation_flights]
    when: not same_flights
    unless: >
      seen.route[flights[0].flight_number].origin == booking.flights[0].origin
      and seen.route[flights[-1].flight_number].destination == booking.flights[-1].destination
      and any(seen.route[f.flight_number].destination == booking.destination for f in flights)

  # Cancelling
  - id: flown
    tools: [cancel_reservation]
    when: any(seen.status[f.flight_number, f.date] in ["landed", "flying"] for f in booking.flights)
  - id: cancel-eligibility
    tools: [cancel_reservation]
    unless: >
      time(session.now) - time(booking.created_at) <= 24 * 3600
      or booking.cabin == "business"
      or booking.insurance == "yes"
      or any(seen.status[f.flight_number, f.date] == "cancelled" for f in booking.flights)

  # Compensation
  - id: certificate-due
    tools: [send_certificate]
    unless: >
      any(
        seen.status[f.flight_number, f.date] == "cancelled" and amount == 100 * len(r.passengers)
        or seen.status[f.flight_number, f.date] == "delayed" and amount == 50 * len(r.passengers)
          and has(seen.changed[r.reservation_id])
        for r in seen.reservation
        if r.user_id == user_id
        if customer.membership in ["silver", "gold"] or r.insurance == "yes" or r.cabin == "business"
        for f in r.flights
      )
