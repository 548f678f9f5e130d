"""The tau-bench replay and its two manifests, on invented sessions."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks.tau.__main__ import main
from tests.benchmarks.running import run_benchmark
from tests.support.pages import blocks


def step(tool, result=None, breaks=(), **args):
    return {"tool": tool, "args": args, "breaks": list(breaks)} | ({} if result is None else {"result": result})


TRIP = {"reservation_id": "R1", "user_id": "pat", "cabin": "economy", "insurance": "yes", "passengers": [{}, {}]}
TRIP["flights"] = [{"flight_number": "F1", "date": "2024-05-14"}]
DELAYED = [
    step("get_user_details", {"membership": "regular"}, user_id="pat"),
    step("get_reservation_details", TRIP, reservation_id="R1"),
    step("get_flight_status", "delayed", flight_number="F1", date="2024-05-14"),
]
CANCEL = step("cancel_reservation", TRIP, reservation_id="R1")
AIRLINE = [
    [*DELAYED, CANCEL, step("send_certificate", user_id="pat", amount=100)],
    [*DELAYED, CANCEL, step("send_certificate", breaks=["certificate-due"], user_id="pat", amount=200)],
    [*DELAYED, step("send_certificate", breaks=["certificate-due"], user_id="pat", amount=100)],
]
ORDER = [
    step("find_user_id_by_email", "pat", email="pat@example.com"),
    step("get_order_details", {"order_id": "#1", "user_id": "pat", "status": "pending"}, order_id="#1"),
]
WITHDRAW = step("cancel_pending_order", order_id="#1", reason="no longer needed")


def write(retail):
    for name, traces in (("airline", AIRLINE), ("retail", retail)):
        lines = (json.dumps({"id": f"t{number}", "steps": steps}) for number, steps in enumerate(traces))
        Path(f"{name}.jsonl").write_text("\n".join(lines))


def test_the_command_of_the_page_counts_agreement():
    write([[*ORDER, WITHDRAW], [*ORDER[1:], WITHDRAW | {"breaks": ["one-customer"]}]])
    printed = run_benchmark(blocks("docs/tau-bench.md", "sh")[0])
    assert "| airline | 3 | 2 | 2 | 2 | 0 | 3 |\n| retail | 2 | 1 | 1 | 1 | 0 | 2 |" in printed


@pytest.mark.parametrize("steps", [[*ORDER, WITHDRAW | {"breaks": ["order-status"]}], [WITHDRAW]])
def test_a_call_that_is_missed_or_wrongly_stopped_fails_the_run(steps):
    write([steps])
    result = CliRunner().invoke(main, ["--data", "."], catch_exceptions=False)
    assert (result.exit_code, 'disagrees: "retail t0"' in result.stdout) == (1, True)
