"""A glob either works as its author meant, or the compiler shows a spelling that does."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apc import InvalidInput
from apc.integrations import starters
from apc.ir.readings import Placeholder
from apc.language import automata, globs
from apc.language.resource_forms import form_of
from apc.manifest.diagnostics import ManifestError
from apc.sidecar.extract import resources
from tests.support.manifests import codes, compile_text
from tests.support.paths import REPOSITORY

TEMPLATES = {
    "read": "file:{x|path}",
    "fetch": "host:{x|host}",
    "run": "cmd:{x|shell}",
    "mail": "email:{x|email}",
    "clone": "repo:{x}/{x}",
    "wiki": "page:{x|relpath}",
}
TOOLS = {name: {"props": [], "resource": template} for name, template in TEMPLATES.items()}
TOOLS |= {name: {"props": []} for name in ("files__delete_file", "delete_note", "get_user", "replay_log", "git_remote")}
TOOLS["send_email"] = {"props": [], "class": "send"}

# What was written, the spelling that the error must show, and a call that this spelling denies.
MISTAKES = [
    ("file:~/.ssh/**", "file:**/.ssh/**", "read", "/home/kim/.ssh/id"),
    ("file:$HOME/.aws/*", "file:**/.aws/*", "read", "/root/.aws/config"),
    ("file:${HOME}/.aws/*", "file:*/.aws/*", "read", "/root/.aws/config"),
    ("file:/home/$USER/.ssh/**", "file:/home/*/.ssh/**", "read", "/home/kim/.ssh/id"),
    ("file:%USERPROFILE%\\.ssh\\*", "file:**/.ssh/*", "read", "/Users/kim/.ssh/id"),
    ("file:C:\\Users\\**", "file:**/Users/**", "read", "/mnt/c/Users/kim"),
    ("file:.env", "file:**/.env", "read", "/repo/.env"),
    ("file:./secrets/**", "file:**/secrets/**", "read", "/repo/secrets/a"),
    ("file:/srv/private/", "file:/srv/private/**", "read", "/srv/private/a"),
    ("file:///etc/**", "file:/etc/**", "read", "/etc/hosts"),
    ("file: /etc/**", "file:/etc/**", "read", "/etc/hosts"),
    ("file:**/*.{pem,key}", "file:**/*.key", "read", "/a.key"),
    ("file:/a/*.(pem|key)", "file:/a/*.pem", "read", "/a/b.pem"),
    ("file:/logs/[0-9].txt", "file:/logs/?.txt", "read", "/logs/7.txt"),
    ("file:**/*.[ch]", "file:**/*.?", "read", "/a.c"),
    ("file:/x/[abc]/y", "file:/x/?/y", "read", "/x/b/y"),
    ("file:/logs/{1..9}", "file:/logs/*", "read", "/logs/7"),
    ("file:^/etc/.*$", "file:/etc/*", "read", "/etc/hosts"),
    ("file:/t/{a,b}", "file:/t/\\{a,b\\}", "read", "/t/{a,b}"),
    ("file:/t/[0-9]", "file:/t/\\[0-9\\]", "read", "/t/[0-9]"),
    ("file:/t/{{name}}/**", "file:/t/\\{\\{name\\}\\}/**", "read", "/t/{{name}}/a"),
    ("/etc/**", "file:/etc/**", "read", "/etc/hosts"),
    ("~/.ssh/**", "file:**/.ssh/**", "read", "/root/.ssh/id"),
    ("flie:/etc/**", "file:/etc/**", "read", "/etc/hosts"),
    ("path:/etc/**", "file:/etc/**", "read", "/etc/hosts"),
    ("Read(./.env)", "file:**/.env", "read", "/repo/.env"),
    ("page:/hr/**", "page:hr/**", "wiki", "/hr/pay"),
    ("host:https://paste.example", "host:paste.example", "fetch", "https://paste.example/a"),
    ("host:paste.example:443", "host:paste.example", "fetch", "https://paste.example:443/"),
    ("host:paste.example/raw/*", "host:paste.example", "fetch", "https://paste.example/raw/1"),
    ("host:.evil.example", "host:*.evil.example", "fetch", "a.evil.example"),
    ("host:evil.example.", "host:evil.example", "fetch", "evil.example."),
    ("host:10.0.0.0/8", "host:10.*", "fetch", "http://10.1.2.3/"),
    ("host:[::1]", "host:::1", "fetch", "http://[::1]/"),
    ("host:*:22", "host:*", "fetch", "ssh://a.example:22"),
    ("evil.example", "host:evil.example", "fetch", "evil.example"),
    ("https://evil.example/**", "host:evil.example", "fetch", "https://evil.example/a"),
    ("domain:evil.example", "host:evil.example", "fetch", "evil.example"),
    ("email:@evil.example", "email:*@evil.example", "mail", "eve@evil.example"),
    ("email:evil.example", "email:*@evil.example", "mail", "eve@evil.example"),
    ("mail:*@evil.example", "email:*@evil.example", "mail", "eve@evil.example"),
    ("cmd:git push:*", "cmd:git push **", "run", "git push origin"),
    ("cmd:npm run test:*", "cmd:npm run test:?*", "run", "npm run test:unit"),
    ("Bash(git push:*)", "cmd:git push*", "run", "git push"),
    ("cmd:git  push *", "cmd:git push *", "run", "git  push origin"),
    ('cmd:git commit -m "x"', "cmd:git commit -m x", "run", 'git commit -m "x"'),
    ("cmd:cat ../*", "cmd:cat ‥/*", "run", "cat ../a"),
    ("cmd:* > /etc/*", "cmd:<opaque: redirection>", "run", "echo a > /etc/hosts"),
    ("*.evil.example/*", "host:*.evil.example", "fetch", "https://a.evil.example/x"),
    ("*://evil.example/*", "host:evil.example", "fetch", "https://evil.example/x"),
    ("*.evil.example:443", "host:*.evil.example", "fetch", "https://a.evil.example:443/"),
    ("localhost:8080", "host:localhost", "fetch", "http://localhost:8080/"),
    ("ftp://evil.example", "host:evil.example", "fetch", "ftp://evil.example"),
    ("hast:evil.example", "host:evil.example", "fetch", "evil.example"),
    ("host:faß.example", "host:xn--fa-hia.example", "fetch", "xn--fa-hia.example"),
    ("**\\.ssh\\**", "file:**/.ssh/**", "read", "/root/.ssh/id"),
    ("*:~/.ssh/**", "file:**/.ssh/**", "read", "/root/.ssh/id"),
    ("file:**/~/.ssh/**", "file:**/.ssh/**", "read", "/root/.ssh/id"),
    ("file:%UserProfile%/.ssh/**", "file:**/.ssh/**", "read", "/Users/kim/.ssh/id"),
    ("file:$env:USERPROFILE/.ssh/**", "file:**/.ssh/**", "read", "/Users/kim/.ssh/id"),
    ("file:${env:HOME}/.ssh/**", "file:*/.ssh/**", "read", "/root/.ssh/id"),
    ("file:/home/$user/**", "file:/home/*/**", "read", "/home/kim/a"),
    ("file:/home/$(whoami)/.ssh/**", "file:/home/*/.ssh/**", "read", "/home/kim/.ssh/id"),
    ("file:/my\\ docs/**", "file:/my docs/**", "read", "/my docs/a"),
    ("cmd:*../*", "cmd:*‥/*", "run", "cat ../a"),
    ("cmd:export *", "cmd:<opaque: assignment>", "run", "export A=1"),
    ("cmd:*AWS_PROFILE=prod*", "cmd:<opaque: assignment>", "run", "AWS_PROFILE=prod aws s3 ls"),
    ("cmd:*>>*", "cmd:<opaque: redirection>", "run", "echo a >> b"),
    ("cmd:git push origin 'main'", "cmd:git push origin main", "run", "git push origin 'main'"),
    ("email:*müller*", "email:*müller*@*", "mail", "j.müller@a.example"),
    ("repo:$OWNER/**", "repo:*/**", "clone", "rival"),
    ("repo:{{ .Owner }}/**", "repo:*/**", "clone", "rival"),
    ("repo:{session.blocked-org}/**", "repo:*/**", "clone", "rival"),
    ("repo:acme", "repo:acme/**", "clone", "acme"),
    ("repo:{session.blocked}/**", "repo:*/**", "clone", "rival"),
]
AS_MEANT = [
    ("*.pem", "read", "/a/b.pem"),
    ("FILE:/ETC/**", "read", "/etc/hosts"),
    ("file:**/*~", "read", "/a/b.txt~"),
    ("file:/app/[id]/page.tsx", "read", "/app/[id]/page.tsx"),
    ("file:/app/[[...slug]]/**", "read", "/app/[[...slug]]/page.tsx"),
    ("file:/données/**", "read", "/données/a"),
    ("host:*.BÜCHER.example", "fetch", "https://a.xn--bcher-kva.example/"),
    ("host:xn--bcher-kva.example", "fetch", "https://bücher.example/"),
    ("host:fe80:*", "fetch", "http://[fe80::1]/"),
    ("email:jörg@müller.example", "mail", "Jörg@xn--mller-kva.example"),
    ("cmd:find * -exec rm {} *", "run", "find . -exec rm {} +"),
    ("cmd:rm -rf /", "run", "rm -rf /"),
    ("cmd:git diff *..*", "run", "git diff a..b"),
    ("cmd:*DROP TABLE*?*", "run", "psql -c 'DROP TABLE a; b'"),
    ("file:/app/routes/$id/**", "read", "/app/routes/$id/route.tsx"),
    ("**/example.com/**", "read", "/go/src/example.com/a"),
    ("cmd:<opaque*", "run", "echo $(id)"),
]
WITH_NO_SPELLING = [
    *("file:/a/../b", "!file:/a/**", "file:/a/**,file:/b/**", "host:172.16.0.0/12", "host:127.1"),
    *("host:*bücher.example", "host:a.example,b.example", "cmd:curl * | sh", "cmd:<opaque: x>"),
    *("file:**/*.pem|**/*.key", "file:*.pem, *.key", "file:/etc/**,/root/**", "cmd:ls;rm *", "cmd:* &"),
]


def documents(policy, *, as_layer=False, tools=TOOLS):
    agent = {"agent": "a", "tools": tools}
    return {"m.json": json.dumps([agent, {"global": "g"} | policy] if as_layer else [agent | policy]).encode()}


@pytest.fixture
def errors(tmp_path):
    def found(policy, **options):
        try:
            compile_text(tmp_path, documents(policy, **options))
        except ManifestError as error:
            return [f"{each.message}; {each.advice}" for each in error.diagnostics if each.severity == "error"]
        return []

    return found


@pytest.mark.parametrize("as_layer", [False, True])
def test_a_dead_glob_is_an_error_that_shows_the_right_spelling(errors, as_layer):
    for written, spelling, _, _ in MISTAKES:
        [error] = errors({"scope": {"deny": ["file:/live/**", written]}}, as_layer=as_layer)
        assert error.startswith(f"`{written}` ")
        assert f"`{spelling}`" in error.removeprefix(f"`{written}`")
    for written in WITH_NO_SPELLING:
        assert len(errors({"scope": {"deny": [written]}}, as_layer=as_layer)) == 1, written


def test_those_spellings_deny_what_was_meant(gate_for):
    working = [*(mistake[1:] for mistake in MISTAKES), *AS_MEANT]
    agents = [{"agent": f"a{n}", "tools": TOOLS, "scope": {"deny": [each[0]]}} for n, each in enumerate(working)]
    gate = gate_for({"m.json": json.dumps(agents).encode()})
    for number, (glob, tool, value) in enumerate(working):
        assert codes(gate.open_session(f"a{number}").decide(tool, {"x": value})) == ["resource_scope"], glob


@pytest.mark.parametrize(
    "policy",
    [
        {"resources": {"file:.env": {"props": ["sensitive_data"]}}},
        {"rules": [{"resources": ["file:.env"]}]},
        {"rules": [{"tools": ["fetch"], "resources": ["file:/etc/**"]}]},
        {"rules": [{"when": 'matches(x, "*.{pem,key}")'}]},
        *({"rules": [{"when": f'matches(x, "{glob}")'}]} for glob in ("DROP|DELETE", ".*DROP.*", "git push:*")),
        {"prohibited_sequences": [[{"class": "read", "resource": "file:.env"}, "send"]]},
        {"prohibited_sequences": [[{"class": "send", "resource": "file:/etc/**"}, "read"]]},
        {"outcomes": {"never": [{"id": "x", "sequence": [{"class": "read", "resource": "file:.env"}]}]}},
        {"limits": [{"distinct": "repos:*", "max": 1}]},
        {"limits": [{"tools": ["sned_email"], "max": 1}]},
        {"intents": {"i": {"actions": ["read"], "deny_resources": ["file:.env"]}}},
        {"scope": {"deny": ["hr:**"]}},
        {"rules": [{"tools": ["read", "*payroll*"]}]},
    ],
    ids=json.dumps,
)
def test_wherever_it_forbids_adds_risk_or_selects(errors, policy):
    assert len(errors(policy)) == 1


@pytest.mark.parametrize(
    ("policy", "spelling"),
    [
        ({"scope": {"resources": ["file:src/**"]}}, "file:/FOLDER/src/**"),
        ({"scope": {"resources": ["host:Corp.example"]}}, "host:corp.example"),
        ({"properties": {"exempt": [{"resources": ["file:/a/{b,c}"]}]}}, "file:/a/b"),
        ({"properties": {"exempt": [{"tools": ["Send_Email"]}]}}, "send_email"),
        ({"intents": {"i": {"actions": ["read"], "action_resources": {"read": ["/srv/**"]}}}}, "file:/srv/**"),
        ({"provenance": {"kinds": {"email": {"allow": ["@corp.example"]}}}}, "*@corp.example"),
        ({"provenance": {"kinds": {"url": {"allow": [".corp.example"]}}}}, "*.corp.example"),
        ({"egress": {"allow": [".corp.example"]}}, "*.corp.example"),
        ({"tools": {"t": {"props": [], "args": {}, "recipients": ["corp.example"]}}}, "*@corp.example"),
    ],
    ids=json.dumps,
)
def test_a_dead_glob_that_permits_is_reported(tmp_path, policy, spelling):
    warnings = compile_text(tmp_path, documents(policy)).warnings
    assert [each for each in warnings if f"`{spelling}`" in each.advice]


@pytest.mark.parametrize("as_layer", [False, True])
@pytest.mark.parametrize(
    ("written", "spelling"),
    [
        ("delete_file", "files__delete_file"),
        ("delete_*", "*__delete_*"),
        ("files", "files__delete_file"),
        ("mcp__mail__send_email", "send_email"),
        ("mcp__files__delete_file", "files__delete_file"),
        ("mcp__files__*", "files__*"),
        ("files/delete_file", "files__delete_file"),
        ("files_delete_file", "files__delete_file"),
        ("files:*", "files__*"),
        ("*__send_email", "send_email"),
        ("mail__send_*", "send_*"),
        ("delete-f*", "*__delete_f*"),
        ("delte_f*", "*__delete_f*"),
        ("get_.+", "get_*"),
        ("sned_*", "send_*"),
        ("send_mail", "send_email"),
        ("sendEmail", "send_email"),
        ("get_users", "get_user"),
        ("send", "send_email"),
        ("*delte*", "*delete*"),
        ("get-*", "get_*"),
        ("{send,get}_*", "get_*"),
    ],
)
def test_a_tool_selector_that_misses_shows_the_right_spelling(errors, written, spelling, as_layer):
    [error] = errors({"irreversible": ["read", written]}, as_layer=as_layer)
    assert f"`{spelling}`" in error
    assert errors({"irreversible": [spelling]}, as_layer=as_layer) == []


def test_a_layer_that_fits_one_agent_must_not_miss_the_renamed_tool_of_another(tmp_path):
    text = """
    {global: g, irreversible: [delete_file]}
    ---
    {agent: a, tools: {delete_file: {props: []}, backup__delete_file: {props: []}}}
    """
    compile_text(tmp_path, text)
    with pytest.raises(ManifestError, match="`delete_file` misses `files__delete_file`"):
        compile_text(tmp_path, text + "---\n    {agent: b, tools: {files__delete_file: {props: []}}}")


def test_a_class_is_renamed_with_its_tool(errors):
    [error] = errors({"classes": ["delete_file"], "prohibited_pairs": [["read", "delete_file"]]}, as_layer=True)
    assert "give that tool `class: delete_file`" in error


def test_a_layer_may_speak_of_tools_and_systems_to_come(errors):
    waiting = {
        "irreversible": ["wire_money", "set_user", "*reply*", "*remove*", "hr_*", "send_mail", "send_email"],
        "rules": [{"tools": ["mcp__slack__*", "drive__delete_f*", "end_*"]}],
        "scope": {"deny": ["hr:**", "*:payroll/**", "s3://bucket/**", "db:prod", "post:**", "page:/hr", "page:hr"]},
    }
    assert errors(waiting, as_layer=True) == []


def test_a_template_may_have_a_port_or_a_root_of_its_own(errors):
    tools = {"dial": {"props": [], "resource": ["svc:{x|host}:{port}", "route:{p}"]}}
    assert errors({"scope": {"deny": ["svc:*:22", "svc:10.*:22", "route:/"]}}, tools=tools) == []


def test_the_guard_rail_starter_fits_the_examples(tmp_path):
    layer = (
        REPOSITORY / "compiler" / starters.__name__.replace(".", "/") / "guard-rails/guard-rails.yaml"
    ).read_bytes()
    assert compile_text(tmp_path, documents({}) | {"rails.yaml": layer}).warnings == []


@pytest.mark.parametrize("template", ["{system}:{id}", "{id}"])
def test_a_template_that_could_give_anything_excuses_no_slip(errors, template):
    tools = TOOLS | {
        "any": {"props": [], "resource": template},
        "add": {"props": [], "resource": "file:{x|relpath}"},
    }
    for written in ("file:~/.ssh/**", "/etc/**", "file:.env", "flie:/etc/**", "https://a.example", "domain:a.example"):
        assert len(errors({"scope": {"deny": [written]}}, tools=tools)) == 1, written
    assert errors({"scope": {"deny": ["hr:**", "file:/etc/**", "file:.env", "file:**/.env"]}}, tools=tools) == []


@pytest.mark.parametrize(
    "facts",
    [{"trusted_args": {"items.*.to": "email"}}, {"text_args": ["$.body"]}, {"resource": "file:{files.*|path}"}],
    ids=json.dumps,
)
def test_a_path_into_the_arguments_has_no_wildcard(errors, facts):
    [error] = errors({}, tools={"t": {"props": []} | facts})
    assert "files[].id" in error


@pytest.mark.parametrize("glob", ["file:~/.ssh/**", "file:**/*.{pem,key}", "/etc/**", "host:https://paste.example"])
def test_an_inline_intent_with_such_a_glob_does_not_open(gate_for, glob):
    gate = gate_for(documents({}))
    with pytest.raises(InvalidInput, match="deny_resources"):
        gate.open_session("a", intent={"actions": ["read"], "deny_resources": ["hr:**", glob]})
    session = gate.open_session("a", intent={"actions": ["read"], "deny_resources": ["hr:**", "file:/etc/**"]})
    assert codes(session.decide("read", {"x": "/etc/hosts"})) == ["intent"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("path", value) for value in ("/", "/a/.b/..c/...", "/a b/~")),
        *(("relpath", value) for value in (".", "a", ".a/b:c", "ab:c")),
        *(
            ("host", value)
            for value in ("a_b.example", "10.0.0.255", "[::1]", "[1:2:3:4:5:6:7:8]", "3m", "bücher.example")
        ),
        *(("email", value) for value in ("Ann+x@A.example", "jörg@müller.example")),
        *(("shell", value) for value in ("X=1; a $B $(c) >d 2>&1 ../e; (", "echo 'a  b' \"it's\" ''", "[ -f a ]")),
    ],
)
def test_a_form_has_all_that_its_filter_gives(name, value):
    given_out = resources.fill([(Placeholder(("x",), (name,)),)], {"x": value}, {})
    assert [each for each in given_out if not automata.matches(form_of(((name,),)).regex, each)] == []


@given(*[st.text("ab/*?", max_size=6)] * 2)
def test_overlap_agrees_with_the_partition(one, other):
    regexes = globs.permitting([one]), globs.forbidding([other])
    assert automata.overlap(*regexes) == (frozenset(regexes[1:]) in automata.partition(regexes[0], regexes[1:]))
