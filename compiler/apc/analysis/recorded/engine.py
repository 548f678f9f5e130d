"""A real OPA with the new policy, behind an engine that fills in what only the record knows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

from apc.analysis.recorded.compiled import ToolInChain
from apc.analysis.recorded.rollouts import other_modes
from apc.analysis.summary import summarize
from apc.bundle.build import bundle_of
from apc.errors import OpaUnavailable
from apc.ir.node import to_json
from apc.language.canonical import Json, canonical_json
from apc.manifest.linking import Manifests
from apc.opa.process import ManagedOpa
from apc.scenarios.runner import OPA_TIMEOUT


class ReplayEngine:
    """An Engine for the sidecars of a replay, which run one at a time."""

    timeout = OPA_TIMEOUT

    def __init__(self, manifests: Manifests, earlier: Sequence[Manifests] = ()) -> None:
        """An `earlier` policy that differs from the new one only in mode need not be given."""
        program, self._new, _ = summarize(manifests)
        new = bundle_of(program)
        self.digests = new.digests
        # Answers the sidecar's next question for a decision.
        self.decide: Callable[[Json], Json] = self.ask
        known = [*(summarize(each).data for each in earlier), self._new]
        self._by_digest = {digest: data for data in known for digest in _digests(data)}
        self._manifests = manifests
        self._untried: dict[str, Iterator[Json]] = {}
        self._descriptions: dict[str, Any] = {}
        rules = {"apc/assumptions/assumptions.rego": files(__package__).joinpath("assumptions.rego").read_bytes()}
        self._opa = ManagedOpa(replace(new, files={**new.files, **rules}).archive(), timeout=self.timeout)

    def query(self, rule: str, document: Any) -> Any:
        if rule == "decision":
            return self.decide(to_json(document))
        # Each session has a sidecar of its own, and all ask for the same few descriptions.
        if (key := canonical_json([rule, document])) not in self._descriptions:
            self._descriptions[key] = self._opa.query(rule, document)
        return self._descriptions[key]

    def ask(self, question: Json) -> Json:
        answer = self._opa.query("assumptions/decision" if "lost" in question else "decision", question)
        if not isinstance(answer, dict):
            raise OpaUnavailable("OPA gave no decision")
        return answer

    def tool_of(self, record: Json) -> tuple[ToolInChain, ToolInChain | None]:
        """A recorded call's tool under the new policy, and under the one that decided it if that is at hand."""
        chain = [hop["agent"] for hop in record["chain"]]
        data = self._policy_of(record)
        old = ToolInChain(data, chain, record["tool"]) if data else None
        return ToolInChain(self._new, chain, record["tool"]), old if old and old.exists else None

    def returns_of(self, record: Json) -> tuple[Json | None, Json | None]:
        """A recorded answer's schema under the new policy, and under the one that decided it if that is at hand."""
        new, old = (
            data.get("agents", {}).get(record["agent"], {}).get("returns", {}).get("schema")
            for data in (self._new, self._policy_of(record))
        )
        return new, old

    def is_guarded(self, root: str) -> bool:
        return "guarded" in self._new["agents"].get(root, ())

    def data_for(self, record: Json) -> tuple[Json, Json]:
        """The new policy, and the one that decided the record. That is empty if it is not at hand."""
        return self._new, self._policy_of(record)

    def _policy_of(self, record: Json) -> Json:
        """Empty if it is not at hand."""
        root = record["chain"][0]["agent"] if record.get("chain") else record["agent"]
        untried = self._untried.setdefault(root, other_modes(self._manifests, root))
        while record["digest"] not in self._by_digest and (data := next(untried, None)):
            self._by_digest.setdefault(data["agents"][root]["digest"], data)
        return self._by_digest.get(record["digest"], {})

    def close(self) -> None:
        self._opa.close()


def _digests(data: Json) -> list[str]:
    return [agent["digest"] for agent in data["agents"].values()]
