# Enough of each feature that every route has something to act on.
agent: desk
session: {max_steps: 50, max_tokens: 1000000}
irreversible: [refund]
approvals:
  grants: [{classes: [refund], max_uses: 2, ttl_seconds: 600}]
credentials: {crm: [read, write]}
provenance: {kinds: {email: {from_request: true}}}
content: {deny: [payment_card]}
intents:
  work: {actions: [think, refund]}
tools:
  think: {props: [untrusted_input], vouches: [{kind: email, field: "."}], writes: "note:last"}
  refund: {props: [], scope: "not has(amount) or amount <= 200"}
  send: {props: [state_change_or_egress], trusted_args: {to: email}, text_args: [body]}
delegation: {may_call: [desk]}
returns: {type: boolean}
