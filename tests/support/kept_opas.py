"""Starting OPA is most of a small test's cost. It holds no state, so the next test of a bundle can reuse it."""

from apc.opa.binary import find_opa
from apc.opa.process import ManagedOpa

STARTERS = (
    "apc.analysis.recorded.engine",
    "apc.analysis.subject",
    "apc.backends.local",
    "apc.scenarios.runner",
    "apc.scenarios.what_if",
)
MOST_IDLE = 4


class KeptOpas:
    def __init__(self):
        self._idle = []

    def lend(self, archive, *, timeout):
        wanted = (find_opa(), archive, timeout)
        for index, (key, _) in enumerate(self._idle):
            if key == wanted:
                return Loan(self, *self._idle.pop(index))
        return Loan(self, wanted, ManagedOpa(archive, timeout=timeout))

    def take_back(self, key, opa):
        self._idle.append((key, opa))
        if len(self._idle) > MOST_IDLE:
            self._idle.pop(0)[1].close()

    def close(self):
        for _, opa in self._idle:
            opa.close()


class Loan:
    """It offers only queries, so a test of OPA's process cannot use one by mistake."""

    def __init__(self, lender, key, opa):
        self._lender, self._key, self._opa = lender, key, opa
        self.timeout = opa.timeout

    def query(self, rule, document):
        return self._opa.query(rule, document)

    def close(self):
        if self._opa:
            self._lender.take_back(self._key, self._opa)
        self._opa = None
