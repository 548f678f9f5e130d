"""How many seeds to run, and small helpers for drawing from one."""

import os
import random

import pytest


def seeds(default):
    """The variable only raises the number, because the coverage checks count on the default."""
    return range(max(default, int(os.environ.get("APC_PROPERTY_SEEDS", 0))))


def batches(default):
    """The default seeds as one test, which can then check their coverage, and each further seed as its own.

    A second test for the coverage might go to another worker, which would run them all again.
    """
    further = ([seed] for seed in seeds(default)[default:])
    return [pytest.param(batch, id=f"from seed {batch[0]}") for batch in (range(default), *further)]


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def one(self, *options):
        return self.choice(options)

    def some(self, options, fewest, most):
        return self.sample(list(options), self.randint(fewest, most))

    def several(self, make, fewest, most):
        return [make() for _ in range(self.randint(fewest, most))]

    def keys(self, probability, options):
        """Each item of a mapping, with this probability."""
        return {key: value for key, value in options.items() if self.chance(probability)}

    def at_least_one_key(self, options, most):
        return {key: options[key] for key in self.some(options, 1, most)}
