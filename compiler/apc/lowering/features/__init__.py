"""The features of the language. Each module here is found by its place, and needs no entry anywhere else."""

import importlib
import pkgutil

from apc.lowering.feature import Feature

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

FEATURES = tuple(sorted(Feature.__subclasses__(), key=lambda feature: feature.__module__))
