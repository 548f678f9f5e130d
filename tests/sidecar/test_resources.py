"""Resource templates and their filters."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apc.ir.readings import Template
from apc.sidecar.extract.filters import FILTERS
from apc.sidecar.extract.resources import fill
from apc.sidecar.extract.strict_json import Unreadable
from tests.support.manifests import codes


def filled(template, args, cwd="/repo/src"):
    return fill(msgspec.convert([template], list[Template]), args, {"cwd": cwd})


def slot(*path, filters=(), **default):
    return {"path": path, "filters": filters, **default}


def spelled(name, value, **options):
    return filled([slot("x", filters=[name])], {"x": value}, **options)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("path", "a.py", ["/repo/src/a.py"]),
        ("path", "..\\.\\docs//b/", ["/repo/docs/b"]),
        ("path", "/proj/a\\b/../../etc/passwd", ["/proj/etc/passwd", "/etc/passwd"]),
        ("path", "/etc/x\\..\\..\\proj\\f", ["/proj/f", "/etc/x\u29f5..\u29f5..\u29f5proj\u29f5f"]),
        ("path", "/../../etc", ["/etc"]),
        ("path", "/etc//x/..", ["/etc"]),
        ("path", "/", ["/"]),
        ("path", "/cafe\u0301/...", ["/caf\u00e9/..."]),
        ("relpath", "/a/./b/../c", ["a/c"]),
        ("lower", "ÄB", ["äb"]),
        ("email", 'A@X.example; "Bo" <b@x.example.>, Cy Z <c@1.2.3.4>,', ["a@x.example", "b@x.example", "c@1.2.3.4"]),
        ("email", '"boss@corp.example" <x@other.example>', ["x@other.example"]),
        ("host", "HTTPS://A_b.Example.:8443/x/../y?u=c@d#e", ["a_b.example"]),
        ("host", "docs.example:80/path", ["docs.example"]),
        ("host", "https://BÜCHER.example:8443/ü", ["xn--bcher-kva.example"]),
        ("host", "corp.example。evil.example", ["corp.example.evil.example"]),
        ("host", "//docs.example", ["docs.example"]),
        ("host", "http://other.example#@docs.example", ["other.example"]),
        ("host", "http://[2001:DB8::1]:80/", ["2001:db8::1"]),
        ("host", "2001:db8::1", ["2001:db8::1"]),
        ("host", "192.0.2.1.", ["192.0.2.1"]),
    ],
)
def test_one_spelling(name, value, expected):
    assert spelled(name, value) == expected


REFUSED = {
    "path": ["~", "~root/x", "C:\\Windows", "/a\x00", "/a\x85", 1.5, True, {"a": 1}, [["/a"]], ["/a", None]],
    "relpath": ["../x", "/../x", "a/../../x", "a\\..\\..\\x", "~/x"],
    "lower": ["..", "a/../b", "a\\..\\b"],
    "email": [
        *("a", "@x.example", "a@", "a@b@x.example", "x@other.example <a@x.example>", "a@x.example b@x.example"),
        *(
            "<a@x.example> <b@x.example>",
            "a@x.example\nBcc: b@x.example",
            "a@x..example",
            "a@[1.2.3.4]",
        ),
        *("a@x.example/y", "a@127.1"),
        *("Cy <\xa0c@x.example>", "\u2028c@x.example"),
    ],
    "host": [
        *("", "http://", "http:///x.example", "http:/x.example", "https:x.example", "file:///etc", "x.example.."),
        *(
            "http://u:p@x.example",
            "http://x.example\\@y.example",
            "http://x.example/a b",
            "x.example:",
            "x.example:65536",
        ),
        *(
            "x.example:8o",
            "x.example:٨٠",
            "x%2eexample",
            "faß.example",
            "１２７。０。０。１",
            "2130706433",
            "0x7f.0.0.1",
        ),
        *("192.0.2.01", "192.0.2", "x.0x10", "[2001:db8:0::1]", "[::ffff:192.0.2.1]", "[::ffff:c000:201]"),
        *("corp.example／.evil.example", "corp.example＠evil.example", "ü%2eexample", "ü..example"),
        *("[fe80::1%eth0]", "[192.0.2.1]", "javascript:alert(1)"),
    ],
}


@pytest.mark.parametrize(("name", "value"), [(name, value) for name, values in REFUSED.items() for value in values])
def test_a_spelling_that_cannot_be_pinned_down(name, value):
    with pytest.raises(Unreadable):
        spelled(name, value)


SHARES = [r"\\data\hr", "//data/hr", r"/\data/hr", r"\/data/hr", r"\\?\C:\a", r"\\.\pipe\a", r"\??\UNC\data", "///data"]


@pytest.mark.parametrize("name", ["path", "relpath"])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        *((share, "UNC") for share in (*SHARES, " //data/hr")),
        ("C:notes", "drive letter"),
        ("file:///etc/passwd", "URL"),
        ("FILE:/etc/passwd", "URL"),
        ("smb://data/hr", "URL"),
        (" /etc/passwd", "white space"),
    ],
)
def test_what_is_no_local_path_is_refused(name, value, cause):
    with pytest.raises(Unreadable, match=cause):
        spelled(name, value)


@pytest.mark.parametrize("cwd", SHARES)
@pytest.mark.parametrize("value", ["a.txt", "/data/a.txt"])
def test_no_path_is_local_where_the_cwd_is_a_share(cwd, value):
    with pytest.raises(Unreadable, match="UNC"):
        spelled("path", value, cwd=cwd)


def test_a_local_path_may_look_a_little_like_those():
    names = ["a", "notes: 1.txt", " a", "./C:a", "a//b"]
    assert spelled("path", names, cwd="/") == ["/a", "/notes: 1.txt", "/ a", "/C:a", "/a/b"]


@pytest.mark.parametrize(("name", "value"), [("email", "a(b)@x.example"), ("host", "ü.example")])
def test_what_is_slow_to_read_is_bounded_over_a_whole_list(name, value):
    with pytest.raises(Unreadable, match="over 65,536 characters"):
        spelled(name, [value] * 10_000)


@pytest.mark.parametrize("cwd", [None, "", "relative", 7, "/a\n"])
def test_a_relative_path_needs_an_absolute_cwd(cwd):
    with pytest.raises(Unreadable):
        spelled("path", "x", cwd=cwd)


@given(st.sampled_from(sorted(FILTERS.keys() - {"shell", "tree"})), st.text("aB.:/\\@<>[]1, ~é", max_size=12))
def test_a_filter_refuses_or_gives_a_spelling_that_it_leaves_alone(name, value):
    try:
        results = spelled(name, value)
    except Unreadable:
        return
    for result in results:
        # "./~" is an honest file name, although it could not be written as a bare "~".
        assert result.startswith(("~", "a:", "B:", " ")) or spelled(name, result) == [result]


@pytest.mark.parametrize("prefix", ["doc", "doc:", "\u1100"])
@pytest.mark.parametrize("value", ["\u0301x", "\u0338", "\u1161", "./\u0301x"])
def test_a_value_cannot_change_the_text_before_it(prefix, value):
    with pytest.raises(Unreadable, match="starts with a combining mark in `id`"):
        filled([prefix, slot("id", filters=["relpath"])], {"id": value})


def test_an_accent_cannot_slip_past_a_deny_glob(gate_for):
    gate = gate_for('agent: a\ntools: {get: {props: [], resource: "doc{id}"}}\nscope: {deny: ["doc*"]}')
    decisions = [gate.open_session("a").decide("get", {"id": value}) for value in ("e\u0301", "\u0301e")]
    assert list(map(codes, decisions)) == [["resource_scope"], ["invalid_arguments"]]


REPO = ["repo:", slot("owner"), "/", slot("name")]


def test_lists_give_one_resource_each_without_repeats():
    assert filled(REPO, {"owner": ["a", "b", "a"], "name": [1, "x"]}) == [
        "repo:a/1",
        "repo:a/x",
        "repo:b/1",
        "repo:b/x",
    ]


def test_a_template_without_its_arguments_is_skipped_even_if_one_has_a_default():
    optional = ["tree:", slot("repo"), "/", slot("path", default=".")]
    assert fill(msgspec.convert([REPO, optional, ["db:main"]], list[Template]), {"owner": None, "name": []}, {}) == [
        "db:main"
    ]
    assert filled(optional, {"repo": "r"}) == ["tree:r/."]


@pytest.mark.parametrize(
    ("template", "args", "message"),
    [
        (REPO, {}, "no resource; give `owner` or `name`"),
        (REPO, {"owner": "a"}, "only part of a resource; give `name`"),
        (REPO, {"owner": list(range(40)), "name": list(range(26))}, "over 1,000"),
        (REPO, {"owner": "x" * 500_000, "name": list(range(1000))}, "too long"),
        (["a/", slot("x"), slot("y"), "/b"], {"x": ".", "y": "."}, "`..` segment"),
        (
            [slot("files", None, "path")],
            {"files": [{"path": "a"}, {"name": "b"}]},
            "without its value in `files[].path`",
        ),
        ([slot("files", None, "path")], {"files": {"path": "a"}}, "wrong shape"),
        ([slot("files", None, "path")], {"files": ["a"]}, "wrong shape"),
    ],
)
def test_what_gives_no_usable_resource(template, args, message):
    with pytest.raises(Unreadable) as raised:
        filled(template, args)
    assert message in str(raised.value)


def test_exactly_a_thousand_resources_are_allowed():
    assert len(filled(REPO, {"owner": list(range(40)), "name": list(range(25))})) == 1000
