"""What a gateway sends to data.apc.decision. A field that may be None is needed only under some policies."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from apc.ir.intents import IntentTerms
from apc.ir.node import Count, Node, doc
from apc.ir.registers import State
from apc.ir.reviews import ReviewerRule
from apc.ir.updates import Basis
from apc.language.canonical import Json
from apc.language.vocabulary import LabelName, PrincipalStatus, Property

Time = Annotated[Count, doc("Microseconds since the epoch, or 0 for none.")]
Shown = Annotated[
    Sequence[Sequence[str]],
    doc("The findings that a reviewer is shown: each its policy, code and entry, and a hash of what else it read."),
]


class NoIntent(Node, frozen=True, tag_field="kind", tag="none"):
    pass


class NamedIntent(Node, frozen=True, tag_field="kind", tag="named"):
    name: str


class InlineIntent(IntentTerms, frozen=True, tag_field="kind", tag="inline"):
    pass


Intent = NoIntent | NamedIntent | InlineIntent


class Hop(Node, frozen=True):
    agent: str
    status: PrincipalStatus
    started_at: Time
    blast_ceiling: Annotated[Count, doc("As given in `principal` when this hop was admitted.")]
    steps: Count
    spend: Annotated[Count, doc("Millionths of a dollar.")]
    tokens: Count
    properties: Annotated[
        Sequence[Property] | None,
        doc("What this hop and those below it hold besides the state's. Needed where the root has marks_hops."),
    ] = None
    denials: Annotated[Count | None, doc("Its own and its descendants'. Needed under max_denials.")] = None


class Spend(Node, frozen=True):
    spent: Count
    allowance: Annotated[Count, doc("What an operator has added to its ceilings.")]
    paused_below: Annotated[Count, doc("It is paused under any ceiling below this.")]


class Voucher(Node, frozen=True):
    by: Literal["result", "reviewer"]
    action: Annotated[str, doc("The only class that may rely on it, or empty.")] = field(name="class")


class Value(Node, frozen=True):
    argument: str
    kind: str
    text: Annotated[str, doc("In the one spelling of its kind.")]
    is_link: Annotated[bool, doc("Whether it was found in free text.")]
    is_plain: Annotated[bool, doc("Whether it was read as one value that a glob cannot mistake for another.")]
    in_request: Annotated[bool, doc("Whether it stands whole in the user's request.")]
    vouchers: Annotated[Sequence[Voucher], doc("What has vouched for it in this session.")]


class Counter(Node, frozen=True):
    used: Annotated[Count, doc("Millionths, within the window.")]
    new: Annotated[Sequence[Count], doc("For `distinct`: indexes of the resources that it has not counted.")]


class Counts(Node, frozen=True):
    amount: Annotated[int, doc("What the call adds, in millionths, or -1 if that cannot be read.")]
    counters: Annotated[Sequence[Counter], doc("One for each agent or resource that the limit is per, or else one.")]


class Content(Node, frozen=True):
    kind: str
    field: str


class Metric(Node, frozen=True):
    value: Annotated[Count, doc("Millionths.")]
    lowest_in: Annotated[Count, doc("A paragraph, from 1.")]
    highest_in: Count


class Text(Node, frozen=True):
    argument: str
    words: Count
    metrics: Mapping[str, Metric]


class Found(Node, frozen=True):
    value: Any
    at: Annotated[Time, doc("When its call was admitted.")]


class Answer(Node, frozen=True):
    """To one look-up of records."""

    found: Annotated[Sequence[Found], doc("In the order of their calls. It is empty where only the count is wanted.")]
    count: Count
    is_complete: Annotated[bool, doc("False past a limit on records, which makes the condition undetermined.")]


class Call(Node, frozen=True):
    tool: str
    valid: Annotated[bool, doc("Whether the arguments could be read as data.apc.description says.")]
    problem: Annotated[str, doc("Why they could not, or empty.")]
    args: Json
    facts: Annotated[Json, doc("What the host says about this call.")]
    resources: Annotated[Sequence[str], doc("The tool's templates, filled in.")]
    recipients: Annotated[Sequence[str], doc("Lower-case addresses. Empty if any one cannot be read.")]
    unicode_recipients: Annotated[
        Mapping[str, str] | None, doc("Each recipient whose domain is in punycode, with it in Unicode.")
    ] = None
    salt: Annotated[
        str | None, doc("A secret that stays the same for the session. It keys the hashes of facts in `shown`.")
    ] = None
    definition: Annotated[
        str | None, doc("The hash of the tool as it is listed now, or empty if unknown. Needed with a pin.")
    ] = None
    narrow_definition: Annotated[
        str | None, doc("The hash of its description and input schema alone, which a narrow pin holds.")
    ] = None
    values: Annotated[Sequence[Value] | None, doc("Needed where a reading in the chain has `trusted` or `links`.")] = (
        None
    )
    labels: Annotated[
        Sequence[LabelName] | None, doc("Those stored with what it reads. Needed where it reads or writes.")
    ] = None
    tallies: Annotated[
        Mapping[str, Counts] | None, doc("By the key of each limit that the description gives for this tool.")
    ] = None
    hosts: Annotated[
        Sequence[str] | None,
        doc("Under `egress`: the host of each of its urls and links, or empty text if unreadable."),
    ] = None
    content: Annotated[Sequence[Content] | None, doc("Under `content`: what was found, and where.")] = None
    texts: Annotated[Sequence[Text] | None, doc("Under `style`: each text argument, measured.")] = None
    style_denials: Annotated[
        Mapping[str, Count] | None, doc("By policy, how often its `style` has denied this tool in the session.")
    ] = None
    records: Annotated[
        Mapping[str, Answer] | None, doc("By the names that `wanted` gave. Needed, even if empty, under records.")
    ] = None


class Reviewer(Node, frozen=True):
    name: str
    is_user: Annotated[bool, doc("Whether this is the session's own user.")]
    groups: Annotated[tuple[str, ...], doc("Those that they were in when they approved.")] = ()


class _Answered(Node, frozen=True):
    approved_at: Time
    shown: Shown
    reviewers: Annotated[Sequence[Reviewer], doc("Who has approved.")]


class Approval(_Answered, frozen=True):
    status: Annotated[
        Literal["none", "pending", "approved", "rejected"],
        doc("rejected if this call was rejected for any principal of the session; else this principal's live request."),
    ]
    admits_at: Annotated[Count, doc("As given when the request was opened, or 0.")]
    tool_rejected: Annotated[bool, doc("Whether any call of this tool was rejected in the session.")]
    ends_at: Annotated[Count | None, doc("When it runs out, by the terms on which it was opened.")] = None


class Grant(_Answered, frozen=True):
    uses: Annotated[Count, doc("How many calls it has admitted.")]
    action: str = field(name="class")
    resources: Annotated[Sequence[str], doc("A regex from each reviewer who narrowed it.")] = ()
    ends_at: Annotated[Count | None, doc("When it runs out, by the terms on which it was offered.")] = None


class PastCall(Node, frozen=True):
    tool: str
    chain: Annotated[Sequence[str], doc("The agents' names.")]
    resources: Sequence[str]
    properties: Sequence[Property]
    domains: Sequence[str]
    blast: Count
    irreversible: bool
    basis: Basis
    action: str = field(name="class")


class PastRequest(Node, frozen=True):
    tool: str
    chain: Annotated[Sequence[str], doc("The agents' names.")]
    shown: Shown


class Credential(Node, frozen=True):
    system: str
    scopes: Annotated[Sequence[str], doc("Empty asks for all that are permitted.")]


_Agent = Annotated[str, doc("The agent to open or replay a session for, or to delegate to.")]


class _Question(Node, frozen=True, tag_field="action"):
    pass


class _Proposal(_Question, frozen=True, kw_only=True):
    halted: Annotated[bool, doc("Whether a kill switch covers an agent of the chain, or the one to be started.")]
    intent: Intent
    user: Annotated[str | None, doc("The session's user. Needed under exclude_user, and by a company's rules.")] = None
    spent: Annotated[Mapping[str, Spend] | None, doc("By agent. Needed under max_lifetime_spend_usd.")] = None
    decision_id: Annotated[
        str | None, doc("The id under which the answer will be recorded. No rule reads it: it is for decision logs.")
    ] = None


class InSession(_Proposal, frozen=True, kw_only=True):
    now: Time
    digest: Annotated[str, doc("As given when the session was opened.")]
    context: Annotated[Json, doc("What the host said at opening, with the session's `user` unless it has one.")]
    chain: Annotated[Sequence[Hop], Meta(min_length=1, description="From the root agent down to the caller.")]
    state: State


class MayOpen(_Proposal, frozen=True, kw_only=True, tag="open"):
    agent: _Agent


class MayDelegate(InSession, frozen=True, kw_only=True, tag="delegate"):
    agent: _Agent
    earlier_blast_ceiling: Annotated[
        Count | None, doc("On delegating again after a replay: the sub-agent's until now.")
    ] = None


class MayCall(InSession, frozen=True, kw_only=True, tag="call"):
    call: Call
    approval: Approval
    grants: Annotated[Sequence[Grant], doc("This principal's approvals that a reviewer extended to repeats.")]
    shown_facts: Annotated[Json | None, doc("Those that the reviewer saw. They count where `shown` has no hash.")] = (
        None
    )


class MayAnswer(InSession, frozen=True, kw_only=True, tag="answer"):
    fits: Annotated[bool, doc("Whether the answer meets the caller's `returns`.")]


class MayHoldToken(InSession, frozen=True, kw_only=True, tag="credential"):
    credential: Credential


class CarryOver(_Question, frozen=True, tag="replay"):
    agent: _Agent
    state: State
    history: Annotated[
        Sequence[PastCall],
        doc("Admitted calls to fold into `state`, in order. With none, `earlier` is merged in to end a replay."),
    ]
    earlier: Annotated[State, doc("The session's state under the policy that it comes from.")]
    requests: Annotated[Sequence[PastRequest], doc("Those whose basis under this policy is wanted.")] = ()
    intent: Intent | None = None


class Review(_Question, frozen=True, tag="review"):
    rules: Annotated[tuple[ReviewerRule, ...], doc("The `reviewers` that a request was opened with.")]
    reviewers: Annotated[tuple[Reviewer, ...], doc("Who has approved it, with the latest last.")]


# These are answered with a verdict.
Proposed = MayOpen | MayDelegate | MayCall | MayAnswer | MayHoldToken | CarryOver
Question = Proposed | Review
