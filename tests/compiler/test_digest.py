"""A digest follows the meaning of what an agent can reach, and nothing else."""

import pytest

from tests.support.manifests import compile_text

BASE = """
agent: lead
roles: [staff]
catalogs: [work]
tools:
  read: {scope: 'id != "x"'}
  send: {props: [state_change_or_egress, untrusted_input]}
rules: [{id: one, tools: [read, send], reason: Why}, {classes: [send]}]
prohibited_sequences: [[read, send]]
delegation: {may_call: [helper]}
---
agent: helper
session: {max_spend_usd: 0.5}
---
role: staff
session: {max_steps: 9}
---
catalog: work
tools:
  read:
    props: []
    args: {properties: {id: {type: string, description: Words}, description: {type: string}}}
---
agent: stranger
session: {max_steps: 7}
"""


def digest(folder, text):
    return compile_text(folder, text).digests["lead"]


def test_the_digest_is_stable_across_releases(tmp_path):
    """Live sessions are bound to it. If this changes, every one of them gets policy_changed."""
    assert digest(tmp_path, BASE) == "8683ced9d192c79b4bb7396696d81f74a6d660b4ffc8c48b77a22614b66c19a3"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("agent: lead", "# A comment\n\nagent: lead\nowner: me\ndescription: Text\nversion: 1"),
        ("max_steps: 7", "max_steps: 8"),
        ("0.5", "0.50"),
        ("description: Words", "description: Other words"),
        ("reason: Why", "reason: Because, effect: deny"),
        ("id: one", "id: renamed"),
        ("tools: [read, send]", "tools: [send, read]"),
        ('id != "x"', '(args["id"]!="x")'),
        (
            "[{id: one, tools: [read, send], reason: Why}, {classes: [send]}]",
            "[{classes: [send]}, {tools: [read, send]}]",
        ),
        ("[[read, send]]", "[{sequence: [{class: read}, send]}]"),
        ("send: {props", "send: {class: send, sensitivity: public, props"),
        ("agent: lead", "agent: lead\nproperties: {on_third: require_approval}\nscope: {}"),
    ],
)
def test_what_leaves_it_alone(tmp_path, old, new):
    assert old in BASE
    assert digest(tmp_path, BASE.replace(old, new)) == digest(tmp_path, BASE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.5", "0.6"),
        ("max_steps: 9", "max_steps: 10"),
        ("props: []", "props: [sensitive_data]"),
        ("description: {type: string}", "description: {type: integer}"),
        ('id != "x"', 'id == "x"'),
        ('"x"', "true"),
        ("[[read, send]]", "[[send, read]]"),
        ("role: staff", "role: staff\nproperties: {}"),
        ("agent: stranger", "global: stranger"),
        ("agent: helper", "agent: helper\ndelegation: {may_call: [stranger]}"),
        ("agent: lead", "agent: lead\nscope: {actions: []}"),
    ],
)
def test_what_changes_it(tmp_path, old, new):
    assert old in BASE
    assert digest(tmp_path, BASE.replace(old, new)) != digest(tmp_path, BASE)
