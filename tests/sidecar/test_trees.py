"""The filter `tree` gives a folder the risk of anything that could be under it."""

import itertools
import re

from apc.ir.readings import Placeholder
from apc.language import globs
from apc.sidecar.extract.resources import fill
from tests.support.manifests import codes

NAMES = ["a", "b", ".env", "ab"]
PATHS = ["/" + "/".join(names) for depth in range(5) for names in itertools.product(NAMES, repeat=depth)]
GLOBS = [
    "/".join(parts) for depth in (1, 2, 3) for parts in itertools.product(["a", ".env", "*", "**", "a?"], repeat=depth)
]


def tree(path, *filters):
    return fill([("f:", Placeholder(("p",), (*filters, "tree")))], {"p": path}, {})[0]


def test_a_folder_is_forbidden_if_anything_under_it_is_and_permitted_only_if_all_is():
    for (root, spelling), glob in itertools.product((("/", "path"), ("", "relpath")), GLOBS):
        forbids, permits = (
            re.compile(kind([f"f:{root}{glob}"], trees=True)).fullmatch for kind in (globs.forbidding, globs.permitting)
        )
        for folder in PATHS[:21]:
            under = [
                f"f:{root}{path[1:]}" for path in PATHS if path.startswith(folder.rstrip("/") + "/") and path != "/"
            ]
            assert forbids(tree(folder, spelling)) or not any(
                map(forbids, [*under, f"f:{root}{folder[1:]}"][: None if folder != "/" else -1])
            ), (glob, folder)
            assert not permits(tree(folder, spelling)) or all(map(permits, under)), (glob, folder)


CODER = """
agent: coder
scope: {resources: ["file:/repo/**", "file:/flat/*"], deny: ["file:/repo/ops/keys/**"]}
resources: {"file:/repo/app/**/.env": {props: [sensitive_data]}}
properties: {allowed_pairs: []}
tools:
  search: {props: [], resource: "file:{path=.|tree}", reads: "file:{path=.|tree}"}
  write: {props: [], resource: "file:{path|path}", writes: "file:{path|path}"}
  fetch: {props: [untrusted_input], resource: []}
"""


def test_through_the_gate(gate_for):
    gate = gate_for(CODER)

    def searching(path, **opening):
        session = gate.open_session("coder", context={"cwd": "/repo/docs"}, **opening)
        assert session.decide("fetch") or opening
        return codes(session.decide("search", {"path": path}))

    assert [searching(path) for path in (None, "/repo/ops/notes", "/repo/application")] == [[], [], []]
    assert [searching(path) for path in ("../app", "/repo/app/x/y")] == [["rule_of_two"]] * 2
    assert [searching(path) for path in ("/repo/OPS", "/repo/ops/keys/a", "/flat")] == [["resource_scope"]] * 3
    assert searching(".", intent={"actions": ["search"], "deny_resources": ["file:/repo/docs/a/b"]}) == ["intent"]


def test_a_folder_has_the_labels_of_all_under_it(gate_for):
    gate = gate_for(CODER)
    writer = gate.open_session("coder")
    assert all([writer.decide("search", {"path": "/repo/app"}), writer.decide("write", {"path": "/repo/docs/a/copy"})])
    for path, stopped in (("/repo/docs", True), ("/repo/docs/a/copy", True), ("/repo/docs/b", False)):
        reader = gate.open_session("coder")
        assert reader.decide("search", {"path": path})
        assert bool(reader.decide("fetch")) != stopped


def test_a_folder_does_not_pass_for_one_distinct_resource(gate_for):
    session = gate_for(CODER + "limits: [{distinct: 'file:/repo/src/*.py', max: 5}]").open_session("coder")
    assert [codes(session.decide("search", {"path": path})) for path in ("/repo/src", "/repo/docs")] == [["limit"], []]
    assert session.decide("write", {"path": "/repo/src/a.py"})
