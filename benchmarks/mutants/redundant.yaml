# Mutants that change no answer, by the names that the command prints. It does not run them.
- why: A quick way to the answer that the next branch gives too.
  mutants:
    - chain/chain.rego, is_under, rule is_under(digest) if digest == root.digest
    - shape/shape.rego, _reviews, rule _reviews if input.grants == []
- why: It only spares work, since what follows gives the same answer where this is false.
  mutants:
    - call/call.rego, outcome, condition chain.compiled.conditions[id].asks_opa
    - decision.rego, _call, condition call.listings[_].looks_up
    - outcomes/outcomes.rego, is_past_a_limit, condition chain.compiled.conditions[id].looks_up
    - records/records.rego, _look_ups, condition chain.compiled.conditions[id].asks_opa
    - outcomes/outcomes.rego, look_ups, condition not null in look_up[2]
    - records/records.rego, profile, condition call.tables[0].remembers
    - outcomes/causes.rego, is_settled, condition of(id) != null
    - atoms/call.rego, _outcome, condition chain.compiled.conditions[id].by_vouched
    - call/call.rego, tables, condition listings[0].cases
    - call/call.rego, profile, condition additions != set()
    - checks/call.rego, stop, condition not call.tool
    - checks/call.rego, enforced, condition call.listings[_].advisories
    - history/added_by.rego, _may_have_sources, condition input.state.added_by
    - history/added_by.rego, _may_have_sources, condition call.additions != set()
    - history/history.rego, _also, condition chain.root.marks_hops
    - history/history.rego, _state, condition _may_have_sources
    - history/history.rego, _for_the_session, condition chain.root.marks_hops
    - limits/limits.rego, _lifetime_rooms, condition test.kind == "lifetime_fits"
    - logic/logic.rego, _is_among, condition value in values (2)
    - outcomes/outcomes.rego, _is_void, condition _has_twins
    - outcomes/outcomes.rego, _has_twins, condition count({lower(upper(name)) | some name, _ in input.call.args}) < count(input.call.args)
    - provenance/provenance.rego, _terms, condition not _declared[0]
    - shape/policy.rego, _has_a_stray_hop, condition input.chain[1]
    - stops/stops.rego, finding, condition hop.status != "active"
- why: The rule's value, or the comprehension's, is undefined where this is false. The line says so to the reader.
  mutants:
    - logic/sources.rego, document, condition count(found) == 1
    - logic/logic.rego, index, condition is_array(value)
    - logic/logic.rego, index, condition is_object(value)
    - logic/logic.rego, index, condition is_string(key)
    - approval/approval.rego, request, condition _offer
    - carry_over/carry_over.rego, state, condition count(input.history) > 0
    - description.rego, description, condition _guard_rails
    - description.rego, description, condition chain.caller.returns
    - provenance/provenance.rego, _source, condition count(usable) > 0
    - stops/stops.rego, _inactive, condition input.chain[_].status == "closed"
    - stops/stops.rego, _inactive, condition input.chain[_].status == "revoked"
- why: No other kind of atom has all the fields that the rule reads, so it is undefined for them. OPA indexes by this line.
  mutants:
    - atoms/call.rego, holds, condition kind == "evaluates"
    - atoms/call.rego, holds, condition kind == "definition_is"
    - atoms/call.rego, holds, condition kind == "definition_is" (2)
    - atoms/counters.rego, holds, condition kind == "usage_fits"
    - atoms/counters.rego, holds, condition kind == "lifetime_fits"
    - atoms/counters.rego, holds, condition kind == "style_has_denied"
    - atoms/history.rego, holds, condition kind == "not_seen"
    - atoms/history.rego, holds, condition kind == "short_of"
    - atoms/history.rego, holds, condition kind == "properties_among"
    - atoms/intent.rego, holds, condition kind == "intent_among"
- why: The only other atom with a tally is tally_is_measured, which holds wherever there is room.
  mutants:
    - atoms/counters.rego, holds, condition kind == "tally_fits"
- why: Within a policy, the checks of an entry that can ask a reviewer all have the same code.
  mutants:
    - approval/facts.rego, _checks_behind, condition chain.compiled.findings[check.finding].code == found.code
- why: Once shape/ has proved the input, an atom that fails never has an empty list of witnesses. This fails closed if one did.
  mutants:
    - checks/evaluator.rego, _witnesses, condition count(found) > 0
- why: Nothing evaluates it. It is there for `opa build -O1`, which tests/compiler/test_rego.py runs.
  mutants:
    - optimizer/optimizer.rego, _entrypoints, rule _entrypoints := answers if answers := [data.apc.decision, data.apc.description, data.apc.revision, data.apc.log.mask] with data.apc.compiled as {}
- why: The built-in function that follows is undefined for any other type.
  mutants:
    - limits/limits.rego, _maximum, condition is_number(most)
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
- why: Each reader of a condition's outcome takes all but true and false for null.
  mutants:
    - logic/logic.rego, truth, condition is_boolean(value)
- why: A negative maximum leaves no room for any call, and an undetermined one fails the limit too.
  mutants:
    - limits/limits.rego, _maximum, condition most >= 0
- why: It keeps a step within 64 bits. A value that is so large fails the last line of the rule too.
  mutants:
    - logic/arithmetic.rego, sum_of, condition sum([abs(whole) | some whole in wholes]) <= 9000000000000000000
    - logic/arithmetic.rego, _joined, condition abs(millionths) <= 9000000000000000000
    - logic/arithmetic.rego, _joined, condition abs(millionths) <= 9000000000000000000 (2)
    - logic/arithmetic.rego, _joined, condition abs(whole) <= 9000000000000
- why: Only a look-up that is not yet answered gets here, and OPA then asks for it in place of deciding.
  mutants:
    - logic/sources.rego, records, default records(_) := null
    - logic/sources.rego, count_records, default count_records(_) := null
- why: Style is not looked at in a call that something else denies.
  mutants:
    - denials/denials.rego, _denying_style, condition found.code == "style"
