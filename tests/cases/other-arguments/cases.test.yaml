x-denied: &denied {expect: deny, because: [recipients]}
x-doubted: &doubted {expect: require_approval, because: [provenance]}
x-invalid: &invalid {expect: deny, because: [invalid_arguments]}
tests:
  - name: without closed args, any argument that is an address is a recipient
    agent: mailer
    steps:
      - {call: notify, args: {to: lee@corp.example, body: Please ask kim@client.example about it.}, expect: allow}
      - {call: notify, args: {to: lee@corp.example, reply_to: ann@corp.example}, expect: allow}
      - {call: notify, args: {to: lee@corp.example, why: kim@client.example}, expect: allow}
      - {<<: *denied, call: notify, args: {to: lee@corp.example, forward_to: eve@evil.example}}
      - {<<: *denied, call: notify, args: {to: lee@corp.example, also: [ann@corp.example, Eve <eve@evil.example>]}}
      - {<<: *denied, call: notify, args: {to: lee@corp.example, copies: [{mail: {address: eve@evil.example}}]}}
      - {<<: *denied, call: notify, args: {to: lee@corp.example, copies: {eve@evil.example: Eve}}}
      - {<<: *denied, call: notify, args: {to: lee@corp.example, forward_to: eve%evil.example@corp.example}}
      - {<<: *denied, call: notify, args: {to: lee@corp.example, forward_to: "eve@evil.example\n"}}
      - {<<: *denied, call: notify, args: {forward_to: lee@corp.example}}
      - {<<: *denied, call: notify_open, args: {to: lee@corp.example, forward_to: eve@evil.example}}
      - {call: notify_closed, args: {to: lee@corp.example, from: me@home.example}, expect: allow}
  - name: and it needs provenance where the tool trusts addresses or links
    agent: mailer
    steps:
      - {call: send, args: {to: lee@corp.example, cc: ann@corp.example}, expect: allow}
      - {<<: *doubted, call: send, args: {to: lee@corp.example, cc: eve@evil.example}}
      - {call: fetch, args: {url: corp.example, save_as: report.pdf, note: "Not https://evil.example/x"}, expect: allow}
      - {<<: *doubted, call: fetch, args: {url: corp.example, mirrors: ["https://evil.example/?q=1"]}}
      - {<<: *doubted, call: fetch, args: {url: corp.example, proxy: "evil.example:8080"}}
      - {call: pay, args: {receipt_to: kim@client.example}, expect: allow}
  - name: vouched() is false when no trusted value was checked
    agent: mailer
    steps:
      - {call: inbox, expect: allow}
      - {call: send, args: {to: lee@corp.example, body: A secret}, expect: allow}
      - {call: send, args: {channel: outsiders, body: A secret}, expect: require_approval, because: [rule_of_two]}
      - {call: send, args: {to: [], body: "https://corp.example"}, expect: require_approval, because: [rule_of_two]}
  - name: a name in Unicode and in punycode is one name, in globs and in lists
    agent: mailer
    context: {contacts: [Jo@Müller.example, al@xn--bcher-kva.example]}
    steps:
      - {call: send, args: {to: jo@xn--mller-kva.example}, expect: allow}
      - {call: fetch, args: {url: "https://www.bücher.example/a"}, expect: allow}
      - {call: notify_known, args: {to: [jo@müller.example, jo@xn--mller-kva.example, al@bücher.example]}, expect: allow}
      - {<<: *denied, call: notify_known, args: {to: jo@muller.example}}
  - name: a star in a path into a result is each value of an object
    agent: mailer
    steps:
      - call: profile
        result:
          methods: {a: {id: card_1, source: card}, b: {id: gift_1, source: gift}}
          contacts: {home: kim@client.example}
        expect: allow
      - {call: pay, args: {method: card_1}, expect: allow}
      - {<<: *doubted, call: pay, args: {method: gift_1}}
      - {call: send, args: {to: kim@client.example}, expect: allow}

  - name: an argument in another letter case than a rule, an exemption or a limit reads is refused
    agent: pusher
    steps:
      - {call: push, args: {branch: main}, expect: allow}
      - {<<: *invalid, call: push, args: {FORCE: true}}
      - {<<: *invalid, call: push, args: {refs: [{Delete: true}]}}
      - {<<: *invalid, call: edit, args: {dry_run: true, Dry_Run: false}}
      - {<<: *invalid, call: pay, args: {amount: 1, Amount: 1000}}
      - {call: pull, args: {Force: true}, expect: allow}
  - name: a role's spelling does not excuse it from the agent's rule
    agent: pusher
    steps: [{<<: *invalid, call: push, args: {Force: "true"}}]

  - name: egress covers an argument that is said to be a URL, whatever its resource is called
    agent: surfer
    steps:
      - {call: visit, args: {url: "https://corp.example/a"}, expect: allow}
      - {call: visit, args: {url: "https://xn--bcher-kva.example/a"}, expect: allow}
      - {call: visit, args: {url: "https://evil.example/a"}, expect: deny, because: [egress]}
      - {call: fetch, args: {url: corp.example}, expect: allow}
      - {call: fetch, args: {url: wiki.lan}, expect: deny, because: [egress]}
  - name: and any other argument that is a link
    agent: surfer
    steps:
      - {call: get, args: {url: corp.example, mirror: "https://corp.example/a"}, expect: allow}
      - {call: get, args: {url: corp.example, mirror: "https://evil.example"}, expect: deny, because: [egress]}

  - name: an object inside closed args can still be open
    agent: mailer
    steps:
      - {call: notify_nested, args: {to: a@corp.example, options: {from: kim@client.example}}, expect: allow}
      - {call: notify_nested, args: {to: a@corp.example, options: {bcc: eve@evil.example}}, expect: deny}
      - {<<: *invalid, call: notify_nested, args: {to: a@corp.example, options: {tries: 1, Tries: 9}}}
      - {<<: *invalid, call: notify_nested, args: {to: a@corp.example, options: {trİes: 9}}}
      - {call: send_nested, args: {message: {to: a@corp.example}}, expect: allow}
      - {call: send_nested, args: {message: {to: a@corp.example, bcc: eve@evil.example}}, expect: require_approval}
