"""Small manifests on which verify or diff once went wrong."""

import shutil

import pytest

from apc.analysis.witnesses.recorder import Recorder
from apc.integrations.starters import STARTERS
from tests.support.manifests import write_folder


@pytest.fixture
def verified(report, tmp_path):
    return lambda text: report("verify", write_folder(tmp_path / "manifests", text))


@pytest.fixture
def diffed(report, tmp_path):
    """The change to the agent `a` when VALUE goes from one text to another."""

    def diff(text, old, new):
        folders = [write_folder(tmp_path / f"side{n}", text.replace("VALUE", v)) for n, v in enumerate((old, new))]
        return next(agent for agent in report("diff", *folders)["agents"] if agent["agent"] == "a")

    return diff


def test_chains_are_listed_where_only_a_sub_agent_asks(verified):
    chains = verified("""
        {agent: a, tools: {pay: {props: []}}, delegation: {may_call: [b]}}
        ---
        {agent: b, entry: false, tools: {pay: {props: []}}, irreversible: [pay]}
    """)["chains"]
    assert [(chain["tools"], chain["tools_with_approval"]) for chain in chains] == [(["pay"], []), ([], ["pay"])]


def test_a_budget_that_only_asks_is_not_used_up_over_and_over(diffed, monkeypatch):
    calls, call = [], Recorder.propose
    monkeypatch.setattr(Recorder, "propose", lambda *given: calls.append(given) or call(*given))
    manifest = """
        agent: a
        tools: {edit: {props: [], blast: VALUE}, look: {props: []}}
        irreversible: [edit]
        session: {max_blast_radius: 0.3, on_exceeded: require_approval}
    """
    assert diffed(manifest, "0.2", "0.1")["widenings"]
    assert 0 < len(calls) < 200


def test_a_higher_blast_factor_is_wider_for_an_agent_that_starts_itself(diffed):
    manifest = """
        agent: a
        tools: {edit: {props: [], blast: 0.6}}
        session: {max_blast_radius: 1}
        delegation: {may_call: [a], blast_factor: VALUE}
    """
    assert diffed(manifest, "0.5", "0.7")["verdict"] == "wider"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("{max_steps: 1}", "{max_steps: 2}"),
        ("{max_wall_clock_seconds: 10}", "{max_wall_clock_seconds: 20}"),
    ],
)
def test_a_budget_binds_an_agent_that_can_only_delegate(diffed, old, new):
    manifest = """
        {agent: a, tools: {}, session: VALUE, delegation: {may_call: [b]}}
        ---
        {agent: b, entry: false, tools: {}}
    """
    assert [change["subject"] for change in diffed(manifest, old, new)["widenings"]] == ["delegating to b"]


def test_a_suspension_for_tokens_also_stops_delegating(diffed):
    manifest = """
        {agent: a, tools: {ls: {props: []}}, session: {max_tokens: 5, on_exceeded: VALUE}, delegation: {may_call: [b]}}
        ---
        {agent: b, entry: false, tools: {}}
    """
    assert [change["subject"] for change in diffed(manifest, "suspend", "deny")["widenings"]] == ["delegating to b"]


MAILING = """
    agent: a
    tools: {mail: {props: [], VALUE}, look: {props: [], class: read}, post: {props: [], class: send}}
"""


def test_another_class_is_wider_under_a_hosts_own_intent(diffed):
    change = diffed(MAILING, "class: send", "class: read")["widenings"][0]
    assert (change["subject"], change["opening"]["intent"]) == ("mail", {"actions": ["read"]})


@pytest.mark.parametrize("old", ["mail:{to}", "mail:all"])
def test_another_resource_matters_only_under_a_hosts_own_intent(diffed, old):
    assert diffed(MAILING, f'resource: "{old}"', 'resource: "mail:any"')["verdict"] in ("wider", "incomparable")
    named = f"{MAILING}    session: {{inline_intent: false}}"
    assert diffed(named, 'resource: "mail:all"', 'resource: "mail:any"')["verdict"] == "equivalent"


def test_countdowns_run_side_by_side(verified):
    (outcome,) = verified("""
        agent: a
        tools: {pay: {props: []}, send: {props: []}}
        irreversible: [pay, send]
        approvals: {irreversible: {delay_seconds: 60}}
        session: {max_wall_clock_seconds: 100}
        outcomes: {never: [{id: both, sequence: [pay, send]}]}
    """)["outcomes"]
    assert outcome["status"] == "violated"


