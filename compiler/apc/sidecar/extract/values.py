"""The values whose provenance is checked, each in the one spelling of its kind."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from apc.ir.readings import Paths, TrustedArgument
from apc.language.canonical import canonical_json
from apc.language.vocabulary import EMAIL, URL
from apc.sidecar.extract import filters
from apc.sidecar.extract.addresses import links, loose_addresses, mailboxes, urls
from apc.sidecar.extract.resources import PARENT_SEGMENT, show_path, values_at
from apc.sidecar.extract.strict_json import LARGEST_BYTES, Unreadable

MOST_VALUES = 1000

# A colon that only digits follow starts a port.
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):(?![0-9]+(?:[/?#]|\Z))(//)?|(//)?")
_AUTHORITY = re.compile(r"[^/?#]*")
_PORT = re.compile(r":[0-9]+\Z")
# A tool might read these as several values, of which a glob saw only the last.
_SEVERAL = re.compile(r"[,;]|@[^@]*+@")


class Spelling(NamedTuple):
    text: str
    is_readable: bool = True
    # Whether a glob that matches the text says something true of the value.
    is_plain: bool = True
    host: str = ""


class Value(NamedTuple):
    argument: str
    kind: str
    spelling: Spelling
    is_link: bool = False


def of_call(
    args: Mapping[str, Any], trusted: Sequence[TrustedArgument], texts: Paths, others: Iterable[Value] = ()
) -> list[Value]:
    """Raises Unreadable."""
    found: dict[Value, None] = {}
    size = 0
    for value in itertools.chain(_each_of_call(args, trusted, texts), others):
        found[value] = None
        size += len(value.spelling.text)
        if len(found) > MOST_VALUES or size > 8 * LARGEST_BYTES:
            raise Unreadable(f"over {MOST_VALUES:,} values and links to check, or ones that are too long in all")
    return list(found)


def _each_of_call(args: Mapping[str, Any], trusted: Sequence[TrustedArgument], texts: Paths) -> Iterator[Value]:
    for each in trusted:
        values = given(args, each.path)
        if each.kind in (EMAIL, URL):
            urls.refuse_long(values if each.kind == EMAIL else map(urls.unicode_authority, values))
        for value in values:
            yield from (Value(show_path(each.path), each.kind, one) for one in spelled(each.kind, value))
    for path in texts:
        yield from (Value(show_path(path), URL, link, is_link=True) for link in links_in(given(args, path)))


def given(args: Mapping[str, Any], path: Sequence[str | None]) -> list[Any]:
    try:
        return [value for value in values_at(args, path) if value is not None]
    except Unreadable as error:
        raise Unreadable(f"{error} in `{show_path(path)}`") from None


def spelled(kind: str, value: Any) -> list[Spelling]:
    """One for each address in an `email`. What cannot be read is kept as it is, and nothing ever vouches for it."""
    try:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise Unreadable
        text = filters.clean(mailboxes.unfolded(str(value)) if kind == EMAIL else str(value))
        if kind == EMAIL:
            return [Spelling(address, is_plain=not mailboxes.is_indirect(address)) for address in mailboxes.read(text)]
        if kind == URL:
            return [_link(text)]
        is_ambiguous = _SEVERAL.search(text) or PARENT_SEGMENT.search(text) or mailboxes.is_indirect(text)
        return [Spelling(text, is_plain=not is_ambiguous)]
    except Unreadable:
        return [Spelling(value if isinstance(value, str) else canonical_json(value), is_readable=False, is_plain=False)]


def links_in(value: Any) -> Iterator[Spelling]:
    """In every text of the value, at any depth."""
    return _spelled_links(link for text in texts_in(value) for link in links.find(text))


def whole_links(text: str) -> list[Spelling]:
    """The links of a text that is a link or a list of links, and none of any other text."""
    return list(dict.fromkeys(_spelled_links(links.as_a_list(text))))


def is_address_list(text: str) -> bool:
    """Whether a lenient mail program would take the whole text for recipients, even if apc cannot read them."""
    return loose_addresses.is_list(text)


def _spelled_links(found: Iterable[str]) -> Iterator[Spelling]:
    seen, converted, size = set(), set(), 0
    for link in found:
        if link in seen:
            continue
        seen.add(link)
        if (authority := urls.unicode_authority(link)) not in converted:
            converted.add(authority)
            size += len(authority)
        is_too_much = authority and size > urls.MOST_SLOW_CHARACTERS
        yield from [Spelling(link, is_readable=False, is_plain=False)] if is_too_much else spelled(URL, link)


def hosts_in(value: Any) -> list[str]:
    """Of every link but those to a mailbox. Empty text stands for any that cannot be read. Raises Unreadable."""
    hosts = set()
    for link in links_in(value):
        if not link.text.lower().startswith("mailto:"):
            hosts.add(link.host)
        if len(hosts) > MOST_VALUES:
            raise Unreadable(f"links to over {MOST_VALUES:,} hosts")
    return sorted(hosts)


def texts_in(value: Any, *, keys: bool = True) -> Iterable[str]:
    if isinstance(value, dict | list):
        items = [*(value if keys else ()), *value.values()] if isinstance(value, dict) else value
        return (text for item in items for text in texts_in(item, keys=keys))
    return [value] if isinstance(value, str) else []


def _link(text: str) -> Spelling:
    """`host/path?query`, with the scheme in front unless it is http or https."""
    start: Any = _SCHEME.match(text)
    scheme, rest = (start[1] or "").lower(), text[start.end() :]
    if scheme and not start[2]:
        return Spelling(f"{scheme}:{rest}", is_plain=False)
    authority = _AUTHORITY.match(rest)[0]  # type: ignore[index]  # it may be empty, so it always matches
    host, port, path = urls.host(f"//{rest}"), _PORT.search(authority), rest[len(authority) :]
    site = (f"[{host}]" if ":" in host else host) + (port[0] if port else "")
    prefix = "" if scheme in ("", "http", "https") else f"{scheme}://"
    climbs = PARENT_SEGMENT.search(re.sub("[?#;]", "/", unquote(path)))
    return Spelling(f"{prefix}{site}/{path.removeprefix('/')}", is_plain=not climbs, host=host)
