"""The corners of three-valued conditions that the random ones of tests/properties/ seldom reach."""

import pytest

VALUES = {"deny rule": True, "deny condition": False, "deny condition rule": None}


@pytest.mark.parametrize(
    ("tool", "args", "value"),
    [
        ("any", {"xs": [False, "text"]}, None),
        ("field", {"xs": [{"ok": True}]}, True),
        ("field", {"xs": [{"ok": False}, "text"]}, None),
        ("member", {"x": "a", "xs": {"key": "a"}}, None),
        ("member", {"x": None, "xs": [None]}, None),
        ("same", {"x": 10**30, "y": 10**30 + 1}, False),
        # OPA 1.17 by itself takes 10.0 to equal 1.
        ("same", {"x": 10.0, "y": 1}, False),
        ("member", {"x": 10.0, "xs": [1]}, False),
        ("member", {"x": 10.0, "xs": [1, "text"]}, None),
    ],
)
def test_the_value(gateway, tool, args, value):
    assert VALUES[gateway.outcome(gateway.proposal("logical", tool, {"call.args": args}))] is value


def test_a_case_whose_argument_has_a_twin_stops_the_call(gateway):
    document = gateway.proposal("logical", "edit", {"call.args": {"force": None, "Force": True}})
    assert gateway.outcome(document) == "deny invalid_arguments"
