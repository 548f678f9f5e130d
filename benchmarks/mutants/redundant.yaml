# Mutants that change no answer, by the names that the command prints. It does not run them.
- why: A quick way to the answer that the next branch gives too.
  mutants:
    - decision.rego, decision, rule decision := admission if admission := routine.admission
    - decision.rego, _in_session, rule else := _proposed if not chain.root.guarded
    - monitor/monitor.rego, applied, rule applied(findings) := findings if [found.policy | some found in findings; chain.policy[found.policy].monitors] == []
    - monitor/monitor.rego, applied, condition chain.policy[found.policy].monitors
    - routine/routine.rego, _history_after, rule _history_after(class, state) := state if class in state.classes
    - routine/terms.rego, _is_intended, rule _is_intended(given, root, class, resources) if given.kind == "named"
    - shape/guards.rego, fits_guards, rule fits_guards if not chain.root.guarded
    - shape/guards.rego, _denials_are_counted, rule _denials_are_counted if not chain.root.guarded
    - shape/shape.rego, _reviews, rule _reviews if input.grants == []
    - shape/shape.rego, each_calls_the_next, rule each_calls_the_next if not input.chain[1]
    - shape/shape.rego, fits_tool, rule fits_tool if input.call.values == []
- why: It only spares work, since what follows gives the same answer where this is false.
  mutants:
    - call/call.rego, _weighed, condition _has_added
    - call/call.rego, _has_added, condition input.call.labels[0]
    - call/call.rego, _has_added, condition count(_risks) > 0
    - checks/pairs.rego, _is_overridden, condition intent.current.overrides != []
    - checks/rails.rego, findings, condition chain.root.guarded
    - checks/rule_of_two.rego, findings, condition count(call.properties) > 0
    - provenance/provenance.rego, terms, condition not _declared[0]
    - standing/standing.rego, stop, condition hop.status != "active"
    - checks/scope.rego, enforced, condition chain.root.guarded
    - delegation/delegation.rego, findings, condition chain.root.guarded
    - denials/denials.rego, counted, condition verdict.effect == "deny"
    - guards/guards.rego, by_policy, condition chain.root.guarded
    - history/history.rego, _confining_hop, condition chain.root.marks_hops
    - logic/logic.rego, _is_among, condition value in values (2)
    - opening/opening.rego, findings, condition agent.guarded
    - outcomes/outcomes.rego, _twinned, condition _has_twins
    - outcomes/outcomes.rego, _has_twins, condition count({lower(upper(name)) | some name, _ in input.call.args}) < count(input.call.args)
    - selectors/selectors.rego, outcome, condition chain.compiled.conditions[id].by_vouched
- why: The rule's value, or the comprehension's, is undefined where this is false. The line says so to the reader.
  mutants:
    - approval/approval.rego, request, condition _offer
    - call/call.rego, _kind, condition _case
    - decision.rego, _in_session, condition standing.stop
    - decision.rego, _answer, condition handoff.refusal
    - decision.rego, _call, condition call.stop
    - decision.rego, _verdict, condition approval.answer
    - description.rego, description, condition guards.description
    - description.rego, description, condition chain.caller.returns
    - provenance/provenance.rego, _source, condition count(usable) > 0
    - standing/standing.rego, _inactive, condition "closed" in _statuses
    - standing/standing.rego, _inactive, condition "revoked" in _statuses
- why: The built-in function that follows is undefined for any other type.
  mutants:
    - checks/recipients.rego, _may_receive, condition is_string(known)
    - log/log.rego, _is_plain, condition is_object(value)
    - logic/logic.rego, field, condition is_object(value)
    - logic/logic.rego, lowercase, condition is_string(value)
    - logic/logic.rego, matches, condition is_string(value)
    - logic/logic.rego, member, condition is_array(values) (2)
    - logic/logic.rego, _order, condition is_number(left) (2)
    - logic/logic.rego, _order, condition is_number(right) (2)
- why: Over anything but a list, logic.over gives null whatever the items were.
  mutants:
    - logic/logic.rego, items, default items(_) := []
    - logic/logic.rego, items, condition is_array(values)
- why: A condition without a value gets null from outcomes.of, and each reader takes all but true and false for null.
  mutants:
    - logic/logic.rego, truth, default truth(_) := null
    - logic/logic.rego, truth, condition is_boolean(value)
- why: The compiler refuses a tool without scores under a threshold. This fails closed if it ever did not.
  mutants:
    - checks/impact.rego, _score, default _score(_) := 1000000000001
- why: Without it by_policy is undefined for an agent without guard rails, which its readers there take for empty.
  mutants:
    - guards/guards.rego, by_policy, default by_policy := {}
