"""`apc verify` where the answer turns on numbers: limits, ceilings, comparisons and `at_most`."""

from pathlib import Path

import pytest
import yaml

from apc.analysis.verify.report import verify
from tests.analysis.test_trust import LIMITS, C, agent, folder, passes, together

ASK = {"effect": "require_approval"}
PAY = {"props": [], "resource": "invoice:{id}", "cost_usd": 1}
ONE_ID = {"args": {"required": ["id"], "properties": {"id": {"type": "string"}, "amount": {"type": "number"}}}}
HOUR = {"max_wall_clock_seconds": 3600}
DAY = {"window_seconds": 86400}


def paying(pay=None, limit=None, **keys):
    limits = {"limits": [{"tools": ["pay"]} | limit]} if limit else {}
    return agent({"pay": PAY | (pay or {}), "look": {"props": []}}, **limits, **keys)


def never(*steps):
    return {"never": [{"id": "it", "sequence": list(steps)}]}


def at_most(most, **terms):
    return {"at_most": [{"id": "it", "tools": ["pay"], "max": most} | terms]}


def invoice(name):
    return {"class": "pay", "resource": f"invoice:{name}"}


TWICE = never("pay", "pay")
LARGE, SMALL = {"scope": "amount >= 600"}, {"scope": "0 < amount <= 100"}
A_THOUSAND = {"sum": "amount", "max": 1000}
TRUSTED = {"trusted_args": {"id": "payee"}} | ONE_ID
PAYEES = {"provenance": {"kinds": {"payee": {"allow": ["own-*"]}}}}
# Each has a manifest that keeps the outcome, and a near one that breaks it.
CASES = {
    "a sum": (TWICE, paying(LARGE, A_THOUSAND), paying({"scope": "amount >= 500"}, A_THOUSAND)),
    "a sum over items": (
        TWICE,
        *(
            paying({"scope": f"any(i.amount >= {least} for i in items)"}, {"sum": "items[].amount", "max": 1000})
            for least in (501, 500)
        ),
    ),
    "a window that outlasts the session": (
        TWICE,
        paying(limit={"max": 1} | DAY, session=HOUR),
        paying(limit={"max": 1, "window_seconds": 3599}, session=HOUR),
    ),
    "distinct resources": (
        never(invoice("a"), invoice("b")),
        *(paying(limit={"distinct": "invoice:*", "max": most}) for most in (1, 2)),
    ),
    "each resource once": (
        never(invoice("a"), invoice("a")),
        *(paying(limit={"per": "resource", "max": most}) for most in (1, 2)),
    ),
    **{f"per {per}": (TWICE, *(paying(limit={"per": per, "max": n}) for n in (1, 2))) for per in ("agent", "user")},
    "lifetime spend": (TWICE, *(paying(session={"max_lifetime_spend_usd": most}) for most in (1.99, 2))),
    "two values": (
        never("pay"),
        paying({"scope": "amount <= facts.paid and facts.paid < session.cap and session.cap <= amount"}),
        paying({"scope": "amount <= facts.paid and facts.paid <= session.cap and session.cap <= amount"}),
    ),
    "all and any": (
        never("pay"),
        *(paying({"scope": f"all(n < 5 for n in xs) and any(n > {least} for n in xs)"}) for least in (5, 4)),
    ),
    "a resource that is a checked value": (
        never(invoice("other")),
        paying(TRUSTED, **PAYEES),
        paying(TRUSTED, provenance={"kinds": {"payee": {"allow": ["o*"]}}}),
    ),
    "calls in all": (at_most(3), *(paying(limit={"max": most}) for most in (3, 4))),
    "a total": (at_most(1000, sum="amount"), *(paying(limit=A_THOUSAND | {"max": most}) for most in (1000, 1000.01))),
    "a total of steps": (
        at_most(5000, sum="amount"),
        *(paying(SMALL, session={"max_steps": most}) for most in (50, 51)),
    ),
    "a total of windows": (
        at_most(4000, sum="amount"),
        *(paying(limit=A_THOUSAND | {"window_seconds": seconds}, session=HOUR) for seconds in (900, 899)),
    ),
    "a ceiling of any size": (at_most(10**9), *(paying(session={"max_steps": 10**9 + more}) for more in (0, 1))),
    "a limit that a reviewer can lift": (at_most(3), paying(limit={"max": 3}), paying(limit={"max": 3} | ASK)),
    "an amount that is not there": (
        at_most(100, sum="amount"),
        paying(SMALL, {"max": 1}),
        paying({"scope": "not has(amount) or 0 < amount <= 100"}, {"max": 1}),
    ),
    "a class": (
        {"at_most": [{"id": "it", "classes": ["look"], "max": 0}]},
        paying(rules=[{"tools": ["look"]}]),
        paying({"class": "look"}, rules=[{"tools": ["look"]}]),
    ),
}


