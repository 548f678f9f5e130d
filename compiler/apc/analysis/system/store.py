"""How the stores of two sides can come to differ. They start alike, and any session of any agent may write to them."""

from typing import NamedTuple

from apc.ir.readings import Template
from apc.language.vocabulary import LabelName


class ExtraLabel(NamedTuple):
    """Some session may store this label on one side only, with a name of this template."""

    side: int
    label: LabelName
    template: Template


class ExtraCount(NamedTuple):
    """Some session may add more to this counter on one side than on the other."""

    side: int
    counter: str


Surplus = ExtraLabel | ExtraCount
