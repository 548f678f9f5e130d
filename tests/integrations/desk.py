"""The policy that the tests of guards and adapters share."""

from pathlib import Path

from tests.support.manifests import codes, write_folder
from tests.support.pages import blocks

DESK = """
agent: desk
session: {max_steps: 3, on_exceeded: deny}
provenance: {kinds: {email: {}}}
tools:
  note: {props: []}
  helper: {props: []}
  pay: {props: [], scope: "0 < amount <= 200"}
  refund: {props: [], scope: "0 < amount <= 200"}
  wire: {props: [], scope: "amount <= facts.balance"}
  contact: {props: [], vouches: [{kind: email, field: address}]}
  lookup: {props: [], vouches: [{kind: email, field: .}]}
  contacts: {props: [], vouches: [{kind: email, field: "[].address"}]}
  send: {props: [], trusted_args: {to: email}}
irreversible: [refund]
approvals: {reviewers: [ann, bob]}
---
agent: shipper
provenance: {kinds: {email: {from_request: true}}}
tools:
  test: {props: []}
  helper: {props: []}
  deploy: {props: []}
  send: {props: [], trusted_args: {to: email}}
requires: [{tools: [deploy], after: [test]}]
limits: [{tools: [test], max: 1, except_failed: true}]
"""
CEILING = 3
KIM = "kim@client.example"
DENIED, WAITS = "This call was denied", "This call needs a person's approval"


def steps_used(session):
    """Uses up the rest to find out."""
    left = 0
    while decision := session.decide("note"):
        left += 1
    assert codes(decision) == ["budget_steps"]
    return CEILING - left


def ending_of_test(shipper):
    """What the session has been told of its one call of `test`."""
    return "returned" if shipper.check("deploy") else "failed" if shipper.check("test") else "unknown"


def run_example(program, **names):
    write_folder(Path("policies"), blocks("docs/frameworks.md", "yaml")[0])
    exec(program, {"__name__": "example", **names})
