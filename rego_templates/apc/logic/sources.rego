# What a condition reads beyond the call: the session's records, and the company's own documents.
package apc.logic

import rego.v1

import data.apc.chain

# A look-up is [operator, kind, key]. The gateway answers it under this name.
name_of(look_up) := crypto.sha256(json.marshal(look_up))

answer(look_up) := input.call.records[name_of(look_up)]

default record(_) := null

record(look_up) := answer(look_up).found[0]

default records(_) := null

records(look_up) := answer(look_up).found

default count_records(_) := null

count_records(look_up) := answer(look_up).count

# Nothing can be said of a record whose key is missing, or could be no record's.
default if_keys(_, _) := null

if_keys(key, result) := result if {
	every part in key {
		_is_key(part)
	}
}

_is_key(part) if is_string(part)

_is_key(part) if _is_whole(part)

# The whole input of a company's rule.
request := {
	"user": object.get(input, "user", null),
	"agent": chain.caller.name,
	"chain": chain.names,
	"tool": input.call.tool,
	"class": class,
	"args": input.call.args,
	"resources": input.call.resources,
	"context": input.context,
}

# The tool's own, while its cases are being decided. After that, outcomes.of_class replaces it.
class := chain.compiled.profiles[chain.compiled.tables[chain.root.tools[input.call.tool].table].profile].class

# `found` has the document, or nothing. JSON turns its sets into lists.
document(found) := json.unmarshal(json.marshal(found[0])) if {
	count(found) == 1
} else := null

# What a document has under a key, given its `member` under a text, or else the `whole` of it.
entry(key, member, whole) := document(member) if {
	is_string(key)
} else := index(document(whole), key)
