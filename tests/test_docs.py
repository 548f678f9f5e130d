"""The manifests, commands and programs that the docs show do what the docs say."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

# Its default log is the standard error of the moment when it is first imported, which must not be CliRunner's.
import mcp.client.stdio  # noqa: F401
import pytest

from apc.ir.node import to_json
from apc.opa.binary import OPA_VERSION, cached_program, find_opa
from apc.sidecar.service import Sidecar
from scripts.programs_for_tests import curl, filesystem_server, node
from tests.support.manifests import write_folder
from tests.support.pages import blocks, command_and_output, shell, text_of
from tests.support.paths import EXAMPLES, REPOSITORY
from tests.support.serving import KEY
from tests.support.waiting import free_port

pytestmark = pytest.mark.slow


def run(program):
    exec(program, {"__name__": "example"})


def words_of(line):
    return shlex.split(line, comments=True)[1:]


def test_the_readmes_two_commands():
    """In the environment that is running, which the second one has set up."""
    shutil.copy(REPOSITORY / "Makefile", ".")
    shutil.copytree(REPOSITORY / "examples", "examples")
    Path("manifests").symlink_to(EXAMPLES)
    demo, test = blocks("README.md", "sh")[0].splitlines()
    ready = f"-o .venv/.demo -o .venv/.dev BIN={shlex.quote(str(Path(sys.executable).parent))}"

    printed = shell(demo.replace("make", f"make {ready}"), test.replace("make", f"make --dry-run {ready}"))

    assert Path("generated/bundle.tar.gz").exists()
    assert printed.count("  deny ") == 2
    assert "step 2, open_ticket, brought in untrusted_input" in printed
    assert "/pytest " in printed


def test_the_readmes_helpdesk(apc, capsys):
    write_folder(Path("policies"), {"helpdesk.yaml": blocks("README.md", "yaml")[0]})
    command, output = command_and_output(blocks("README.md", "console")[0])
    assert apc(*words_of(command)).stdout == output
    run(blocks("README.md", "python")[0])
    assert capsys.readouterr().out.startswith("This call was denied")


def has_all_of(whole, part):
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(has_all_of(whole.get(key), value) for key, value in part.items())
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) == len(part) and all(map(has_all_of, whole, part))
    return whole == part


def test_the_decision_that_the_concepts_page_follows(apc, monkeypatch):
    write_folder(Path("policies"), {"assistant.yaml": blocks("docs/concepts.md", "yaml")[0]})
    check, question, answer = map(json.loads, blocks("docs/concepts.md", "json"))
    exchanges, ask = [], Sidecar._ask

    def noted(sidecar, asked):
        exchanges.append((asked, ask(sidecar, asked)))
        return exchanges[-1][1]

    monkeypatch.setattr(Sidecar, "_ask", noted)
    apc("compile", "policies")
    run(blocks("docs/concepts.md", "python")[0])

    compiled = json.loads(Path("generated/bundle/data.json").read_text())["apc"]["compiled"]
    table = compiled["tables"][compiled["agents"]["assistant"]["tools"]["send_mail"]["table"]]
    assert any(has_all_of(compiled["checks"][key], check) for key in table["checks"])
    assert has_all_of(to_json(exchanges[-1]), [question, answer])
    command, output = command_and_output(blocks("docs/concepts.md", "console")[0])
    assert re.sub(r"(?<=\b[ds]_)\w+|[\d-]+T[\d:]+Z", "…", apc(*words_of(command)).stdout) == output


@pytest.fixture
def policies():
    documents = [*blocks("docs/manifests.md", "yaml"), *blocks("docs/decisions.md", "yaml")]
    [scenarios] = blocks("docs/commands.md", "yaml")
    return write_folder(Path("policies"), {"all.yaml": "---\n".join(documents), "all.test.yaml": scenarios})


def test_the_manual(apc, policies):
    assert apc("compile", "policies", "--strict").exit_code == 0
    assert apc("test", "policies").exit_code == 0
    run(blocks("docs/python.md", "python")[0])
    assert "in 1 session" in apc("audit", "verify").stdout


def test_the_diagnostic_of_the_commands_page(apc):
    [shown] = blocks("docs/commands.md", "text")
    manifest = "agent: office\ntools: {read: {props: []}, send: {props: []}}" + "\n" * 7
    write_folder(Path("policies"), {"office.yaml": f"{manifest}prohibited_pairs: [[raed, send]]"})
    assert apc("compile", "policies").stderr.startswith(shown)


def test_the_service_and_the_evidence_pages(policies):
    port = str(free_port())
    start, ask = (block.replace("8470", port) for block in blocks("docs/service.md", "sh"))
    [answer] = blocks("docs/service.md", "json")
    refund = """post /v1/sessions/$session/decide '{"tool": "refund", "args": {"amount": 20}}'"""
    printed = shell(start, ask, "echo", refund, programs=[curl()], no_proxy="*").splitlines()

    assert re.sub(r"d_\w+", "d_…", printed[0]) == answer.strip()
    assert json.loads(printed[1])["effect"] == "require_approval"
    assert "ok: 3 records in 1 session" in shell(*blocks("docs/evidence.md", "sh"))


def test_the_stores_page(apc, postgres, policies):
    port, database = free_port(), postgres.new_database()
    script = blocks("docs/stores.md", "sh")[0]
    script = re.sub("postgresql://[^']+", database, script).replace("APC_KEY=...", f"APC_KEY={shlex.quote(KEY)}")
    ready = f"curl -sf --retry 30 --retry-all-errors --retry-delay 1 127.0.0.1:{port}/readyz"
    shell(f"{script.rstrip()} --port {port} &", ready, programs=[curl()], no_proxy="*")
    assert apc("audit", "verify", "--store", database).stdout.startswith("ok:")


def test_the_opa_page(tmp_path):
    [script], [console] = blocks("docs/opa.md", "sh"), blocks("docs/opa.md", "console")
    client, output = command_and_output(console)
    ports = {"8181": str(free_port()), "8282": str(free_port())}

    def on_free_ports(text):
        return re.sub("|".join(ports), lambda port: ports[port[0]], text)

    Path("opa-config.yaml").write_text(on_free_ports(text_of("opa-config.yaml")))
    for name in ("manifests", "examples"):
        Path(name).symlink_to(REPOSITORY / name)
    script = script.replace("opa run", "opa run --skip-version-check")
    programs = [cached_program("opa", OPA_VERSION), curl(), node()]

    printed = shell(*map(on_free_ports, (script, client)), programs=programs, no_proxy="*", TMPDIR=tmp_path)

    assert re.search(r"^ok +bundle_current", printed, re.MULTILINE)
    assert printed.endswith(output)
    assert blocks("docs/opa.md", "js") == [text_of("examples/node/office.mjs")]
    assert blocks("docs/opa.md", "rego")[0] in text_of("examples/opa/system/log/log.rego")


def test_the_drafts_of_the_starting_page(apc, tmp_path, monkeypatch):
    """The programs that would fetch the two servers run the installed ones."""
    subprocess.run(["git", "init", "-q", "repo"], check=True)
    launchers = {"npx": f'shift 2; exec {shlex.join(filesystem_server())} "$@"', "uvx": 'exec "$@"'}
    for name, line in launchers.items():
        (write_folder(tmp_path / "bin", {name: f"#!/bin/sh\n{line}\n"}) / name).chmod(0o755)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([f"{tmp_path}/bin", str(Path(sys.executable).parent), os.environ["PATH"]])
    )
    Path("servers.json").write_text(blocks("docs/mcp.md", "json")[0].replace("/srv/demo", str(tmp_path)))
    Path("tools.json").write_text(json.dumps({"tools": [{"name": "look", "inputSchema": {"type": "object"}}]}))

    drafted = []
    for line in blocks("docs/starting.md", "sh")[0].replace(" /repo", " repo").splitlines():
        init, *words = words_of(line)
        printed = json.loads(apc(init, "--format=json", *words).stdout)
        drafted.append({*printed["guessed_props"], *printed["recognised"]})
        shutil.rmtree("manifests")

    both, quoted, after_dashes, from_a_file, chosen = drafted
    assert chosen == {"read_text_file", "git_diff", "git_diff_staged", "git_diff_unstaged"}
    assert {"git_log"} < quoted == after_dashes
    assert {"read_text_file", *quoted} < both
    assert from_a_file == {"look"}


def test_the_coding_agents_page(apc, report, monkeypatch):
    monkeypatch.setenv("APC_OPA", str(find_opa()))
    init, install = map(words_of, blocks("docs/coding-agents.md", "sh")[0].splitlines())
    assert apc(*init).exit_code == 0
    installed = report(*install)
    assert "--agent coding-agent" in Path(installed["settings"]).read_text()
    assert (installed["changed"], Path(installed["store"]).name) == (True, "claude-code.db")
    assert [report("hook", "uninstall", "claude-code")["changed"] for _ in range(2)] == [True, False]


def test_the_command_catalog_page(apc, report):
    command, output = command_and_output(blocks("docs/command-catalog.md", "console")[0])
    assert apc(*words_of(command)).stdout == output.replace("/home/kim/app", str(Path.cwd()))
    Path("own.toml").write_text(blocks("docs/command-catalog.md", "toml")[0])
    found = report("hook", "effects", "--commands=own.toml", "./scripts/check.sh --upload; acme logs; make snapshots")
    assert [each["effect"] for each in found["effects"]] == ["send", "fetch", "local", "writes"]


def test_the_analysis_page(apc):
    write_folder(Path("policies"), {"clerk.yaml": blocks("docs/analysis.md", "yaml")[0]})
    command, output = command_and_output(blocks("docs/analysis.md", "console")[0])
    assert apc(*words_of(command)).stdout == output


@pytest.mark.parametrize(
    ("manifests", "programs", "records"),
    [
        pytest.param(blocks("docs/provenance.md", "yaml"), blocks("docs/provenance.md", "python"), 6, id="provenance"),
        pytest.param(blocks("docs/guard-rails.md", "yaml"), blocks("docs/guard-rails.md", "python"), 3, id="rails"),
    ],
)
def test_a_page_with_manifests_and_a_program(apc, manifests, programs, records):
    write_folder(Path("policies"), "---\n".join(manifests))
    assert apc("compile", "policies", "--strict").exit_code == 0
    run("\n".join(programs))
    assert f"{records} records in 1 session" in apc("audit", "verify").stdout


def test_the_recorded_sessions_page(apc):
    write_folder(Path("policies"), {"coder.yaml": blocks("docs/recorded-sessions.md", "yaml")[0]})
    run(blocks("docs/recorded-sessions.md", "python")[0])
    command, output = command_and_output(blocks("docs/recorded-sessions.md", "console")[0])
    assert apc(*words_of(command)).stdout == output


def test_the_records_page(apc, capsys):
    write_folder(Path("policies"), "---\n".join(blocks("docs/records.md", "yaml")))
    run(blocks("docs/records.md", "python")[0])
    assert "A call of list_orders would give a record" in capsys.readouterr().out
    assert "1 of 1 outcome" in apc("verify", "policies").stdout


def test_the_recipes(apc):
    refunds, scenarios, triage, payer = blocks("docs/recipes.md", "yaml")
    write_folder(Path("policies"), {"triage.yaml": triage})
    write_folder(Path("policies"), {"refunds.yaml": refunds, "refunds.test.yaml": scenarios, "payer.yaml": payer})
    [groups], [rule] = blocks("docs/recipes.md", "json"), blocks("docs/recipes.md", "rego")
    write_folder(Path("company"), {"idp/data.json": groups, "corp/payments.rego": rule})
    tested, verified, explained = (
        apc(*words_of(line)) for line in "".join(blocks("docs/recipes.md", "sh")).splitlines()
    )
    assert (tested.exit_code, verified.exit_code) == (0, 0)
    assert "-> write\n          it needs no reviewer" in verified.stdout
    assert (explained.stdout.startswith("NEEDS APPROVAL"), "finance-only" in explained.stdout) == (True, False)
