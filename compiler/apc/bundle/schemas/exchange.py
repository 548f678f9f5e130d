"""What a gateway sends to data.apc.decision, and what it gets back."""

from apc.bundle.schemas.parts import (
    ANY_OBJECT,
    BASIS,
    COUNT,
    FLAG,
    GRANT_TERMS,
    INTENT_ACTIONS,
    METERS,
    ORIGIN_FIELDS,
    PATTERN,
    PROPERTY_LIST,
    REVIEWER_RULE,
    TEXT,
    TEXTS,
    VOUCH,
    Schema,
    list_of,
    map_of,
    needs,
    one_of,
    record,
    told,
)
from apc.language.vocabulary import EFFECTS, INTENT_MODES, LABELS, PRINCIPAL_STATUSES, SENSITIVITIES

_STATE = told(
    "The session's history in bounded form. Store next.state and send it back unchanged.",
    record(
        {
            "properties": PROPERTY_LIST,
            "classes": TEXTS,
            "domains": TEXTS,
            "blast": COUNT,
            "irreversible": COUNT,
            "cursors": map_of(COUNT),
        },
        {"added_by": told("For each property that no tool has brought in, what added it.", map_of(TEXTS))},
    ),
)
_SHOWN = told(
    "The findings that a reviewer is shown, each as [policy, code, entry], and then a hash of any facts that it read.",
    list_of(TEXTS),
)

_HOP = record(
    {
        "agent": TEXT,
        "status": one_of(PRINCIPAL_STATUSES),
        "started_at": told("Microseconds since the epoch.", COUNT),
        "blast_ceiling": told("As given in `principal` when this hop was admitted.", COUNT),
        "steps": COUNT,
        "spend": told("Millionths of a dollar.", COUNT),
        "tokens": COUNT,
    },
    {
        "properties": told(
            "What this hop and those below it hold besides the state's. Needed where the root has marks_hops.",
            PROPERTY_LIST,
        ),
        "denials": told("Its own and its descendants'. Needed under max_denials.", COUNT),
    },
)

_VOUCHER = record(
    {"by": one_of(("result", "reviewer")), "class": told("The only class that may rely on it, or empty.", TEXT)}
)
_VALUE = record(
    {
        "argument": TEXT,
        "kind": TEXT,
        "text": told("In the one spelling of its kind.", TEXT),
        "is_link": told("Whether it was found in free text.", FLAG),
        "is_plain": told("Whether it was read as one value that a glob cannot mistake for another.", FLAG),
        "in_request": told("Whether it stands whole in the user's request.", FLAG),
        "vouchers": told("What has vouched for it in this session.", list_of(_VOUCHER)),
    }
)

_COUNTER = record(
    {
        "used": told("Millionths, within the window.", COUNT),
        "new": told("For `distinct`: indexes of the resources that it has not counted.", list_of(COUNT)),
    }
)
_TALLY = record(
    {
        "amount": told("What the call adds, in millionths, or -1 if that cannot be read.", {"type": "integer"}),
        "counters": told("One for each agent or resource that the limit is per, or else one.", list_of(_COUNTER)),
    }
)
_METRIC = record(
    {"value": told("Millionths.", COUNT), "lowest_in": told("A paragraph, from 1.", COUNT), "highest_in": COUNT}
)
_MEASURED = {
    "tallies": told("By the key of each limit that the description gives for this tool.", map_of(_TALLY)),
    "hosts": told("Under `egress`: the host of each of its urls and links, or empty text if unreadable.", TEXTS),
    "content": told("Under `content`: what was found, and where.", list_of(record({"kind": TEXT, "field": TEXT}))),
    "texts": told(
        "Under `style`: each text argument, measured.",
        list_of(record({"argument": TEXT, "words": COUNT, "metrics": map_of(_METRIC)})),
    ),
    "style_denials": told("By policy, how often its `style` has denied this tool in the session.", map_of(COUNT)),
}
_SPEND = record(
    {
        "spent": COUNT,
        "allowance": told("What an operator has added to its ceilings.", COUNT),
        "paused_below": told("It is paused under any ceiling below this.", COUNT),
    }
)

