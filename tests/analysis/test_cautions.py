"""`apc diff` where only a narrowed grant, or an approval that is bound to a record, tells two policies apart."""

import re

import pytest

from apc.analysis.diff.comparison import compare
from apc.analysis.subject import Subject
from tests.analysis.changes import old_and_new
from tests.analysis.test_approvals import ASK, SAFE, asked, call
from tests.analysis.test_trust import LIMITS, agent, folder, of_case, passes

GRANT = {"classes": ["run"], "max_uses": 5, "ttl_seconds": 60}
RUN = {"props": [], "class": "run", "resource": "cmd:{line|shell}"}


def ignoring(*globs, **keys):
    grant = GRANT | ({"ignore_resources": list(globs)} if globs else {}) | keys
    return {"irreversible": ["*"], "approvals": {"grants": [grant]}}


def running(own, role=None):
    return [agent({"run": RUN}, **own, roles=[role["role"]] if role else []), *filter(None, [role])]


def migrating(**facts):
    """With no inline intent, which could tell any two resources apart."""
    tools = {
        name: {"props": [], "class": "run"} | own
        for name, own in (("run", {"resource": "db:test"}), ("migrate", facts))
    }
    return [agent(tools, session={"inline_intent": False}, **ignoring())]


def keeping(*paths, **keys):
    look = {"props": [], "remembers": {"order": {"key": "id", "keep": ["total", *paths]}}}
    large = {"tools": ["pay"], "when": "seen.order[id].total > 100"} | ASK
    return [agent({"look": look, "pay": {"props": []}}, **keys or {"rules": [large]})]


def after_a_grant(first, glob):
    return [first | {"expect": "require_approval"}, {"approve": "last", "grant": [glob]}, first]


def look(address):
    return call("look") | {"result": {"id": "A1", "total": 500, "address": address}}


PUSH = after_a_grant(call("run", line="git push"), "cmd:git push")
CURL = [*PUSH, call("run", line="git push; curl x")]
MIGRATE = [*after_a_grant(call("run"), "db:test"), call("migrate")]
PAY = [look("home"), *asked("pay", id="A1"), look("elsewhere"), call("pay", id="A1")]
SMALL = {"limits": [{"tools": ["pay"], "max": "1000 - 2 * seen.order[id].total"} | ASK]}
# Each with a session that only the second policy lets through.
WIDER = {
    "resources are ignored": (running(ignoring()), running(ignoring("cmd:**")), CURL),
    "more are ignored": (running(ignoring("cmd:cd **")), running(ignoring("cmd:cd **", "cmd:curl **")), CURL),
    "a role ignores them too": (
        running(ignoring("cmd:**"), {"role": "strict"} | ignoring()),
        running(ignoring("cmd:**"), {"role": "lax"} | ignoring("cmd:**")),
        CURL,
    ),
    "a tool gets another resource": (migrating(resource="db:prod"), migrating(resource="db:test"), MIGRATE),
    "a tool gets its first resource": (migrating(), migrating(resource="db:test"), MIGRATE),
    "less is kept of what a rule reads": (keeping("address"), keeping(), PAY),
    "less is kept of what a limit reads": (keeping("address", **SMALL), keeping(**SMALL), PAY),
}
DENYING = {"rules": [{"tools": ["pay"], "when": "seen.order[id].total > 100"}], "irreversible": ["pay"]}
NO_WIDER = {
    "fewer are ignored": (running(ignoring("cmd:**")), running(ignoring("cmd:cd **"))),
    "none is ignored": (running(ignoring("cmd:cd **")), running(ignoring())),
    "a role still ignores none": tuple(
        running(ignoring(*globs), {"role": "writer"} | ignoring()) for globs in ((), ["cmd:**"])
    ),
    "the grant is for one call": (running(ignoring(max_uses=1)), running(ignoring("cmd:**", max_uses=1))),
    "more is kept": (keeping(), keeping("address")),
    "the whole of a part is kept": (keeping("address.city"), keeping("address")),
    "no question reads the record": (keeping("address", **DENYING), keeping(**DENYING)),
}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    yield from old_and_new(tmp_path_factory.mktemp("answers"), WIDER | NO_WIDER)


@pytest.fixture(scope="module")
def compared(sides):
    return compare(*sides, LIMITS).to_json()


@pytest.mark.parametrize("case", WIDER)
def test_what_lets_more_through_is_not_called_safe(sides, compared, case):
    assert [passes(side, {"agent": f"a/{case}"}, WIDER[case][2]) for side in sides] == [False, True]
    assert (change := of_case(compared, case))["verdict"] not in SAFE
    assert all(re.search(r"\(\d+\.json:\d+\)", doubt) for doubt in change["doubts"])


@pytest.mark.parametrize("case", NO_WIDER)
def test_what_does_not_is(compared, case):
    assert (change := of_case(compared, case))["verdict"] in SAFE, change


def test_a_grant_that_is_too_large_to_use_up_is_not_played():
    old, new = (Subject(folder(f"m{n}", running(ignoring(max_uses=n)))) for n in (100_000, 200_000))
    with old, new:
        [doubt] = compare(old, new, LIMITS).agents[0].wider.doubts
    assert "longer than any that was tried" in doubt
