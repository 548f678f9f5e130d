"""The speed benchmark runs, on the workload that it states, and would notice if it timed the wrong thing."""

from pathlib import Path

import pytest
import yaml

from apc import Decision, Gate, Reason
from benchmarks.speed import workload
from benchmarks.speed.__main__ import main
from benchmarks.speed.rig import Caller, confirm_recorded
from benchmarks.speed.sampling import Figure
from tests.support.pages import text_of


def test_a_trial_gives_each_figure_of_the_page(capsys):
    assert main(["--trial"]) == 0

    def measures(text):
        rows = (line.split("|")[1] for line in text.splitlines() if line.startswith("| "))
        return [row.translate(dict.fromkeys(b"0123456789,")) for row in rows]

    assert measures(capsys.readouterr().out) == measures(text_of("docs/speed.md").partition("## Method")[0])


def test_the_workload_is_as_stated():
    folder = workload.write_agents(Path("m"), 1)
    agent, layer = (yaml.safe_load((folder / name).read_text()) for name in ("agent-0.yaml", "guard-rails.yaml"))
    assert agent.keys() >= {"limits", "egress", "provenance"}
    assert all("args" in tool for tool in agent["tools"].values())
    assert layer.keys() >= {"rules", "scope", "content"}
    assert layer["session"] == {"max_steps": 10**7, "max_denials": 10**7}
    sizes = {
        key: len(agent[key]) for key in ("tools", "prohibited_pairs", "prohibited_sequences", "intents", "session")
    }
    assert sizes == {"tools": 30, "prohibited_pairs": 7, "prohibited_sequences": 8, "intents": 1, "session": 9}


def test_a_failure_to_decide_does_not_pass_for_a_denial():
    failed = Decision("deny", (Reason("engine_unavailable", "deny", ""),), "d_1")
    for call in (workload.Call("read_1", {}), workload.Call("send_1", {}, "prohibited_pair")):
        with pytest.raises(SystemExit, match="wrong answer"):
            call.confirm(failed)


def test_a_call_that_the_store_lacks_is_noticed():
    with Gate.local(workload.write_agents(Path("m"), 1), "state.db") as gate:
        caller = Caller(workload.open_session(gate))
        caller()
    confirm_recorded("state.db", caller.session.id, caller.effects)
    with pytest.raises(SystemExit, match="does not hold"):
        confirm_recorded("state.db", caller.session.id, [*caller.effects, "allow"])


def test_a_target_can_be_missed():
    values = (0.4, 0.5, 2, 2.1)
    assert [Figure("", value, "", at_most=2).is_missed for value in values] == [False, False, False, True]
    assert [Figure("", value, "", at_least=0.5).is_missed for value in values] == [True, False, False, False]