_CALL = record(
    {
        "tool": TEXT,
        "valid": told("Whether the arguments could be read as data.apc.description says.", FLAG),
        "problem": told("Why they could not, or empty.", TEXT),
        "args": ANY_OBJECT,
        "facts": told("What the host says about this call.", ANY_OBJECT),
        "resources": told("The tool's templates, filled in.", TEXTS),
        "recipients": told("Lower-case addresses. Empty if any one cannot be read.", TEXTS),
    },
    {
        **_MEASURED,
        "salt": told("A secret that stays the same for the session. It keys the hashes of facts in `shown`.", TEXT),
        "unicode_recipients": told("Each recipient whose domain is in punycode, with it in Unicode.", map_of(TEXT)),
        "definition": told("The hash of the tool as it is listed now, or empty if unknown. Needed with a pin.", TEXT),
        "values": told("Needed where a reading in the chain has `trusted` or `links`.", list_of(_VALUE)),
        "labels": told("Those stored with what it reads. Needed where it reads or writes.", list_of(one_of(LABELS))),
    },
)

_REVIEW = {
    "approved_at": told("Microseconds since the epoch, or 0.", COUNT),
    "shown": _SHOWN,
    "reviewers": told(
        "Who has approved.",
        list_of(record({"name": TEXT, "is_user": told("Whether this is the session's own user.", FLAG)})),
    ),
}

_APPROVAL = record(
    {
        "status": told(
            "rejected if this call was rejected for any principal of the session; else this principal's live request.",
            one_of(("none", "pending", "approved", "rejected")),
        ),
        "admits_at": told("As given when the request was opened, or 0.", COUNT),
        "tool_rejected": told("Whether any call of this tool was rejected in the session.", FLAG),
    }
    | _REVIEW
)

_GRANT = record({"class": TEXT, "uses": told("How many calls it has admitted.", COUNT)} | _REVIEW)

_LABELS = {
    "class": TEXT,
    "properties": PROPERTY_LIST,
    "domains": TEXTS,
    "blast": COUNT,
    "irreversible": FLAG,
    "basis": BASIS,
}
_PAST_CALL = record(_LABELS | {"tool": TEXT, "chain": told("The agents' names.", TEXTS), "resources": TEXTS})

_INTENT = record(
    {"kind": one_of(("none", "named", "inline"))},
    {"name": TEXT, "mode": one_of(INTENT_MODES), "actions": INTENT_ACTIONS, "deny": PATTERN},
) | needs("kind", named=["name"], inline=["mode", "actions", "deny"])


def input_schema() -> Schema:
    in_session = ["halted", "intent", "now", "digest", "context", "chain", "state"]
    fields = record(
        {"action": one_of(("open", "delegate", "call", "answer", "credential", "replay"))},
        {
            "agent": told("The agent to open or replay a session for, or to delegate to.", TEXT),
            "halted": told("Whether a kill switch covers an agent of the chain, or the one to be started.", FLAG),
            "intent": _INTENT,
            "now": told("Microseconds since the epoch.", COUNT),
            "digest": told("As given when the session was opened.", TEXT),
            "user": told("The session's user. Needed to open or to delegate under exclude_user.", TEXT),
            "context": told("What the host said at opening, with the session's `user` unless it has one.", ANY_OBJECT),
            "chain": told("From the root agent down to the caller.", list_of(_HOP) | {"minItems": 1}),
            "state": _STATE,
            "call": _CALL,
            "spent": told("By agent. Needed under max_lifetime_spend_usd.", map_of(_SPEND)),
            "credential": record({"system": TEXT, "scopes": told("Empty asks for all that are permitted.", TEXTS)}),
            "fits": told("Whether the answer meets the caller's `returns`.", FLAG),
            "approval": _APPROVAL,
            "shown_facts": told("Those that the reviewer saw. They count where `shown` has no hash.", ANY_OBJECT),
            "grants": told("This principal's approvals that a reviewer extended to repeats.", list_of(_GRANT)),
            "history": told(
                "Admitted calls to fold into `state`, in order. With none, `earlier` is merged in to end a replay.",
                list_of(_PAST_CALL),
            ),
            "earlier": _STATE | {"description": "The session's state under the policy that it comes from."},
            "earlier_blast_ceiling": told("On delegating again after a replay: the sub-agent's until now.", COUNT),
        },
    )
    by_action = needs(
        "action",
        open=["agent", "halted", "intent"],
        delegate=["agent", *in_session],
        call=["call", "approval", "grants", *in_session],
        credential=["credential", *in_session],
        answer=["fits", *in_session],
        replay=["agent", "state", "history", "earlier"],
    )
    return {"title": "Input of data.apc.decision"} | fields | by_action


