"""A real OPA with the new policy, behind an engine that fills in what only the record knows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

from apc.analysis.recorded.rollouts import other_modes
from apc.bundle.build import bundle_of
from apc.errors import OpaUnavailable
from apc.ir.node import to_json
from apc.ir.program import Program
from apc.language.canonical import Json, canonical_json
from apc.lowering.program import lower
from apc.manifest.linking import Manifests
from apc.opa.process import ManagedOpa
from apc.scenarios.stage import OPA_TIMEOUT


class ReplayEngine:
    """An Engine for the sidecars of a replay, which run one at a time."""

    timeout = OPA_TIMEOUT

    def __init__(self, manifests: Manifests, earlier: Sequence[Manifests] = (), others: Sequence[bytes] = ()) -> None:
        """An `earlier` policy that differs from the new one only in mode need not be given."""
        self.has_company_data = bool(others)
        self.program = lower(manifests)
        new = bundle_of(self.program)
        # Answers the sidecar's next question for a decision.
        self.decide: Callable[[Json], Json] = self.ask
        known = [*map(lower, earlier), self.program]
        self._by_digest = {agent.digest: program for program in known for agent in program.agents.values()}
        self._manifests = manifests
        self._untried: dict[str, Iterator[Program]] = {}
        self._descriptions: dict[str, Any] = {}
        rules = {"apc/assumptions/assumptions.rego": files(__package__).joinpath("assumptions.rego").read_bytes()}
        self._opa = ManagedOpa(replace(new, files={**new.files, **rules}).archive(), others, timeout=self.timeout)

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

    def program_of(self, record: Json) -> Program | None:
        """The one that made the record, if it is at hand."""
        root = record["chain"][0]["agent"] if record.get("chain") else record["agent"]
        untried = self._untried.setdefault(root, other_modes(self._manifests, root))
        while record["digest"] not in self._by_digest and (program := next(untried, None)):
            self._by_digest.setdefault(program.agents[root].digest, program)
        return self._by_digest.get(record["digest"])

    def close(self) -> None:
        self._opa.close()
