"""Each mistake gets a message, the right words underlined, and advice."""

import pytest

from apc import ManifestError
from tests.support.manifests import compile_text

AGENT = "agent: a\ntools: {read: {props: []}, send: {props: []}}\n"
PLACED = "agent: a\ntools: {read: {props: [], resource: b}}\n"
DOUBLING = "0 < (" * 21 + "1" + ") < 2" * 21
WITH_ARGS = "agent: a\ntools:\n  t:\n    props: []\n    args: {properties: {to: {type: string}}}\n    "


def tool(entry):
    return f"agent: a\ntools:\n  t: {{props: [], {entry}}}\n"


def scope(condition):
    return f"agent: a\ntools:\n  t:\n    props: []\n    scope: '{condition}'\n"


def returns(schema):
    return f"{AGENT}returns: {schema}\n"


def field(schema):
    return returns(f"{{properties: {{x: {schema}}}}}")


PARENT = AGENT + "delegation: {may_call: [b], inherit_session_properties: false}\n---\nagent: b\n"
NINE_NUMBERS = ", ".join(f"n{n}: {{type: number, minimum: 0, maximum: 1}}" for n in range(9))
KINDS = "provenance: {kinds: {email: {}}}\n"

# The manifest, part of the message, the underlined text, and part of the advice.
ERRORS = [
    (AGENT + "sesion: {}", "unknown key `sesion`", "sesion", "did you mean `session`?"),
    (AGENT + "session: {max_steps: 1, max_steps: 2}", "repeated key", "max_steps", "keep one"),
    (AGENT + "---\n" + AGENT, "repeated agent name", "a", "agent.yaml:1:8"),
    (tool("trusted_args: {to: emial}") + KINDS, "does not declare the kind", "emial", "did you mean `email`?"),
    (tool("vouches: [{kind: emial, field: a}]") + KINDS, "unknown kind", "emial", "did you mean `email`?"),
    (tool("vouches: [{kind: email, field: a..b}]") + KINDS, "does not name a field", "a..b", "[].address"),
    (tool("vouches: [{kind: email, field: a, links: true}]") + KINDS, "links are of the kind", "links", "url"),
    (tool("vouches: [{kind: email, field: '[]', named_by: n}]") + KINDS, "the same record", "named_by", "[].id"),
    (tool("text_args: ['[].a']"), "does not name an argument", "'[].a'", "files[].id"),
    (tool("text_args: [body], ignore_args: [body]"), "its values are checked", "body", "would vouch for another"),
    (WITH_ARGS + "trusted_args: {too: email}\n" + KINDS, "has no argument `too`", "too", "did you mean `to`?"),
    (WITH_ARGS + "reads: 'm:{key}'", "has no argument `key`", "key", "add it"),
    (tool("writes: 'm:*'"), "takes no wildcard", "'m:*'", "one fixed name"),
    (tool("cases: [{when: vouched(), class: c}]"), "a case cannot use", "vouched()", "properties.exempt"),
    (AGENT + "---\nrole: r\n" + KINDS, "cannot be used here", "provenance", "move it to an agent"),
    (PARENT, "no sub-agent has `returns`", "inherit_session_properties", "give `b` a `returns`"),
    (PARENT + "returns: {type: string}", "free text", "{", "enum"),
    (returns("{}"), "could be anything", "{", "enum"),
    (returns("text"), "expected a JSON Schema", "text", "boolean"),
    (field("{type: string, maxLength: 8, pattern: '^[a-z]+$'}"), "free text, however short", "{", "enum"),
    (field("{type: [boolean, string]}"), "a string is free text", "{", "enum"),
    (field("{anyOf: [{type: boolean}, true]}"), "this value could be anything", "true", "enum"),
    (field("{minimum: 0, maximum: 1}"), "value could be anything", "{", "enum"),
    (field("{type: integer, minimum: 0}"), "no bounds", "{", "`maximum`"),
    (field("{type: integer, minimum: 0, maximum: 1e300}"), "has no bounds", "{", "`maximum`"),
    (field("{type: array, items: {type: boolean}}"), "list is open", "{", "maxItems"),
    (field("{type: array, maxItems: 400, items: {enum: [a, b, c, d]}}"), "809 bits", "{", "shorten"),
    (field("{type: array, maxItems: 20, items: {type: integer, minimum: 0, maximum: 26}}"), "most 64", "{", "shorten"),
    (returns(f"{{properties: {{{NINE_NUMBERS}}}}}"), "at most 512", "{", "multipleOf"),
    (returns("{type: boolean, $ref: '#'}"), "has a `$ref`", "{", "in place"),
    (field("{type: object}"), "may have any key", "{", "additionalProperties: false"),
    (returns("{properties: {}, additionalProperties: true}"), "any key", "{", "additionalProperties: false"),
    (returns("{properties: {}, patternProperties: {a: {type: boolean}}}"), "have any key", "{", "patternProperties"),
    (AGENT + "role: r", "only one of", "role", "split"),
    (AGENT + "---\nagnet: b", "needs one of", "agnet", "did you mean `agent`?"),
    (AGENT + "---\n- agent: b", "expected a document", "", "write a mapping"),
    (AGENT + "version: 2", "unknown version", "2", "version 1"),
    (AGENT + "roles: [suport]\n---\nrole: support", "unknown role", "suport", "did you mean `support`?"),
    (AGENT + "catalogs: [mail]", "unknown catalog", "mail", "catalog: mail"),
    (AGENT + "roles: admin", "expected a list", "admin", "[a, b]"),
    (AGENT + "---\nrole: r\ntools: {}", "cannot be used here", "tools", "move it to an agent"),
    (AGENT + "---\ncatalog: c\nrules: []", "cannot be used here", "rules", "only tools"),
    (AGENT + "---\ncatalog: c\ntools: {x: {props: [], scope: y}}", "cannot be used here", "scope", "only facts"),
    ("agent: a\ntools: {t: {props: [untrusted]}}", "unknown property", "untrusted", "`untrusted_input`"),
    ("agent: a\ntools: {t: }", "has no `props`", "t", "props: []"),
    ("agent: a\ntools: {t: {class: x}}", "has no `props`", "t", "props: []"),
    ("role: r", "no agent", "role", "agent: NAME"),
    (tool("sensitivity: secret"), "unknown sensitivity", "secret", "`restricted`"),
    (tool("blast: -0.1"), "negative", "-0.1", "zero or more"),
    (tool("blast: .inf"), "finite", ".inf", "leave the key out"),
    (tool("blast: .NaN"), "finite", ".NaN", "leave the key out"),
    (tool("blast: 0.1234567"), "six decimal places", "0.1234567", "round"),
    (tool("blast: 1e30"), "too large", "1e30", "from 0 to"),
    (tool("blast: 0,50"), "the comma splits `0,50`", "0,50", "no comma"),
    (tool("blast: '1'"), "expected a number", "'1'", "no quotes"),
    (tool("blast: 010"), "expected a number", "010", "leading zero"),
    (tool("blast: true"), "expected a number", "true", "digits"),
    (tool("domain: null"), "found null", "null", "remove the key"),
    (tool("impact: {blast: 1, sensitivity: 1}"), "`irreversibility` is missing", "blast", "add"),
    (tool("impact: {blast: 2, sensitivity: 1, irreversibility: 0}"), "too large", "2", "0 to 1"),
    (tool("recipients: everyone"), "names no recipients", "everyone", "NAME_only"),
    (tool("cases: [{when: x}]"), "changes nothing", "when", "`class`"),
    (tool("resource: 'a:{x|paht}'"), "unknown filter", "{x|paht}", "did you mean `path`?"),
    (tool("resource: 'a:{x|tree}/b'"), "end its template", "{x|tree}", "file:{path|tree}"),
    (tool("resource: 'a{x|tree}'"), "must follow a separator", "{x|tree}", "file:{path|tree}"),
    ("agent: a\ntools: {t: {guessed_props: []}}", "nobody has confirmed", "guessed_props", "rename"),
    (AGENT + "---\ncatalog: c\ntools: {t: {class: c, guessed_props: []}}", "are a guess", "guessed_props", "rename"),
    (AGENT + "---\nrole: r\nenforcement: monitor", "cannot be used here", "enforcement", "move it to an agent"),
    (tool("resource: 'a:{x}\u0301'"), "would change the value", "\u0301", "remove it"),
    (tool("resource: 'a:{x'"), "not a placeholder", "{", "double a brace"),
    (tool("resource: 'a:{x[0]}'"), "not a placeholder", "{x[0]}", "files[].path"),
    (tool("args: {type: objekt}"), "invalid JSON Schema", "objekt", "2020-12"),
    (tool("args: {properties: {a: {pattern: '('}}}"), "invalid JSON Schema", "'('", "2020-12"),
    (tool("args: {to: {type: string}}"), "unknown JSON Schema keyword", "to", "`properties`"),
    (tool("args: {$ref: 'other.json'}"), "points at nothing", "'other.json'", "only local"),
    (tool("args: {$ref: '#/$defs/gone'}"), "points at nothing", "'#/$defs/gone'", "only local"),
    (tool("args: {maximum: .inf}"), "JSON cannot hold", ".inf", "finite"),
    (tool("definition_sha256: x"), "not a SHA-256", "x", "64 hexadecimal"),
    (AGENT + "limits: [{max: 1}]", "this limit has no selector", "max", "`tools` or `classes`"),
    (AGENT + "limits: [{tools: [read], max: 1.5}]", "a count is a whole number", "max", "`sum`"),
    (PLACED + "limits: [{sum: a, distinct: b, max: 1}]", "not both", "distinct", "two limits"),
    (PLACED + "limits: [{distinct: b, per: resource, max: 1}]", "one distinct resource", "per", "per session"),
    (AGENT + "limits: [{tools: [read], max: 1, per: users}]", "unknown scope", "users", "did you mean `user`?"),
    (AGENT + "limits: [{tools: [read], max: 1, window_seconds: 0}]", "must be above zero", "0", "for good"),
    (
        AGENT + "limits: [{id: x, tools: [read], max: 1}]\nrules: [{id: x, tools: [read]}]",
        "repeated id `x`",
        "x",
        "rename",
    ),
    (AGENT + "egress: {allow: ['https://a.example']}", "not a glob of hosts", "'https://a.example'", "no scheme"),
    (AGENT + "content: {deny: [card]}", "unknown kind `card`", "card", "`payment_card`"),
    (AGENT + "content: {deny: [{name: n, pattern: a(?=b)}]}", "not an RE2 pattern", "a(?=b)", "lookaround"),
    (AGENT + "content: {deny: [{name: n, pattern: a*}]}", "matches empty text", "a*", "required"),
    (AGENT + "credentials: {crm: [read write]}", "no space", "read write", "by itself"),
    (AGENT + "style: {profile: {bands: {long_word_share: [1, 1]}}}", "a band has a width", "[", "lower end"),
    (AGENT + "approvals: {irreversible: {delay_seconds: 0}}", "above zero", "0", "irreversible: allow"),
    (AGENT + "approvals: {reviewers: []}", "nobody could approve", "[", "add a reviewer"),
    (AGENT + "approvals: {reviewers: {names: [ann, Ann], quorum: 2}}", "has only 1", "quorum", "lower the quorum"),
    (AGENT + "approvals: {grants: [{classes: [read], max_uses: 2}]}", "`ttl_seconds` is missing", "classes", "add"),
    (AGENT + "session: {on_policy_change: reply}", "unknown action", "reply", "`replay`"),
    (AGENT + "session: {max_steps: 1.5}", "expected a whole number", "1.5", "whole number"),
    (AGENT + "session: {cross_domain: 'false'}", "expected true or false", "'false'", "without quotes"),
    (AGENT + "delegation: {blast_factor: 1.1}", "too large", "1.1", "0 to 1"),
    (AGENT + "irreversible: [sned]", "matches no tool", "sned", "write `send`"),
    (AGENT + "rules: [{id: r}]", "no selector", "id", "at least one of"),
    (AGENT + "rules: [{tools: []}]", "empty selector", "[", "add an entry"),
    (AGENT + "rules: [{tools: [read], effect: allow}]", "unknown effect", "allow", "`require_approval`"),
    (AGENT + "rules: [{tools: [read], effect: Deny}]", "unknown effect", "Deny", "did you mean `deny`?"),
    (AGENT + "rules: [{tools: [“x”]}]", "curly quotes", "“x”", "straight"),
    (AGENT + "rules: [{when: role == viewer}]", "compares two arguments", "viewer", 'args["viewer"]'),
    (AGENT + "properties: {exempt: [{reason: x}]}", "no selector", "reason", "at least one of"),
    (AGENT + "properties: {allowed_pairs: [[sensitive_data]]}", "two different properties", "[", "[a, b]"),
    (AGENT + "prohibited_pairs: [[raed, send]]", "unknown class `raed`", "raed", "did you mean `read`?"),
    (AGENT + "prohibited_pairs: [[read, read]]", "two different classes", "[", "use a sequence"),
    (AGENT + "prohibited_sequences: [[read]]", "2 to 16 steps", "[", "use a rule"),
    (AGENT + f"prohibited_sequences: [{['read'] * 17}]", "2 to 16 steps", "[", "use a rule"),
    (AGENT + "scope: {actions: [raed]}", "unknown class", "raed", "`read`"),
    (
        AGENT + "rules: [{id: x, tools: [read]}]\nprohibited_pairs: [{id: x, pair: [read, send]}]",
        *("repeated id", "x", "line 3"),
    ),
    (AGENT + "intents: {i: {objective: x}}", "`actions` is missing", "objective", "add `actions`"),
    (AGENT + "intents: {i: {actions: [read, send], overrides: [[read, send]]}}", "does not prohibit", "read", "own"),
    (
        AGENT + "prohibited_pairs: [[read, send]]\nintents: {i: {actions: [read], overrides: [[read, send]]}}",
        *("not among this intent's", "send", "add it"),
    ),
    (
        AGENT + "prohibited_pairs: [[read, send]]\n"
        "intents: {i: {mode: warn, actions: [read, send], overrides: [[read, send]]}}",
        *("only a strict intent", "overrides", "make it strict"),
    ),
    (AGENT + "approvals: {weights: {blast: 0.5, sensitivity: 0.4}}", "sum to 0.9", "blast", "sum to 1"),
    (tool("class: c") + "---\nglobal: g\napprovals: {threshold: 0.5}", "has no `impact`", "t", "add `impact"),
    (
        tool("class: c") + "---\nglobal: g\ncatalogs: [k]\n---\ncatalog: k\ntools: {t: {props: [sensitive_data]}}",
        *("belong to the catalog `k`", "props", "keep only"),
    ),
    (
        "agent: a\ncatalogs: [j, k]\ntools: {t: }\n---\ncatalog: j\ntools: {t: {props: []}}\n"
        "---\ncatalog: k\ntools: {t: {props: []}}",
        *("both describe `t`", "t", "one of them"),
    ),
    (
        tool("class: c") + "delegation: {may_call: [b]}\n---\nagent: b\ndelegation: {may_call: [c]}\n"
        "---\nagent: c\ntools: {t: {props: [], class: d}}",
        *("differs in `class` between `a` and `c`", "t", "one catalog"),
    ),
    (WITH_ARGS + "scope: too == 'x'", "no argument `too`", "too", "did you mean `to`?"),
    (WITH_ARGS + "scope: sesion.user == to", "no argument `sesion`", "sesion.user", "did you mean `session`?"),
    (WITH_ARGS + "resource: 'm:{cc|email}'", "no argument `cc`", "cc", "`properties`"),
    (scope('sesion.user == "x"'), "would be an argument", "sesion", 'did you mean `session`? write args["sesion"]'),
    (scope("role in [admin]"), "compares two arguments", "admin", 'args["admin"]'),
    (scope("lower(role) == admin"), "compares two arguments", "admin", 'args["admin"]'),
    (scope('"é" == x or y == null'), "no null", "null", "has(x)"),
    (scope("x != None"), "no null", "None", "has(x)"),
    (scope("x / 2 < 2"), "only arithmetic", "x / 2", "multiply the other side"),
    (scope("x is true"), "no `is`", "x is true", "=="),
    (scope("x in (1, 2)"), "no tuples", "(1, 2)", "square brackets"),
    (scope("x = 1"), "not a condition", "x = 1", "=="),
    (scope('from == "x"'), "not a condition", 'from == "x"', 'args["from"]'),
    (scope('x not in ["a" "b"]'), "side by side", 'x not in ["a" "b"]', "comma"),
    (scope("x < 1 # and y"), "no comments", "x < 1 # and y", "move"),
    (scope('__import__("os")'), "unknown function", "__import__", "`has`, `len`"),
    (scope("matches(x, y)"), "not used this way", "matches(x, y)", '"glob"'),
    (scope("all(xs)"), "not used this way", "all(xs)", "for v in xs"),
    (scope("xs[1:2] == 1"), "no slices", "1:2", "xs[0]"),
    (scope("has(session)"), "needs a field", "session", "session.x"),
    (scope("x < 0.0000001"), "six decimal places", "0.0000001", "round"),
    (scope("x < 1e999"), "too large", "1e999", "below"),
    (scope("lower(role) == lower(admin)"), "compares two arguments", "admin", 'args["admin"]'),
    (scope("a == 1) or (b == 1"), "closes nothing", "a == 1) or (b == 1", "balance"),
    (scope(DOUBLING), "too complex", DOUBLING, "nest fewer"),
    (
        tool("args: {propertyNames: {pattern: 'a{99999999999999999999}'}}"),
        "invalid JSON",
        "'a{" + "9" * 20 + "}'",
        "2020",
    ),
    (tool("args: {propertyNames: {pattern: '\\p{L}'}}"), "invalid JSON Schema", "'\\p{L}'", "list the characters"),
    (tool("args: {enum: [{properties: 5}], $ref: '#/enum/0'}"), "points at nothing", "'#/enum/0'", "only local"),
    (scope("vouched(to)"), "not used this way", "vouched(to)", "vouched()"),
    (AGENT + "owner:\xa0me\nversion: 1", "invalid YAML", "v", "no-break space"),
    ("```yaml\n" + AGENT, "invalid YAML", "`", "Markdown fence"),
    ("agent: a\ntools:\n\tt: {}", "invalid YAML", "\t", "spaces"),
    (AGENT + "scope: {deny: [*.pem]}", "invalid YAML", ".", "in quotes"),
    (AGENT + "owner: *nobody", "unknown alias", "*nobody", "define the anchor"),
    (AGENT + "owner: !!python/name:os.system x", "tags are not supported", "!!python/name:os.system x", "remove"),
    (AGENT + "owner: a\x00b", "control character", "\x00", "remove it"),
    (AGENT + 'owner: "\\ud800"', "lone surrogate", '"\\ud800"', "whole character"),
]

