"""`apc diff`, case by case. tests/properties holds it against brute force."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.support.manifests import write_folder

A, B, C = "untrusted_input", "sensitive_data", "state_change_or_egress"
TOOLS = {
    "fetch": {"props": [A]},
    "read": {"props": [B], "resource": "file:{path|path}"},
    "send": {"props": [C], "cost_usd": 0.25, "blast": 0.3},
}
HELPER = {"agent": "helper", "entry": False, "tools": TOOLS}
DELEGATES = {"delegation": {"may_call": ["helper"]}}
CONVERSE = {"wider": "narrower", "equivalent": "equivalent", "incomparable": "incomparable"}


def policy(*others, tools=None, **keys):
    return yaml.safe_dump_all([{"agent": "a", "tools": TOOLS | (tools or {}), **keys}, *others])


def send(**keys):
    return policy(tools={"send": TOOLS["send"] | keys})


def budget(**ceilings):
    return policy(session=ceilings)


def asking(**approvals):
    return policy(irreversible=["send"], approvals=approvals)


def schema(**amount):
    return send(args={"properties": {"amount": {"type": "number", **amount}}})


def grant(max_uses, ttl_seconds=600):
    return asking(grants=[{"classes": ["send"], "max_uses": max_uses, "ttl_seconds": ttl_seconds}])


def granting(*others, **keys):
    return policy(*others, irreversible=["send"], approvals={"grants": [GRANT]}, **keys)


GRANT = {"classes": ["send"], "max_uses": 3, "ttl_seconds": 600}
ASKS = {"on_exceeded": "require_approval"}
DRAFTING = TOOLS["send"] | {"args": {"properties": {"draft": {}}}}
DRAFTS = {"tools": ["send"], "when": "draft"}
PAIRS = [{"id": "one", "pair": ["read", "send"]}, ["fetch", "send"]]
CHANGES = {
    "order and ids": (
        policy(prohibited_pairs=PAIRS),
        policy(prohibited_pairs=[["send", "fetch"], {"id": "two", "pair": ["send", "read"]}]),
        "equivalent",
    ),
    "facts move to a catalog": (
        policy(),
        policy({"catalog": "c", "tools": TOOLS}, tools=dict.fromkeys(TOOLS), catalogs=["c"]),
        "equivalent",
    ),
    "a pair moves to a role": (
        policy(prohibited_pairs=PAIRS),
        policy({"role": "r", "prohibited_pairs": PAIRS}, roles=["r"]),
        "equivalent",
    ),
    "a pair as two sequences": (
        policy(prohibited_pairs=PAIRS[:1]),
        policy(prohibited_sequences=[["read", "send"], ["send", "read"]]),
        "equivalent",
    ),
    "a condition reworded": (send(scope="0 < n <= 200"), send(scope="not (n > 200 or n <= 0)"), "equivalent"),
    "a glob that another covers": (
        policy(scope={"deny": ["file:/a/**"]}),
        policy(scope={"deny": ["file:/a/**", "file:/A/b"]}),
        "equivalent",
    ),
    "a ceiling under a lower one": (
        budget(max_steps=5),
        policy({"global": "g", "session": {"max_steps": 9}}, session={"max_steps": 5}),
        "equivalent",
    ),
    "a new tool": (policy(), policy(tools={"think": {"props": []}}), "wider"),
    "a pair goes": (policy(prohibited_pairs=PAIRS), policy(prohibited_pairs=PAIRS[1:]), "wider"),
    "a sequence grows": (
        policy(prohibited_sequences=[["read", "send"]]),
        policy(prohibited_sequences=[["read", "read", "send"]]),
        "wider",
    ),
    "a denial only asks": (policy(properties={"on_third": "deny"}), policy(), "wider"),
    "a property goes": (policy(), policy(tools={"fetch": {"props": []}}), "wider"),
    "an exemption": (send(**DRAFTING), policy(tools={"send": DRAFTING}, properties={"exempt": [DRAFTS]}), "wider"),
    "with its exemption goes the only mention of an argument, which may now be spelled any way": (
        policy(properties={"exempt": [DRAFTS]}),
        policy(),
        "incomparable",
    ),
    "a longer text that a gateway measures": (
        *(send(text_args=["body"], scope=f"len(body) <= {n}", recipients=["*@corp.example"]) for n in (5000, 9000)),
        "wider",
    ),
    "a bound rises": (send(scope="n <= 200"), send(scope="n <= 200.5"), "wider"),
    "a clause goes": (send(scope="n <= facts.limit and n < 9"), send(scope="n <= facts.limit"), "wider"),
    "a schema's bound rises": (schema(maximum=5), schema(maximum=6), "wider"),
    "a schema goes": (schema(), send(), "wider"),
    "recipients": (send(recipients=["*@corp.example"]), send(recipients=["*@*corp.example"]), "wider"),
    "a glob": (policy(scope={"resources": ["file:/a/*"]}), policy(scope={"resources": ["file:/a/**"]}), "wider"),
    "steps": (budget(max_steps=40), budget(max_steps=41), "wider"),
    "spend": (budget(max_spend_usd=100), budget(max_spend_usd=100.01), "wider"),
    "tokens": (budget(max_tokens=10**6), policy(), "wider"),
    "time": (budget(max_wall_clock_seconds=60), budget(max_wall_clock_seconds=61), "wider"),
    "blast": (budget(max_blast_radius=1), budget(max_blast_radius=1.2), "wider"),
    "no suspension": (budget(max_blast_radius=1), budget(max_blast_radius=1, on_exceeded="deny"), "wider"),
    "a sub-agent": (policy(HELPER), policy(HELPER, **DELEGATES), "wider"),
    "depth": (*(policy(delegation={"may_call": ["a"]}, session={"max_delegation_depth": n}) for n in (2, 3)), "wider"),
    "the blast factor": (
        *(
            policy(HELPER, delegation={"may_call": ["helper"], "blast_factor": f}, session={"max_blast_radius": 1})
            for f in (0.5, 0.7)
        ),
        "wider",
    ),
    "an intent's mode": (
        *(policy(intents={"i": {"actions": ["read"], "mode": m}}) for m in ("strict", "audit")),
        "wider",
    ),
    "a question goes": (asking(), policy(), "wider"),
    "a longer approval": (asking(), asking(ttl_seconds=301), "wider"),
    "fewer reviewers": (asking(reviewers={"quorum": 2}), asking(), "wider"),
    "another reviewer": (asking(reviewers=["ann"]), asking(reviewers=["ann", "bob"]), "wider"),
    "the user may approve": (asking(reviewers={"exclude_user": True}), asking(), "wider"),
    "a countdown": (asking(), asking(irreversible={"delay_seconds": 60}), "wider"),
    "a larger grant": (grant(2), grant(3), "wider"),
    "a longer grant": (grant(2), grant(2, 601), "wider"),
    "a parent's call counts less against its sub-agent's ceiling": (
        *(
            policy(
                {"agent": "helper", "tools": {"send": TOOLS["send"]}, "session": {"max_blast_radius": 0.6}},
                tools={"fetch": {"props": [], "blast": blast}},
                **DELEGATES,
            )
            for blast in (0.5, 0.1)
        ),
        "wider",
    ),
    "a grant for a call that did not ask": (
        *(
            policy(
                tools={"rename": {"props": [], "class": "send"}},
                irreversible=listed,
                approvals={"grants": [{"classes": ["send"], "max_uses": 5, "ttl_seconds": 60}]},
            )
            for listed in (["send"], ["send", "rename"])
        ),
        "incomparable",
    ),
    "a new budget that asks renews a grant": (granting(), granting(session={"max_steps": 1, **ASKS}), "incomparable"),
    "a budget that asks sooner moves its grant": (
        *(policy(session={"max_steps": n, **ASKS}, approvals={"grants": [GRANT]}) for n in (2, 1)),
        "incomparable",
    ),
    "a new rule that asks renews a grant": (
        granting(),
        granting(rules=[{"when": "has(n)", "effect": "require_approval"}]),
        "incomparable",
    ),
    "a budget of a role without grants": (
        granting(),
        granting({"role": "r", "session": {"max_steps": 1, **ASKS}}, roles=["r"]),
        "narrower",
    ),
    "a prefix that only an inline intent could read": (
        send(resource="ticket:{id}"),
        send(resource="case:{id|lower}"),
        "incomparable",
    ),
    "a prefix that nothing can read": (
        *(
            policy(tools={"send": TOOLS["send"] | {"resource": template}}, session={"inline_intent": False})
            for template in ("ticket:{id}", "case:{id|lower}")
        ),
        "equivalent",
    ),
    "inline intents are accepted": (budget(inline_intent=False), policy(), "wider"),
    "a million steps": (budget(max_steps=10**6), budget(max_steps=10**6 + 1), "wider"),
    "a glob says what a length said": (send(scope='matches(text, "??")'), send(scope="len(text) < 9"), "wider"),
    "a new budget of tokens renews a grant": (granting(), granting(session={"max_tokens": 9, **ASKS}), "incomparable"),
    "a filter": (
        *(
            policy(tools={"read": {"props": [], "resource": t}}, scope={"deny": ["file:/etc/**"]})
            for t in ("file:{path}", "file:{path|path}")
        ),
        "incomparable",
    ),
    "a tie": (send(scope="n < session.limit"), send(scope="session.limit >= n"), "wider"),
    "a long text": (send(scope="len(text) <= 50000"), send(scope="len(text) <= 100000"), "wider"),
    "a role's name": (
        *(policy({"role": r, "session": {"max_steps": 5, "on_exceeded": "require_approval"}}, roles=[r]) for r in "rs"),
        "equivalent",
    ),
    "one pair for another": (policy(prohibited_pairs=PAIRS[:1]), policy(prohibited_pairs=PAIRS[1:]), "incomparable"),
    "a range moves": (send(scope="0 < n < 5"), send(scope="1 < n < 6"), "incomparable"),
}


@pytest.fixture
def sides():
    return lambda old, new: (write_folder(Path("old"), old), write_folder(Path("new"), new))


@pytest.mark.parametrize("change", CHANGES)
def test_the_verdict_and_its_converse(report, sides, change):
    *texts, verdict = CHANGES[change]
    old, new = sides(*texts)
    result = report("diff", old, new)
    assert result["verdict"] == verdict, result
    assert bool(result["agents"][0]["widenings"]) == (verdict in ("wider", "incomparable"))
    if verdict == "wider":
        assert report("diff", new, old)["verdict"] == CONVERSE[verdict]


def passed_on(report, folders, widenings):
    """For each folder, how many of their sessions pass `apc test`."""
    tests = [{"name": "widening", **found["opening"], "steps": found["witness"]} for found in widenings]
    Path("w.test.yaml").write_text(yaml.safe_dump({"tests": tests}))
    return [report("test", folder, "w.test.yaml")["passed"] for folder in folders]


def test_each_widening_has_a_session_that_passes_on_the_new_policy_and_fails_on_the_old(apc, report, sides):
    old, new = sides(policy(prohibited_pairs=PAIRS), policy({"agent": "b"}))
    changed, added = report("diff", old, new)["agents"]
    assert sorted([step["call"] for step in found["witness"]] for found in changed["widenings"]) == [
        ["fetch", "send"],
        ["read", "send"],
        ["send", "fetch"],
        ["send", "read"],
    ]
    assert (added["verdict"], added["widenings"][0]["subject"]) == ("wider", "opening a session")
    assert passed_on(report, (old, new), changed["widenings"]) == [0, 4]


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        ([policy(irreversible=["send"], approvals={"grants": [GRANT | {"max_uses": n}]}) for n in (9000, 9001)], []),
        (CHANGES["a pair as two sequences"][:2], ["--max-states=1"]),
    ],
)
def test_what_it_cannot_show_to_be_safe_is_unknown_and_fails_the_gate(apc, report, sides, texts, words):
    result = report("diff", *sides(*texts), *words)
    assert (result["verdict"], bool(result["agents"][0]["doubts"])) == ("unknown", True)
    assert apc("diff", "old", "new", "--fail-on-widening", *words).exit_code == 1


def test_a_session_names_the_user_who_approves_though_the_new_policy_takes_anyone(report, sides):
    old, new = sides(*CHANGES["the user may approve"][:2])
    opening, found = report("diff", old, new)["agents"][0]["widenings"]
    assert (opening["subject"], found["opening"]["user"]) == ("opening a session", found["witness"][1]["reviewer"])
    assert passed_on(report, (old, new), [found]) == [0, 1]


def test_only_the_flag_makes_a_widening_fail(apc, sides):
    old, new = sides(*CHANGES["a new tool"][:2])
    runs = ([old, new], [old, new, "--fail-on-widening"], [new, old, "--fail-on-widening"])
    assert [apc("diff", *words).exit_code for words in runs] == [0, 1, 0]


def test_a_sub_agent_has_a_verdict_of_its_own(report, sides):
    others = [HELPER, {"agent": "idle", "entry": False}]
    texts = (
        policy(others[0] | keys, others[1], delegation={"may_call": ["helper", "idle"]})
        for keys in ({"irreversible": ["send"]}, {})
    )
    verdicts = {change["agent"]: change["verdict"] for change in report("diff", *sides(*texts))["agents"]}
    assert verdicts == {"a": "wider", "helper": "wider", "idle": "equivalent"}


def test_changes_to_what_apc_believes_are_called_out_whatever_the_verdict(report, sides):
    overriding = {"i": {"actions": ["read", "send"], "overrides": [["send", "read"]]}}
    bounds = {"allowed_pairs": [[A, B]], "exempt": [{"tools": ["fetch"]}]}
    new = policy(
        tools={"fetch": {"props": [A, B]}},
        properties=bounds,
        irreversible=["send"],
        intents=overriding,
        prohibited_pairs=PAIRS,
    )
    notes = report("diff", *sides(policy(), new))["review"]
    assert {note["kind"] for note in notes} == {"props", "allowed_pairs", "exempt", "overrides", "irreversible"}
    assert (notes[0]["where"], notes[0]["old"], notes[0]["new"]) == ("agent a, tool fetch", f"[{A}]", f"[{B}, {A}]")
    assert report("diff", *sides(*CHANGES["facts move to a catalog"][:2]))["review"] == []
    assert [note["kind"] for note in report("diff", *sides(*CHANGES["a filter"][:2]))["review"]] == ["resource"]


def test_a_comment_keeps_a_manifests_text_in_code(apc, sides):
    odd = "x``` \n# @everyone [a](b) <img> \x1b"
    sides(policy(), policy({"agent": odd}, tools={odd: {"props": []}}))
    html = MarkdownIt().render(apc("diff", "old", "new", "--format=markdown").stdout)
    assert html.startswith("<h2>Policy change: wider</h2>")
    assert "@everyone" in html
    assert "everyone" not in re.sub(r"<code>.*?</code>", "", html, flags=re.DOTALL)
    assert "\x1b" not in html + apc("diff", "old", "new").output


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


def test_git_revisions(apc, report):
    git("init")
    git("commit", "--allow-empty", "--message=empty")
    for files in (
        {"a.yaml": policy(), "deep/layer.yaml": "global: g\nirreversible: [send]"},
        {"deep/layer.yaml": "global: g"},
    ):
        write_folder(Path("manifests"), files | {".gitattributes": "layer.yaml export-ignore"})
        git("add", ".")
        git("commit", "--message=change")
    for sides, verdict in [
        (["HEAD~1", "HEAD"], "wider"),
        (["HEAD:manifests", "HEAD~1:manifests"], "narrower"),
        (["HEAD", "manifests"], "equivalent"),
        (["HEAD~2", "manifests"], "wider"),
        (["HEAD~1", "HEAD", "--path=manifests"], "wider"),
    ]:
        assert report("diff", *sides)["verdict"] == verdict
    Path("manifests/linked").symlink_to("../elsewhere")
    git("add", ".")
    git("commit", "--message=link")
    for sides, message in [(["HEAD~1", "HEAD"], "is a link"), (["nonesuch", "HEAD~1"], "nonesuch is not a folder")]:
        result = apc("diff", *sides)
        assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("place", "text", "verdict"),
    [
        (".", '[curl]\neffect = "local"', "unknown"),
        ("coder", '[curl]\neffect = "local"', "unknown"),
        (".venv", '[curl]\neffect = "local"', "equivalent"),
        (".", "# No entry.", "equivalent"),
    ],
)
def test_a_changed_command_catalog_is_not_called_safe(apc, place, text, verdict):
    write_folder(Path("old"), {"a.yaml": policy()})
    write_folder(Path("new"), {"a.yaml": policy(), f"{place}/commands.toml": text})
    done = apc("diff", "old", "new", "--fail-on-widening")
    assert (done.stdout.splitlines()[-1].partition(":")[0], done.exit_code) == (verdict, int(verdict == "unknown"))


def test_a_revisions_command_catalog_is_compared_too(report):
    write_folder(Path("manifests"), {"a.yaml": policy(), "commands.toml": '[curl]\neffect = "local"'})
    for words in (["init"], ["add", "."], ["-c", "user.name=A", "-c", "user.email=a@b.example", "commit", "-m", "a"]):
        subprocess.run(["git", *words], check=True, capture_output=True)
    assert report("diff", "HEAD", "manifests")["verdict"] == "equivalent"
