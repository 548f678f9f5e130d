"""Holding the evidence against what hosts were told, and recounting it. No count that apc keeps is read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from benchmarks.soak import policy
from benchmarks.soak.evidence import Evidence, Record
from benchmarks.soak.lapses import SLACK_SECONDS
from benchmarks.soak.ledger import Answer, Ledger

_MILLION = 1_000_000
_DECISIONS = ("open", "delegate", "call")
# After a step backwards, apc's time runs this fast.
_SLOWEST_PACE = 0.99


class Audit:
    """Every request must have had its answer, so that hosts and store have to agree in both directions."""

    def __init__(self, ledger: Ledger, evidence: Evidence) -> None:
        self._ledger, self._evidence = ledger, evidence
        self._decisions = {str(answer.record_id): answer for answer in ledger.answers if answer.kind in _DECISIONS}
        self._admitted = [record for record in evidence.records if record.get("effect") == "allow"]
        # Of each principal, as its host knows it: its agent, and the chain from the root down to it.
        self._agents: dict[str, str] = {}
        self._chains: dict[str, list[str]] = defaultdict(list)
        self._users: dict[str, str] = {}
        for answer in self._decisions.values():
            if answer.kind != "call" and answer.is_admission:
                started = answer.told["id"]
                self._agents[started] = answer.asked["agent"]
                self._chains[started] = [*self._chains[answer.subject], started]
                self._users[started] = answer.asked.get("user", "")

    def violations(self) -> dict[str, list[str]]:
        return {
            "evidence": [*self._unmatched_decisions(), *self._unmatched_charges(), *self._unrecorded_reviews()],
            "ceilings": [*self._passed_budgets(), *self._passed_limits()],
            "approvals": list(self._misused_approvals()),
            "lapses": list(self._late_admissions()),
            "chains": list(self._evidence.broken_links),
        }

    def _unmatched_decisions(self) -> Iterator[str]:
        records = {record["id"]: record for record in self._evidence.records if record["kind"] in _DECISIONS}
        for answer in self._ledger.answers:
            if answer.kind not in _DECISIONS:
                continue
            if (record := records.pop(answer.record_id, None)) is None:
                yield f"{answer.record_id} was acknowledged as {answer.told['effect']}, and has no record of its own"
            elif any(record.get(key) != value for key, value in _expected(answer).items()):
                yield f"{answer.record_id} is not on record as it was acknowledged"
        for record_id in records:
            yield f"{record_id} is on record, and no host was told: a retry counted twice"

    def _unmatched_charges(self) -> Iterator[str]:
        made = Counter(
            (answer.subject, round(answer.asked["spend_usd"] * _MILLION))
            for answer in self._ledger.answers
            if answer.kind == "charge"
        )
        kept = Counter((record["principal"], record["spend"]) for record in self._of_kind("charge"))
        for charge in (made - kept) + (kept - made):
            yield f"{charge[0]} was charged {made[charge]} times, and {kept[charge]} are on record"

    def _unrecorded_reviews(self) -> Iterator[str]:
        for answer in self._ledger.answers:
            status = {"approve": "approved", "reject": "rejected"}.get(answer.kind)
            if status and self._reviews.get(answer.subject, {}).get("status") != status:
                yield f"{answer.subject} was {status}, and that has no record"

    def _passed_budgets(self) -> Iterator[str]:
        steps: Counter[str] = Counter()
        cents: Counter[str] = Counter()
        for record in self._evidence.records:
            if record["kind"] == "charge":
                cents[record["session"]] += record["spend"] * 100 // _MILLION
            if record["kind"] == "open" or record.get("effect") != "allow":
                continue
            for hop in self._chains[record["principal"]]:
                steps[hop] += 1
                if steps[hop] > policy.MAX_STEPS.get(self._agents[hop], steps[hop]):
                    yield f"max_steps: {record['id']} is step {steps[hop]} of a {self._agents[hop]}"
            if record.get("tool") == "buy":
                cents[record["session"]] += policy.BUY_CENTS
                if cents[record["session"]] > policy.MAX_SPEND_CENTS:
                    yield f"max_spend_usd: {record['id']} brings its session to {cents[record['session']]} cents"

    def _passed_limits(self) -> Iterator[str]:
        mails: Counter[str] = Counter()
        sums: Counter[str] = Counter()
        pings: dict[str, list[int]] = defaultdict(list)
        for record, answer in self._admitted_calls("mail", "transfer", "ping"):
            session, user = record["session"], self._users[record["session"]]
            if record["tool"] == "mail":
                mails[session] += 1
                if mails[session] > policy.MAILS_PER_SESSION:
                    yield f"mails: {record['id']} is number {mails[session]} of its session"
            elif record["tool"] == "transfer":
                sums[user] += answer.asked["args"]["amount"]
                if sums[user] > policy.TRANSFERRED_PER_USER:
                    yield f"sums: {record['id']} brings {user} to {sums[user]}"
            else:
                pings[user].append(record["at"])
                recent = sum(at > record["at"] - policy.WINDOW_SECONDS * _MILLION for at in pings[user])
                if recent > policy.PINGS_PER_WINDOW:
                    yield f"pings: {record['id']} is number {recent} of its window"

    def _misused_approvals(self) -> Iterator[str]:
        uses: Counter[str] = Counter()
        for record, _ in self._admitted_calls(*policy.REVIEWED, policy.DELAYED):
            approval = record["approval"]
            request, review = self._requests.get(approval, {}), self._reviews.get(approval, {})
            uses[approval] += 1
            if uses[approval] > (policy.GRANT_USES if review.get("grant") else 1):
                yield f"{record['id']} is use {uses[approval]} of {approval}"
            same = ("principal", "tool") if review.get("grant") else ("principal", "tool", "resources")
            if any(request.get(key) != record[key] for key in same):
                yield f"{record['id']} is not the call that {approval} was for"
            elif record["tool"] == policy.DELAYED:
                if record["at"] < request["at"] + policy.DELAY_SECONDS * _MILLION:
                    yield f"{record['id']} did not wait for its countdown"
            elif review.get("status") != "approved" or review["position"] > record["position"]:
                yield f"{record['id']} was admitted without a reviewer's approval"

    def _late_admissions(self) -> Iterator[str]:
        """By the soak's own clock, which is never set back."""
        # For each approval and each session, a time by which it had begun to run out.
        began: dict[str, float] = {}
        for answer in self._ledger.answers:
            if answer.kind == "approve":
                began[answer.subject] = answer.came
            elif answer.kind == "open" and answer.is_admission:
                began[answer.told["id"]] = answer.came
            elif answer.asked.get("tool") == policy.DELAYED and answer.told["approval_id"]:
                began.setdefault(answer.told["approval_id"], answer.came + policy.DELAY_SECONDS)
        for record, answer in self._admitted_calls("look", *policy.REVIEWED, policy.DELAYED):
            agent = self._agents[record["session"]]
            since = began.get(record["session"] if agent == "brief" else record["approval"])
            age = 0 if since is None else self._seconds_served(since, answer.sent)
            if age * _SLOWEST_PACE > policy.TTL_SECONDS[agent] + SLACK_SECONDS:
                yield f"{record['tool']}: {record['id']} came {age:.1f} s into a term of {policy.TTL_SECONDS[agent]} s"

    def _seconds_served(self, start: float, end: float) -> float:
        """A sidecar that starts under a clock which was set back cannot know how long it was down."""
        return end - start - sum(max(0, min(end, up) - max(start, down)) for down, up in self._ledger.restarts)

    def _admitted_calls(self, *tools: str) -> Iterator[tuple[Record, Answer]]:
        """One that no host knows of is a violation already."""
        for record in self._admitted:
            if record.get("tool") in tools and record["id"] in self._decisions:
                yield record, self._decisions[record["id"]]

    def _of_kind(self, kind: str) -> Sequence[Record]:
        return [record for record in self._evidence.records if record["kind"] == kind]

    @cached_property
    def _reviews(self) -> dict[str, Record]:
        return {record["approval"]: record for record in self._of_kind("review")}

    @cached_property
    def _requests(self) -> dict[str, Record]:
        """The call that opened each."""
        asking = (record for record in reversed(self._of_kind("call")) if record["effect"] == "require_approval")
        return {record["approval"]: record for record in asking}


def _expected(answer: Answer) -> Record:
    expected = {"kind": answer.kind, "effect": answer.told["effect"]}
    if answer.kind != "open":
        expected["principal"] = answer.subject
    if answer.kind != "call":
        return expected | {"agent": answer.asked["agent"], "started": answer.told["id"]}
    expected |= {"tool": answer.asked["tool"], "approval": answer.told["approval_id"]}
    return expected | ({"resources": [f"job:{answer.asked['args']['job']}"]} if answer.is_admission else {})