def test_a_number_between_two_close_bounds_is_not_overlooked(verified):
    (outcome,) = verified("""
        agent: a
        tools:
          pay:
            props: []
            args: {required: [n], properties: {n: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 0.00000001}}}
            scope: n > 0
        outcomes: {never: [{id: paid, sequence: [pay]}]}
    """)["outcomes"]
    assert outcome["status"] == "violated"


def test_a_short_grant_that_only_one_side_offers_does_not_make_the_other_wider(diffed):
    manifest = """
        agent: a
        irreversible: [pay]
        VALUE
    """
    old = "tools: {pay: {props: []}}\n        approvals: {grants: [{classes: [pay], max_uses: 2, ttl_seconds: 9}]}"
    (change,) = diffed(manifest, old, "tools: {pay: {props: [], ignore_args: [note]}}")["widenings"]
    assert change["witness"][-1]["args"] == {"note": "two"}


@pytest.mark.parametrize(
    ("scope", "status"),
    [
        ('kind == "final" and len(kind) > 5', "proved"),
        ('kind == "Final" and lower(kind) != "final"', "proved"),
        ("not has(kind) and len(kind) > 5", "proved"),
        ('kind != "final" and len(kind) == 5', "violated"),
        ('kind == "Final" and lower(kind) == "final"', "violated"),
    ],
)
def test_a_known_text_has_a_known_length_and_lower_case(verified, scope, status):
    (outcome,) = verified(f"""
        agent: a
        tools: {{pay: {{props: [], scope: '{scope}'}}}}
        outcomes: {{never: [{{id: paid, sequence: [pay]}}]}}
    """)["outcomes"]
    assert outcome["status"] == status


def test_a_relative_path_has_no_leading_slash(verified):
    (outcome,) = verified("""
        agent: a
        tools: {edit: {props: [], resource: "file:{path|relpath}"}}
        roles: [r]
        outcomes: {never: [{id: outside, sequence: [edit]}]}
        ---
        role: r
        scope: {resources: ["file:/**"]}
    """)["outcomes"]
    assert outcome["status"] == "proved"


@pytest.mark.parametrize("ceiling", ["max_wall_clock_seconds: 30", "max_tokens: 5", "max_spend_usd: 1"])
def test_an_easier_review_is_shown_where_only_a_budget_asks(diffed, ceiling):
    manifest = f"""
        agent: a
        tools: {{look: {{props: []}}}}
        session: {{{ceiling}, on_exceeded: require_approval}}
        approvals: {{ttl_seconds: VALUE}}
    """
    assert diffed(manifest, "60", "600")["verdict"] == "wider"


def test_a_folder_that_holds_an_outcomes_resource_fills_its_step(verified):
    text = """
    agent: a
    tools: {search: {props: [], resource: "file:{path|tree}", scope: 'path == "/srv"'}}
    outcomes: {never: [{id: hr, sequence: [{class: search, resource: "file:/srv/hr/**"}]}]}
    """
    (outcome,) = verified(text)["outcomes"]
    assert outcome["status"] == "violated"


def test_a_witness_has_nested_arguments_and_nothing_that_it_does_not_need(diffed):
    manifest = """
        agent: a
        tools:
          run:
            props: []
            resource: ["local:{job.local}", "send:{job.send}", "write:{job.writes}"]
            scope: not job.is_dry
            args:
              required: [job]
              properties:
                job:
                  required: [name, is_dry]
                  properties: {name: {const: nightly}, is_dry: {type: boolean}}
                  additionalProperties: {type: array}
        scope: {deny: [VALUE]}
    """
    [found] = diffed(manifest, '"send:a", "send:b"', '"send:a"')["widenings"]
    assert found["witness"][0]["args"] == {"job": {"name": "nightly", "is_dry": False, "send": ["b"]}}


def test_an_exemption_in_the_coding_starter_is_shown_by_a_session(report, tmp_path):
    old, new = STARTERS / "coding-agent", shutil.copytree(STARTERS / "coding-agent", tmp_path / "new")
    manifest = new / "coding-agent.yaml"
    manifest.write_text(manifest.read_text().replace('"fetch:**", "host:**"', '"fetch:**", "send:git push", "host:**"'))
    [change] = report("diff", old, new)["agents"]
    assert change["doubts"] == []
    assert change["widenings"][0]["witness"][-1]["args"]["effects"] == {"outside_text": True, "send": ["git push"]}
