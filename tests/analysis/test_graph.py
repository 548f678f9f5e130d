"""apc graph"""

import re
from contextlib import closing
from pathlib import Path

from apc import Gate
from apc.backends.local import LocalBackend
from apc.ir.node import to_json
from apc.language.vocabulary import PROPERTIES
from apc.sidecar.service import Sidecar
from apc.sidecar.stores import open_store
from tests.support.manifests import compile_text, write_folder
from tests.support.opa import Recording, start_opa
from tests.support.paths import EXAMPLES

TEAM = """
global: company
catalogs: [kit]
resources:
  "file:secret/**": {props: [sensitive_data]}
  "file:keys/**": {props: [sensitive_data], sensitivity: restricted}
  "host:*": {props: [untrusted_input]}
rules: [{tools: ["*wipe*"]}]
session: {max_sensitivity: confidential, max_delegation_depth: 1}
---
catalog: kit
tools:
  read: {props: [], resource: "file:{path}"}
  edit: {props: [state_change_or_egress], resource: "file:{path}"}
  fetch: {props: [], resource: "host:{path}"}
  query:
    props: [sensitive_data]
    cases: [{when: 'path == "drop"', class: write, props: [state_change_or_egress]}]
  pay: {props: [state_change_or_egress]}
  wipe: {props: [state_change_or_egress]}
  deep: {props: [untrusted_input, sensitive_data]}
---
role: strict
properties: {allowed_pairs: [[untrusted_input, sensitive_data]], on_third: deny}
resources: {"file:inbox/**": {props: [untrusted_input]}}
scope: {actions: [read, query, pay]}
---
agent: lead
properties:
  check: egress
  exempt: [{tools: [edit], resources: ["file:src/**"], reason: A sandbox.}]
irreversible: [pay]
tools: {read: , edit: , fetch: , query: , pay: {delegate_only: true}, wipe: , deep: {delegate_only: true}}
delegation: {may_call: [clerk]}
---
agent: clerk
entry: false
roles: [strict]
tools: {read: , query: , pay: , deep: {delegate_only: true}, own: {props: [untrusted_input]}}
delegation: {may_call: [intern]}
---
agent: intern
entry: false
tools: {deep: }
"""
PATHS = ("plain", "secret/a", "keys/a", "inbox/a", "src/a", "drop", ["secret/a", "inbox/a"])


class Holding(Recording):
    """Puts each question to OPA as if the session held these properties."""

    held = ()

    def query(self, rule, document):
        if "state" in (document := to_json(document)):
            document = document | {"state": document["state"] | {"properties": self.held}}
        return super().query(rule, document)


def test_every_transition_is_what_opa_decides_and_none_is_missing(report):
    bundle = compile_text(Path("team"), TEAM)
    (drawn,) = report("graph", "team")["sessions"]

    decided, states = set(), [()]
    with closing(Holding(start_opa(bundle))) as engine, closing(open_store(":memory:")) as store:
        lead = Gate(LocalBackend(Sidecar(engine, store))).open_session("lead")
        callers = {lead: ("read", "edit", "fetch", "query", "pay"), lead.delegate("clerk"): ("read", "query", "pay")}
        calls = [
            (caller, tool, path)
            for caller, tools in callers.items()
            for tool in tools
            for path in (PATHS if tool in ("read", "edit") else ("plain", "drop") if tool == "query" else ["plain"])
        ]
        for engine.held in states:
            for caller, tool, path in calls:
                decision = caller.check(tool, {"path": path})
                codes = {reason.code for reason in decision.reasons}
                if codes - {"rule_of_two", "irreversible"}:
                    continue
                brought = engine.exchanges[-1][1]["call"]["properties"]
                target = tuple(name for name in PROPERTIES if name in (*engine.held, *brought))
                if target != engine.held or "rule_of_two" in codes:
                    decided.add((engine.held, target, decision.effect, tool, caller.agent))
                if decision.effect != "deny" and target not in states:
                    states.append(target)

    assert {
        (tuple(step["source"]), tuple(step["target"]), step["effect"], move["tool"], agent)
        for step in drawn["transitions"]
        for move in step["moves"]
        for agent in move["by"]
    } == decided
    assert set(map(tuple, drawn["states"])) == set(states)
    assert {effect for _, _, effect, _, _ in decided} == {"allow", "require_approval", "deny"}
    assert {(move["tool"], *move["on"], move["case"]) for move in drawn["always_denied"]} == {
        ("read", "file:keys/**", None),
        ("edit", "file:keys/**", None),
        ("wipe", None),
    }