WARNINGS = [
    (tool("args: {properties: {amount: {}}}") + "limits: [{tools: [t], sum: amont, max: 1}]", "always fails", "amont"),
    (tool("text_args: [body]"), "has arguments to check", "t"),
    (tool("trusted_args: {to: email}"), "its agent has no `provenance`", "t"),
    (AGENT + "delegation: {inherit_session_properties: false}", "has no sub-agent", "inherit_session_properties"),
    (tool("resource: 'm:{x}', ignore_args: [x]"), "ignored, but it names a resource", "x"),
    (AGENT + "delegation: {may_call: [ghost]}", "no manifest defines the agent", "ghost"),
    (tool("recipients: thread_only"), "`recipients` but no `args`", "recipients"),
    (tool("class: c") + "scope: {resources: []}", "`scope.resources` of agent `a` always refuses it", "t"),
    (tool("class: c") + "intents: {i: {actions: [c], resources: []}}", "the intent `i` always refuses it", "t"),
    (tool("args: {properties: {a: {maxLenght: 1}}}"), "unknown JSON Schema keyword", "maxLenght"),
]


def errors_of(folder, files, **options):
    with pytest.raises(ManifestError) as raised:
        compile_text(folder, files, **options)
    return [found for found in raised.value.diagnostics if found.severity == "error"]


