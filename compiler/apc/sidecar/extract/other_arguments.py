"""Addresses and links in arguments that the manifest does not name. Where `args` is open, a tool may read any."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from apc.ir.readings import TrustedArgument
from apc.language.paths import Path
from apc.language.vocabulary import EMAIL, URL
from apc.sidecar.extract.addresses import urls
from apc.sidecar.extract.resources import show_path
from apc.sidecar.extract.values import Value, is_address_list, spelled, whole_links

# The model chooses these names, and a finding keeps them for good.
_SHOWN = re.compile(r"[A-Za-z_\[\].-]{1,80}")


class OtherArguments(NamedTuple):
    args: Mapping[str, Any]
    # These are said to have no effect.
    ignored: Collection[str]
    # What closed `args` name, without the steps into lists. An object inside them can still be open.
    declared: Collection[Path] = ()

    def address_lists(self) -> Iterator[str]:
        return (text for _, text in self._texts(()) if is_address_list(text))

    def values(self, trusted: Sequence[TrustedArgument]) -> Iterator[Value]:
        """Of the kinds that the tool's trusted arguments have."""
        kinds = {each.kind for each in trusted}
        if kinds.isdisjoint((EMAIL, URL)):
            return
        texts = list(dict.fromkeys(self._texts({each.path for each in trusted})))
        addresses = [(path, text) for path, text in texts if EMAIL in kinds and is_address_list(text)]
        urls.refuse_long(text for _, text in addresses)
        yield from (Value(_name(path), EMAIL, each) for path, text in addresses for each in spelled(EMAIL, text))
        if URL in kinds:
            yield from (Value(_name(path), URL, each) for path, text in texts for each in whole_links(text))

    def _texts(self, named: Collection[Path]) -> Iterator[tuple[Path, str]]:
        return self._texts_in({name: value for name, value in self.args.items() if name not in self.ignored}, (), named)

    def _texts_in(self, value: Any, path: Path, named: Collection[Path]) -> Iterator[tuple[Path, str]]:
        """Keys too, since some tools take `{address: name}`."""
        if path in named:
            return
        if isinstance(value, str) and without_lists(path) not in self.declared:
            yield path, value
        elif isinstance(value, list):
            for item in value:
                yield from self._texts_in(item, (*path, None), named)
        elif isinstance(value, dict):
            for key, item in value.items():
                if without_lists((*path, key)) not in self.declared:
                    yield path, key
                yield from self._texts_in(item, (*path, key), named)


def without_lists(path: Path) -> Path:
    return tuple(step for step in path if step is not None)


def _name(path: Path) -> str:
    name = show_path(path).removesuffix("[]")
    return name if _SHOWN.fullmatch(name) else "another argument"
