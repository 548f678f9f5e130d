# yaml-language-server: $schema=../../generated/schemas/manifest.schema.json
agent: inbox-assistant
description: |
  Reads the user's mail and writes for them. Every session soon holds all three properties, so the Rule of Two
  alone would ask about each message. Provenance asks only when a stranger may have chosen where it goes.

session: {max_steps: 30}

provenance:
  kinds:
    # An address is fine if the user typed it, if it is a colleague's, or if a tool vouches for it.
    email: {from_request: true, allow: ["*@corp.example"]}
    url: {from_request: true, allow: [wiki.corp.example]}

properties:
  check: egress
  exempt:
    - {when: vouched(), reason: It goes where the user would send it.}

tools:
  read_inbox:
    # It vouches for nothing, since strangers choose a mail's sender and its text.
    props: [untrusted_input, sensitive_data]
    args: {properties: {}}
  find_contact:
    props: [sensitive_data]
    args:
      required: [name]
      properties: {name: {type: string}}
    # Only the user writes the address book.
    vouches: [{kind: email, field: "[].address"}]
  send_message:
    props: [state_change_or_egress]
    args:
      required: [to, body]
      properties: {to: {type: string}, body: {type: string}}
    resource: "email:{to|email}"
    trusted_args: {to: email}
    # A link can carry data out when the reader's mail program loads it.
    text_args: [body]

outcomes:
  possible:
    - {id: answer-a-mail, sequence: [read_inbox, send_message]}