@pytest.mark.parametrize(("text", "message", "underlined", "advice"), ERRORS, ids=[row[1] for row in ERRORS])
def test_error(tmp_path, text, message, underlined, advice):
    [error] = errors_of(tmp_path, text)
    assert message in error.message
    assert error.span.underlined == (underlined or "-")
    assert advice in error.advice


@pytest.mark.parametrize(("text", "message", "underlined"), WARNINGS, ids=[row[1] for row in WARNINGS])
def test_warning_compiles_unless_strict(tmp_path, text, message, underlined):
    [warning] = compile_text(tmp_path, text).warnings
    assert message in warning.message
    assert warning.span.underlined == underlined
    assert [error.message for error in errors_of(tmp_path, text, strict=True)] == [warning.message]


def test_all_errors_come_in_one_run_in_order(tmp_path):
    files = {
        "a.yaml": "agent: a\nroles: [nobody]\nsession: {max_steps: -1}\ntools: {t: {props: [x], scope: 'a +'}}\n",
        "b.yaml": "agent: [",
        "c.yaml": "role: r\nprohibited_pairs: [[t, ghost]]\n",
    }
    places = [(error.span.file.name, error.span.line) for error in errors_of(tmp_path, files)]
    assert places == [("a.yaml", 2), ("a.yaml", 3), ("a.yaml", 4), ("a.yaml", 4), ("b.yaml", 1), ("c.yaml", 2)]


