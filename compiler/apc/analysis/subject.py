"""The manifests under analysis: as written, as compiled, and as a real OPA that starts when it is first needed."""

from functools import cached_property
from pathlib import Path
from typing import Self

from apc.bundle.build import bundle_of
from apc.lowering.program import lower
from apc.manifest.diagnostics import Report
from apc.manifest.linking import Manifests
from apc.manifest.loader import load_manifests
from apc.opa.process import ManagedOpa
from apc.scenarios.stage import OPA_TIMEOUT
from apc.sidecar.descriptions import Descriptions


class Subject:
    def __init__(self, folder: Path | None) -> None:
        """With no folder there is no agent. Raises ManifestError."""
        report = Report()
        self.manifests = load_manifests(folder, report) if folder else Manifests()
        self.warnings = report.diagnostics
        self.program = lower(self.manifests)
        self._opa: ManagedOpa | None = None

    @classmethod
    def of(cls, manifests: Manifests) -> Self:
        subject = cls(None)
        subject.manifests, subject.program = manifests, lower(manifests)
        return subject

    def roots_of(self, agent: str) -> list[str]:
        """The agents whose sessions speak for this one: itself, or if it is no entry, those that can start it."""
        is_entry = agent in self.manifests.agents and self.manifests.agents[agent].entry
        return [agent] if is_entry else self.roots_over(agent)

    def roots_over(self, *wanted: str) -> list[str]:
        """All in whose sessions one of these agents may run."""
        agents, reach = self.manifests.agents, self.manifests.reach
        return [name for name, root in agents.items() if root.entry and any(a.name in wanted for a in reach[name])]

    def launch_opa(self) -> ManagedOpa:
        """It loads the bundle while the caller works on."""
        self._opa = self._opa or ManagedOpa(self._archive, timeout=OPA_TIMEOUT, wait=False)
        return self._opa

    @cached_property
    def engine(self) -> ManagedOpa:
        opa = self.launch_opa()
        opa.await_start()
        return opa

    def engine_with(self, *others: bytes) -> ManagedOpa:
        """The caller closes it."""
        return ManagedOpa(self._archive, others, timeout=OPA_TIMEOUT)

    @cached_property
    def _archive(self) -> bytes:
        return bundle_of(self.program).archive()

    @cached_property
    def descriptions(self) -> Descriptions:
        return Descriptions(self.engine)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._opa:
            self._opa.close()
