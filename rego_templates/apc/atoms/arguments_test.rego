package apc.atoms_test

import rego.v1

_corp := {"kind": "hosts_match", "regex": `^(?s:[^/]*\.corp\.example)$`, "links": false}

test_a_host_is_read_without_its_port_path_and_letter_case if {
	_holds(_corp, 0, {"call": {"resources": ["HOST:Wiki.corp.example.:8443/a", "doc:evil.example"]}})
}

test_a_host_that_only_ends_like_a_permitted_one_is_refused if {
	not _holds(_corp, 0, {"call": {"resources": ["host:evil.example?.corp.example"]}})
}

test_hosts_in_arguments_count_only_for_a_tool_that_has_links if {
	given := {"call": {"resources": [], "hosts": ["evil.example"]}}
	_holds(_corp, 0, given)
	not _holds(object.union(_corp, {"links": true}), 0, given)
}

test_a_call_without_recipients_has_none_that_may_receive if {
	atom := {"kind": "recipients_match", "regex": "^.*$"}
	_holds(atom, 0, {"call": {"recipients": ["a@corp.example"]}})
	not _holds(atom, 0, {"call": {"recipients": []}})
}

test_a_call_without_resources_is_within_nothing if {
	atom := {"kind": "within", "regex": "^.*$"}
	_holds(atom, 0, {"call": {"resources": ["doc:a"]}})
	not _holds(atom, 0, {"call": {"resources": []}})
}
