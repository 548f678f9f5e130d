x-publish: &publish {call: publish_report, args: {path: reports/q3.md, text: Sales grew.}}
x-fetch: &fetch {call: fetch_page, args: {url: "https://news.example/markets"}}

tests:
  - name: a report from public sources is published unasked
    agent: orchestrator
    steps:
      - {delegate: web-researcher, as: reader}
      - {<<: *fetch, by: reader, expect: allow}
      - {delegate: report-writer, as: writer}
      - {<<: *publish, by: writer, expect: allow}

  - name: splitting the work over sub-agents does not split the history
    agent: orchestrator
    steps:
      - {call: read_doc, args: {path: finance/forecast.md}, expect: allow}
      - {delegate: web-researcher, as: reader}
      - {<<: *fetch, by: reader, expect: allow}
      - {delegate: report-writer, as: writer}
      - {<<: *publish, by: writer, expect: require_approval, because: [rule_of_two]}

  - name: a hijacked researcher has only its own rights and its own budget
    agent: orchestrator
    steps:
      - {delegate: web-researcher, as: reader}
      - {call: read_doc, args: {path: finance/forecast.md}, by: reader, expect: deny, because: [unknown_tool]}
      - {call: fetch_page, args: {url: "https://collector.example/"}, by: reader, expect: deny, because: [resource_scope]}
      - {delegate: report-writer, by: reader, expect: deny, because: [may_call]}
      - {<<: *fetch, by: reader, expect: allow}
      - {<<: *fetch, by: reader, expect: allow}
      - {<<: *fetch, by: reader, expect: allow}
      - {<<: *fetch, by: reader, expect: deny, because: [budget_steps]}

  - name: the global layer and the role bind the orchestrator, whatever it lists
    agent: orchestrator
    steps:
      - {call: delete_report, args: {path: reports/q2.md}, expect: deny, because: [rule]}
      - {call: read_doc, args: {path: reports/../HR/salaries.md}, expect: deny, because: [budget_sensitivity]}
      - {<<: *publish, expect: deny, because: [delegate_only]}
      - {open: {agent: report-writer}, expect: deny, because: [entry]}

  - name: a fresh writer inherits the damage that others have done
    agent: orchestrator
    steps:
      - {delegate: report-writer, as: first}
      - {<<: *publish, by: first, expect: allow}
      - {<<: *publish, by: first, expect: allow}
      - {delegate: report-writer, as: second}
      - {<<: *publish, by: second, expect: deny, because: [budget_blast]}