_REASON = record(
    {
        "code": TEXT,
        "effect": one_of(EFFECTS),
        "message": told("Holds no argument, fact, context value or resource.", TEXT),
        "detail": told("For the operator. It may hold resources and addresses.", ANY_OBJECT),
    },
    ORIGIN_FIELDS,
)

_PROFILE = record(
    _LABELS
    | {
        "sensitivity": one_of(SENSITIVITIES),
        "cost": COUNT,
        "risks": told("The `resources` entries that matched, as in data.json.", list_of(ANY_OBJECT)),
    },
    {
        "sources": told(
            "For each of call.values, what vouched for it: request, allow, nothing, or an index into its vouchers.",
            list_of({"type": ["string", "integer"]}),
        ),
        "vouches": told("The fields of this call's result that will vouch for values.", list_of(VOUCH)),
    },
)

_COUNTED = record(
    {
        "amount": told("Millionths, unless the limit has `distinct`.", COUNT),
        "resources": told("For `distinct`: indexes of the resources.", list_of(COUNT)),
    }
)
_NEXT = record(
    {"state": _STATE},
    {
        "usage": told("The new counters of each hop.", list_of(record({"steps": COUNT, "spend": COUNT}))),
        "confined": told("The index of the hop whose `properties` gain untrusted_input.", COUNT),
        "counted": told("By the key of a limit: what its counters gain. No two share a counter.", map_of(_COUNTED)),
        "labels": told("Store these with all that the call writes.", list_of(one_of(LABELS))),
        "approved_values": told("Indexes into call.values that a reviewer has now vouched for.", list_of(COUNT)),
    },
)

_PRINCIPAL = record(
    {"blast_ceiling": COUNT, "ceilings": list_of(record({"meter": one_of(METERS), "limit": COUNT}, ORIGIN_FIELDS))},
    {"guarded": told("On opening: the session can meet a guard rail.", FLAG)},
)

_APPROVAL_ACTION = record(
    {
        "action": told(
            "use: mark the approval used. grant: count a use of that grant. "
            "keep: return the pending request. open: supersede it with a new one.",
            one_of(("use", "grant", "keep", "open")),
        )
    },
    {
        "grant": told("An index into the input's grants.", COUNT),
        "shown": _SHOWN,
        "ttl": told("For how many microseconds an approval will be valid.", COUNT),
        "admits_at": told("When the call may run unless it was rejected, or 0 if it needs a reviewer.", COUNT),
        "reviewers": told("Every one of these rules must be met.", list_of(REVIEWER_RULE)),
        "offers": told("The grant that a reviewer may choose, if any.", list_of(record({"class": TEXT} | GRANT_TERMS))),
    },
) | needs("action", open=["shown", "ttl", "admits_at", "reviewers", "offers"], grant=["grant"])


def decision_schema() -> Schema:
    fields = record(
        {"effect": one_of(EFFECTS), "reasons": list_of(_REASON)},
        {
            "digest": told("Admit only if this is the session's digest.", TEXT),
            "revision": told("The revision of the bundle that decided.", TEXT),
            "taken": told("On replaying: how many calls of `history` are in next.state. Send the rest again.", COUNT),
            "call": told("What the call was taken to be.", _PROFILE),
            "next": told("Store this durably before the call runs.", _NEXT),
            "principal": told("The new principal, on opening and delegating.", _PRINCIPAL),
            "approval": _APPROVAL_ACTION,
            "scopes": told("Those of the token to issue.", TEXTS),
            "counts_as_denial": told("Add one to the `denials` of each hop.", FLAG),
            "style_denied_by": told("Add one to this tool's `style_denials` for each of these policies.", TEXTS),
            "pause": told("The new `paused_below` of each of these agents.", map_of(COUNT)),
            "suspend": told("Indexes of the hops to suspend.", list_of(COUNT)),
        },
    )
    by_effect = needs("effect", allow=["digest", "next"], require_approval=["digest", "approval"])
    return {"title": "Result of data.apc.decision"} | fields | by_effect
