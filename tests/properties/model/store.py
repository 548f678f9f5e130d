"""What sessions share: the clock, the labels and the counts of guard rails."""

from fractions import Fraction

from tests.properties.model.guard_rails.lifetime import Spend


class Store:
    def __init__(self, manifests, labels=None):
        self.now = Fraction(0)
        # Pairs of a name and a label.
        self.labels = set() if labels is None else labels
        self.admitted = []
        self.spend = Spend(manifests)
        self.sessions = 0
