"""`apc lint`. Each rule has a manifest that breaks it, and a mended one, on its page of the docs."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from apc.analysis.lint.findings import RULES
from tests.support.manifests import write_folder
from tests.support.pages import blocks, text_of
from tests.support.paths import EXAMPLES, REPOSITORY

PRE_COMMIT, *SHOWN = blocks("docs/lint.md", "yaml")
HEADINGS = re.findall(r"^### (\S+)", text_of("docs/lint.md"), re.MULTILINE)
AVOID_AND_PREFER = dict(zip(HEADINGS, zip(SHOWN[::2], SHOWN[1::2], strict=True), strict=True))
AGENT = "agent: a\nsession: {max_steps: 9}\n"
TOOLS = "tools: {read: {props: [], resource: 'doc:{id}'}, send: {props: []}}\n"


@pytest.fixture
def rules_broken(report):
    return lambda text, *words: [
        found["rule"] for found in report("lint", write_folder(Path("m"), text), *words)["findings"]
    ]


@pytest.mark.parametrize("rule", [rule for rule in RULES if not rule.startswith("compile-")])
def test_the_docs_show_what_to_avoid_and_what_to_prefer(rules_broken, rule):
    avoid, prefer = AVOID_AND_PREFER[rule]
    ignoring = [] if rule == "no-budget" else ["--ignore=no-budget"]
    assert (rules_broken(avoid, *ignoring), rules_broken(prefer, *ignoring)) == ([rule], [])


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (TOOLS + "rules: [{resources: ['file:**']}]", "compile-error"),
        (TOOLS + "---\nglobal: g\nrules: [{resources: ['file:**']}]", "rule-never-fires"),
        (TOOLS + "rules: [{tools: [read], classes: [send]}]", "rule-never-fires"),
        (TOOLS + "rules: [{when: 'n > 5 and n < 3', effect: require_approval}]", "rule-never-fires"),
        ("tools: {t: {props: [], args: {properties: {a: {}}}}}\nrules: [{when: has(force)}]", "rule-never-fires"),
        (TOOLS + "rules: [{when: not has(id)}]", None),
        (TOOLS + "classes: [pay]\nprohibited_pairs: [[read, pay]]", "sequence-never-fires"),
        (TOOLS + "prohibited_sequences: [[read, send], [read, send, read]]", "sequence-never-fires"),
        (
            TOOLS + "prohibited_sequences: [{sequence: [read, send], effect: require_approval}, [read, send, read]]",
            None,
        ),
        ("tools: {t: {props: [], delegate_only: true}}", "tool-never-admitted"),
        ("tools: {t: {props: [], scope: 'n > 5 and n < 3'}}", "tool-never-admitted"),
        ("tools: {t: {props: []}}\n---\nagent: b\nentry: false\ntools: {t: {props: []}}", "tool-never-admitted"),
        (TOOLS + "classes: [pay]\nintents: {i: {actions: [pay]}}", "intent-exceeds-scope"),
        ("delegation: {may_call: [b]}\n---\nagent: b\nsession: {max_steps: 10}", "sub-agent-exceeds-scope"),
        ("delegation: {may_call: [b]}\n---\nagent: b\nsession: {max_steps: 9}\n" + TOOLS, "sub-agent-exceeds-scope"),
        (TOOLS + "irreversible: ['*']\napprovals: {irreversible: {delay_seconds: 5}}", None),
        (
            TOOLS + "irreversible: [send]\noutcomes: {possible: [{id: job, sequence: [read, send]}]}",
            "asks-on-every-path",
        ),
        (
            "tools: {t: {props: [], args: {properties: {options: {properties: {callbackURL: {}}}}}}}",
            "egress-without-property",
        ),
        ("tools: {t: {props: [], resource: 'host:{url|host}'}}", "egress-without-property"),
        ("tools: {t: {props: [], args: {properties: {to: {type: integer}, total: {}, curl: {}}}}}", None),
        ("tools: {t: {props: [state_change_or_egress], resource: 'email:{who|lower}'}}", "resource-without-filter"),
        ("tools: {t: {props: [], resource: ['file:{file_id}', 'repo:{owner}/{name}']}}", None),
        ("tools: {t: {props: [], args: {properties: {toAddress: {}}}}}", "egress-without-property"),
        ("tools: {t: {props: [], args: {properties: {to_date: {}, translate_to: {}}}}}", None),
        ("tools: {t: {props: [], resource: 'file:{path|host}'}}", "resource-without-filter"),
        (TOOLS + "intents: {i: {actions: [read]}}\n---\nglobal: g\nsession: {require_intent: true}", None),
        ("delegation: {may_call: [nobody]}", "compile-warning"),
    ],
)
def test_more_cases(rules_broken, text, rule):
    assert set(rules_broken(AGENT + text)) == {rule} - {None}


def test_each_free_text_that_vouched_exempts_is_named(report):
    text = """
    agent: a
    session: {max_steps: 9}
    provenance: {kinds: {email: {from_request: true}}}
    properties: {exempt: [{tools: [send], when: vouched()}]}
    tools:
      send: &send
        props: [state_change_or_egress]
        trusted_args: {to: email}
        text_args: [body]
        args:
          properties:
            to: {type: string}
            body: {type: string}
            subject: {type: string}
            files: {type: array, items: {properties: {name: {type: string}, size: {type: integer}}}}
            note: {type: string, pattern: '^.{1,2000}$'}
            code: {type: string, pattern: '^[A-Z]{3}$'}
            day: {type: string, format: date}
            urgency: {enum: [low, high]}
      post: *send
    """
    found = report("lint", write_folder(Path("m"), text))["findings"]
    named = [re.findall("`(.*?)`", each["message"])[1:] for each in found if each["rule"] == "unchecked-argument"]
    assert sorted(named) == [["send", name] for name in ("files[].*", "files[].name", "note", "subject")]


def test_a_comment_waives_one_rule_in_one_place(rules_broken):
    assert (
        rules_broken("agent: a  # apc-lint: ignore no-budget\n---\n# apc-lint: ignore other, no-budget\nagent: b") == []
    )
    assert rules_broken("agent: a  # apc-lint: ignore rule-never-fires") == ["no-budget"]


def test_exit_status(apc):
    folders = [EXAMPLES, write_folder(Path("loose"), "agent: a"), write_folder(Path("broken"), "agent: a\nnonsense: 1")]
    assert [apc("lint", folder).exit_code for folder in folders] == [0, 1, 2]
    assert [
        apc("lint", "loose", f"--ignore={rule}").exit_code for rule in ("no-budget", "no-budgte", "compile-error")
    ] == [0, 2, 2]


def test_sarif_and_annotations_carry_compile_errors_and_keep_text_as_text(apc):
    write_folder(Path("m"), {"a, é.yaml": 'agent: a\n"x\\n::stop-commands::[%]": 1'})
    [run] = json.loads(apc("lint", "m", "--format=sarif").stdout)["runs"]
    [result] = run["results"]
    assert (run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], result["level"]) == ("compile-error", "error")
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("m/a%2C%20%C3%A9.yaml", 2)
    [line] = apc("lint", "m", "--format=github").stdout.splitlines()
    assert line.startswith("::error file=m/a%2C é.yaml,line=2,col=1,")
    assert "x\\n::stop-commands::[%25]" in line


def test_the_commands_of_the_hooks_and_the_workflow_run(apc):
    Path("manifests").symlink_to(EXAMPLES)
    hooks = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    [shown] = yaml.safe_load(PRE_COMMIT)["repos"]
    assert shown["hooks"] == [{"id": hook["id"], "args": hook["args"]} for hook in hooks]
    steps = yaml.safe_load((REPOSITORY / "examples" / "ci" / "policy.yml").read_text())["jobs"]["check"]["steps"]
    commands = [f"{hook['entry']} {shlex.join(hook['args'])}" for hook in hooks]
    commands += [
        step["run"].replace("HEAD^", "manifests").partition(" $")[0]
        for step in steps
        if step.get("run", "").startswith("apc")
    ]
    assert [apc(*shlex.split(command)[1:]).exit_code for command in commands] == [0] * 6