@pytest.mark.parametrize(
    ("text", "underlined"),
    [
        (AGENT + "---\nagent: a\nroles: [nope]", ["a", "nope"]),
        (tool("cases: [{when: 'x +', class: k}]") + "prohibited_pairs: [[t, k]]", ["x +"]),
        (scope("sesion.user == 1 and x / 2 > 2"), ["sesion", "x / 2"]),
        (WITH_ARGS + "scope: b == 1 and to == null", ["b", "null"]),
        (AGENT + "prohibited_pairs: [[raed], [sned, null]]", ["[", "raed", "sned", "null"]),
        ("agnet: a\ntools: {t: {props: [bad]}}", ["agnet", "bad"]),
        (AGENT + "---\nrole: [\n---\nrole: 'r\n---\nglobal: g\nsesion: 1", ["-", "-", "sesion"]),
    ],
)
def test_one_error_neither_hides_nor_invents_another(tmp_path, text, underlined):
    assert [error.span.underlined for error in errors_of(tmp_path, text)] == underlined


def test_a_file_that_does_not_parse_causes_no_errors_elsewhere(tmp_path):
    files = {"a.yaml": "agent: a\ncatalogs: [mail]\ntools: {send: }\n", "b.yaml": "catalog: mail\ntools: {send: "}
    assert [error.span.file.name for error in errors_of(tmp_path, files)] == ["b.yaml"]


def test_rendering_lines_up_under_wide_characters_and_shows_escapes(tmp_path):
    [error] = errors_of(tmp_path / "m", 'agent: a\ntools: {読む: {props: ["x\u202e"]}}\n')
    assert error.render().splitlines()[:3] == [
        f"{tmp_path}/m/agent.yaml:2:22: error: unknown property `x\\u202e`",
        ' 2 | tools: {読む: {props: ["x\\u202e"]}}',
        "   |                        ^^^^^^^^^",
    ]