def test_a_state_behind_a_denial_is_drawn_but_not_reached(apc, report):
    write_folder(
        Path("m"),
        """
        agent: a
        properties: {allowed_pairs: [], on_third: deny, exempt: [{tools: [send], when: safe, reason: Checked.}]}
        approvals: {threshold: 0.5}
        tools:
          web: {props: [untrusted_input], impact: {irreversibility: 0.5, blast: 0.5, sensitivity: 0.5}}
          send: {props: [state_change_or_egress], impact: {irreversibility: 1, blast: 1, sensitivity: 0}}
          vault: {props: [sensitive_data], impact: {irreversibility: 0, blast: 0, sensitivity: 1}}
        """,
    )
    assert [len(state) for state in report("graph", "m")["sessions"][0]["states"]] == [0, 1, 1, 1, 2, 2]
    lines = [line.strip() for line in apc("graph", "m").stdout.splitlines()]
    assert 's0_start -->|"web"| s0_A' in lines
    assert 's0_start ==>|"<b>asks</b><br>send"| s0_C' in lines
    assert 's0_A ==>|"<b>asks</b><br>send <i>if exempt</i>"| s0_AC' in lines
    assert 's0_A -.-x|"<b>denied</b><br>send <i>unless exempt</i>"| s0_AC' in lines
    assert 's0_AB("untrusted input<br>sensitive data"):::dashed' in lines


def test_names_stay_text(apc):
    name = r"x\"]\n click a0 call f() %%{init}%% <img src=x> `__b__` $$1$$ #35; direction TB \e\u202e"
    words = [name[:40], name[40:]]
    write_folder(Path("m"), f'agent: "{words[0]}"\ntools: {{"{words[1]}": {{props: [untrusted_input]}}}}')

    text = apc("graph", "m").stdout

    labels = re.findall(r'"([^"\n]*)"', text)
    bare = [re.sub(r"#\d+;|</?[bi]>|<br>", "", label) for label in labels]
    assert [label for label in bare if not re.fullmatch(r"[A-Za-z0-9 =]*", label) or "direction TB" in label] == []
    assert "click" not in re.sub(r'"[^"\n]*"', "", text)
    assert "#35;35#59;" in text
    assert "#36;#36;" not in text


def test_choosing_an_agent(apc, report):
    assert [session["agent"] for session in report("graph", EXAMPLES, "--agent", "office")["sessions"]] == ["office"]
    helper = report("graph", EXAMPLES, "--agent", "web-researcher")
    assert [session["agent"] for session in helper["sessions"]] == ["orchestrator"]
    assert helper["agents"][0]["may_call"] == ["report-writer", "web-researcher"]
    misspelt = apc("graph", EXAMPLES, "--agent", "ofice")
    assert (misspelt.exit_code, "did you mean `office`?" in misspelt.stderr) == (2, True)


def test_agents_that_all_call_each_other_and_many_tools_stay_small(apc):
    names = [f"a{number}" for number in range(12)]
    tools = ", ".join(f"t{number}: {{props: [{PROPERTIES[number % 3]}]}}" for number in range(30))
    documents = (f"agent: {name}\ntools: {{{tools}}}\ndelegation: {{may_call: [{', '.join(names)}]}}" for name in names)
    write_folder(Path("m"), "\n---\n".join(documents))
    session = apc("graph", "m", "--agent", "a0").stdout.partition("subgraph s0")[2]
    assert len(re.findall(r"[-=]>\|", session)) == 12
    assert "t0<br>t3<br>t6<br><i>and 7 more</i>" in session
