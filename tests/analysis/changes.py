"""Many changes to manifests, compared on one pair of OPAs."""

from tests.analysis.test_trust import together


def old_and_new(home, changes):
    """For a fixture to yield from. Each change is its old documents and its new ones."""
    before, after = ({case: versions[side] for case, versions in changes.items()} for side in (0, 1))
    with together(home / "old", before) as old, together(home / "new", after) as new:
        yield old, new
