"""Where a text holds each kind of content."""

import itertools
import re
import string
import sys
from collections.abc import Callable, Iterator
from functools import cache

Span = tuple[int, int]
Detector = Callable[[str], Iterator[Span]]

# Each search for a pattern may read the whole text. After so many matches, all the rest counts as one.
_MOST_MATCHES = 100
# In JSON that is held in a text, the letter of an escape may come just before.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"

_DIGIT_GROUP = re.compile(
    r"(?<![0-9])(?<![0-9]\.)(?=([2-6][0-9]{12,18}|[2-6][0-9]{3}(?:[ \xa0.-][0-9]{3,6}(?![0-9])){2,4})(?![0-9]))"
)
_IBAN_START = re.compile(_WORD_START + r"(?=([A-Za-z]{2}[0-9]{2}(?:[ \xa0-]?[A-Za-z0-9]){11,30}))")
_GROUP = re.compile(r"[A-Za-z0-9]+")
_DOUBLED = str.maketrans(string.digits, "0246813579")
_LETTERS_AS_NUMBERS = {ord(letter): str(number) for number, letter in enumerate(string.ascii_uppercase, 10)}
_SSN = re.compile(r"(?<![0-9-])(?!000|666|9)[0-9]{3}([ -])(?!00)[0-9]{2}\1(?!0000)[0-9]{4}(?!-?[0-9])")
_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]++@[\w-]++(?:\.[\w-]++)+")
_WRITTEN_AS_A_PHONE = re.compile(r"\(?\+|(?<![\w-])(?:1[ .-])?\(?[0-9]{3}[) .-]{1,2}[0-9]{3}[ .-][0-9]{4}(?!\w)")
# Keys that say what they are. A bare run of random characters does not, and is not found.
_SECRET_FORMS = (
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",  # AWS
    r"AIza[\w-]{35}",  # Google
    r"(?:gh[pousr]|npm|hf)_[A-Za-z0-9]{30,}+",  # GitHub, npm, Hugging Face
    r"(?:github_pat_|glpat-|pypi-Ag|whsec_)[\w-]{20,}+",
    r"xox[abeprs]-[\w-]{10,}+",  # Slack
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+",  # Stripe
    r"sk-(?=[a-z_-]{0,80}+[A-Z0-9])[\w-]{20,}+",  # OpenAI, Anthropic
    r"SG\.[\w-]{16,64}+\.[\w-]{32,}+",  # SendGrid
    r"apc_[a-z]{4,8}_[0-9a-f]{64}",
    r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+",  # a JWT
)
_SECRET = re.compile(
    rf"{_WORD_START}(?:{'|'.join(_SECRET_FORMS)})"
    r"|-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z)"
    r"""|(?<=://)[^\s/:@"',]{0,256}+:(?![$<{*])[^\s/@"]{1,256}+(?=@)""",  # a password in a URL, and no placeholder
    re.ASCII,
)


def _matching(pattern: re.Pattern[str]) -> Detector:
    return lambda text: (found.span() for found in pattern.finditer(text))


def _checked(starts: re.Pattern[str], text: str, is_valid: Callable[[str], bool]) -> Iterator[Span]:
    """More digits, such as an expiry date, may follow a number. So each of its groups may be the last."""
    for candidate in starts.finditer(text):
        numbers = list(itertools.accumulate(_GROUP.findall(candidate[1])))
        for separators in reversed(range(len(numbers))):
            if is_valid(numbers[separators]):
                yield candidate.start(), candidate.start() + len(numbers[separators]) + separators
                break


def _cards(text: str) -> Iterator[Span]:
    from stdnum import luhn

    def is_valid(digits: str) -> bool:
        if not 13 <= len(digits) <= 19:
            return False
        # The checksum is quick here, and spares the library the near misses.
        weighted = digits[-1::-2] + digits[-2::-2].translate(_DOUBLED)
        return (sum(weighted.encode()) - ord("0") * len(digits)) % 10 == 0 and luhn.is_valid(digits)

    return _checked(_DIGIT_GROUP, text, is_valid)


def _ibans(text: str) -> Iterator[Span]:
    from stdnum import iban

    def is_valid(code: str) -> bool:
        if len(code) != _iban_length(code[:2].upper()):
            return False
        passes = int((code[4:] + code[:4]).upper().translate(_LETTERS_AS_NUMBERS)) % 97 == 1
        return passes and iban.is_valid(code, check_country=False)

    return _checked(_IBAN_START, text, is_valid)


@cache
def _iban_length(country: str) -> int:
    from stdnum import numdb

    form = numdb.get("iban").info(country)[0][1].get("bban")
    return 4 + sum(map(int, re.findall("[0-9]+", form))) if form else 0


def _phones(text: str) -> Iterator[Span]:
    from phonenumbers import Leniency, PhoneNumberMatcher

    # No number crosses a line, and most lines have none.
    for line in re.finditer(".+", text):
        if _WRITTEN_AS_A_PHONE.search(line[0]):
            # By default it gives up after some number of near misses, which a model could supply.
            for found in PhoneNumberMatcher(line[0], "US", leniency=Leniency.POSSIBLE, max_tries=sys.maxsize):
                if _WRITTEN_AS_A_PHONE.match(line[0], found.start):
                    yield line.start() + found.start, line.start() + found.end


def of_pattern(pattern: str) -> Detector:
    def detect(text: str) -> Iterator[Span]:
        import re2

        for number, found in enumerate(re2.finditer(pattern, text)):
            if number == _MOST_MATCHES:
                yield found.start(), len(text)
                return
            yield found.span()

    return detect


BUILT_IN: dict[str, Detector] = {
    "payment_card": _cards,
    "iban": _ibans,
    "us_ssn": _matching(_SSN),
    "email": _matching(_EMAIL),
    "phone": _phones,
    "secret_key": _matching(_SECRET),
}