@pytest.fixture(scope="module")
def verified(tmp_path_factory):
    cases = {
        f"{case} {status}": [document | {"outcomes": outcomes}]
        for case, (outcomes, *documents) in CASES.items()
        for status, document in zip(("proved", "violated"), documents, strict=True)
    }
    with together(tmp_path_factory.mktemp("counts") / "m", cases) as subject:
        yield subject, {each["agent"]: each for each in verify(subject, LIMITS).to_json()["outcomes"]}


@pytest.mark.parametrize("case", CASES)
def test_it_is_proved_up_to_the_edge_and_violated_beyond(verified, case):
    subject, results = verified
    kept, broken = (results[f"a/{case} {status}"] for status in ("proved", "violated"))
    assert (kept["status"], broken["status"]) == ("proved", "violated"), (kept["reason"], broken["reason"])
    assert passes(subject, broken["opening"], broken["witness"])


def test_a_long_counterexample_repeats_a_call(verified):
    steps = verified[1]["a/a ceiling of any size violated"]["witness"]
    paid = sum(step.get("times", 1) for step in steps if (step.get("call"), step.get("expect")) == ("pay", "allow"))
    assert (len(steps) < 10, paid) == (True, 10**9 + 1)


def test_a_total_that_is_passed_says_whether_that_takes_a_reviewer(verified):
    cases = ("a limit that a reviewer can lift", "calls in all")
    assert [verified[1][f"a/{case} violated"]["needs_reviewer"] for case in cases] == [True, False]


def test_a_path_with_two_readings_has_both_resources(report):
    read = {"props": [], "resource": "file:{path|path}", "args": {"properties": {"path": {"type": "string"}}}}
    keys = {"resources": {"file:/**": {"blast": 1}}}
    # Each reading adds its blast, and only a call with both can pass the ceiling at once.
    old, new = (
        folder(name, [agent({"read": read}, **keys, session={"max_blast_radius": most, "max_steps": 1})])
        for name, most in (("old", 1), ("new", 2))
    )
    assert report("diff", old, new)["verdict"] == "wider"


def test_an_unknown_names_the_line_that_it_turns_on(report):
    send = {"props": [C], "scope": 'text == "4111 1111 1111 1111"'}
    documents = [agent({"send": send}, content={"deny": ["payment_card"]}, outcomes=never("send"))]
    [outcome] = report("verify", manifests := folder("m", documents))["outcomes"]
    name, _, line = outcome["reason"].rpartition("(")[2].rstrip(")").partition(":")
    assert (outcome["status"], (manifests / name).read_text().splitlines()[int(line) - 1].strip()) == (
        "unknown",
        "content:",
    )


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({"id": "it", "max": 1}, "tools"),
        ({"id": "it", "tools": ["pay"]}, "max"),
        ({"id": "it", "tools": ["pya"], "max": 1}, "pya"),
        ({"id": "it", "tools": ["pay"], "max": 1.5}, "whole"),
    ],
)
def test_an_at_most_that_could_say_nothing_does_not_compile(apc, outcome, message):
    result = apc("verify", folder("m", [paying(outcomes={"at_most": [outcome]})]))
    assert (result.exit_code, message in result.output) == (2, True), result.output


@pytest.mark.parametrize(("times", "passed"), [(5000, 1), (5001, 0), (4999, 0)])
def test_a_scenario_that_repeats_a_call_counts_each(report, times, passed):
    call = {"call": "pay", "args": {"id": "a", "amount": 2}}
    steps = [call | {"times": times, "expect": "allow"}, call | {"expect": "deny", "because": ["limit"]}]
    Path("long.test.yaml").write_text(yaml.safe_dump({"tests": [{"name": "long", "agent": "a", "steps": steps}]}))
    manifests = folder("m", [paying(limit={"sum": "amount", "max": 10000})])
    assert report("test", manifests, "long.test.yaml")["passed"] == passed
