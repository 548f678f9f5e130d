"""Where a text holds each kind of content."""

import itertools
import re
import string
import sys
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

from apc.sidecar.extract.addresses import domains

Span = tuple[int, int]
Detector = Callable[[str], Iterator[Span]]

# Each search for a pattern may read the whole text. After so many matches, all the rest counts as one.
_MOST_MATCHES = 100
# In JSON that is held in a text, the letter of an escape may come just before.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"

_GROUPS = "|".join(
    rf"(?:{separator}[0-9]{{3,6}}(?![0-9])){{2,3}}(?:{separator}[0-9]{{1,6}})?" for separator in (r"[ \xa0-]", r"\.")
)
_DIGIT_GROUP = re.compile(rf"(?<![0-9])(?<![0-9]\.)(?=([1-9][0-9]{{3}}(?:[0-9]{{9,15}}|{_GROUPS}))(?![0-9]))")
# How the numbers of each network start, and how many digits they have.
_ISSUED = (
    ("4", (13, 16, 19)),  # Visa
    ("5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720", (16,)),  # Mastercard
    ("3[47]", (15,)),  # American Express
    ("30[0-5]|3095|3[689]", (14, 16)),  # Diners Club
    ("3088|3096|3112|3158|3337|35", (16,)),  # JCB, RuPay
    ("1800|2131", (15,)),  # JCB, formerly
    ("62|6011|64[4-9]|65|8171|352[89]|35[3-8]", range(16, 20)),  # UnionPay, Discover, JCB
    ("220[0-4]", (19,)),  # Mir
    ("5018|5020|5038|5893|6304|633[34]|670[369]|6759|676[1-7]|677[01]|6799", range(13, 20)),  # Maestro and its kin
    ("506[01]|507[89]|564182|633110|606[02]|3841", range(16, 20)),  # Verve, Switch, Bancontact, Hipercard
    ("220[0-5]|50|5[6-9]|6|8[12]|8600|9704|9792|9860", (16,)),  # Mir, Elo, RuPay, Troy and other national networks
)
# These are rare, and so like time stamps and ids that they count only in groups.
_ISSUED_IN_GROUPS = (("1", (15,)), ("220[0-4]|3[05689]|4|50|5[6-9]|6", range(16, 20)), ("36|50|5[6-9]|6", (13, 14, 15)))
_HEX_DIGEST = re.compile(r"(?=[0-9]*[a-f])[0-9a-f]{32}", re.I)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_OTHER_SEPARATORS = str.maketrans("\u2007\u2009\u202f\u3000\u2010\u2011\u2012\u2013\u2212\uff0d", "    ------")
_IBAN_START = re.compile(_WORD_START + r"(?=([A-Za-z]{2}[0-9]{2}(?:[ \xa0-]?[A-Za-z0-9]){11,30}))")
_GROUP = re.compile(r"[A-Za-z0-9]+")
_DOUBLED = str.maketrans(string.digits, "0246813579")
_LETTERS_AS_NUMBERS = {ord(letter): str(number) for number, letter in enumerate(string.ascii_uppercase, 10)}
_SSN = re.compile(r"(?<![0-9-])(?<![0-9]\.)(?!000|666|9)[0-9]{3}([ -])(?!00)[0-9]{2}\1(?!0000)[0-9]{4}(?![.-]?[0-9])")
_EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]++@([\w-]++(?:\.[\w-]++)++)")
# A Git remote, a package with its version, and an image with its scale.
_LIKE_AN_ADDRESS = re.compile(r"git@[\w.-]++[:/]\w|[^@]++@(?:v?[0-9]++\.[0-9]++\.|[0-9]x\.(?:ai|mov|zip)\b)")
_WRITTEN_AS_A_PHONE = re.compile(r"\(?\+|(?<![\w-])(?:1[ .-])?\(?[2-9][0-9]{2}[) .-]{1,2}[0-9]{3}[ .-][0-9]{4}(?!\w)")
# Keys that say what they are. A bare run of random characters does not, and is not found.
_SECRET_FORMS = (
    r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])",  # AWS
    r"AIza[\w-]{35}",  # Google
    r"(?:gh[pousr]|npm|hf)_[A-Za-z0-9]{30,}+",  # GitHub, npm, Hugging Face
    r"(?:github_pat_|glpat-|pypi-Ag|whsec_)[\w-]{20,}+",
    r"xox[abeprs]-[\w-]{10,}+",  # Slack
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+",  # Stripe
    r"sk-(?=[a-z0-9_-]{0,80}?(?:[A-Z]|[0-9][a-z0-9]{11}))[\w-]{20,}+",  # OpenAI, Anthropic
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


def _in_any_digits(detect: Detector) -> Detector:
    """Each character is replaced by one, so the places stay the same."""

    def with_ascii_digits(text: str) -> str:
        return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text).translate(_OTHER_SEPARATORS)

    return lambda text: detect(text if text.isascii() else with_ascii_digits(text))


def _checked(starts: re.Pattern[str], text: str, is_valid: Callable[[str, bool], bool]) -> Iterator[Span]:
    """More digits, such as an expiry date, may follow a number. So each of its groups may be the last."""
    for candidate in starts.finditer(text):
        numbers = list(itertools.accumulate(_GROUP.findall(candidate[1])))
        for separators in reversed(range(len(numbers))):
            if is_valid(numbers[separators], separators > 0):
                yield candidate.start(), candidate.start() + len(numbers[separators]) + separators
                break


def _cards(text: str) -> Iterator[Span]:
    from stdnum import luhn

    def is_valid(digits: str, is_grouped: bool) -> bool:
        if not _issuers(len(digits), is_grouped).match(digits):
            return False
        # The checksum is quick here, and spares the library the near misses.
        weighted = digits[-1::-2] + digits[-2::-2].translate(_DOUBLED)
        return (sum(weighted.encode()) - ord("0") * len(digits)) % 10 == 0 and luhn.is_valid(digits)

    return (span for span in _checked(_DIGIT_GROUP, text, is_valid) if not _is_in_a_digest(text, *span))


@cache
def _issuers(length: int, is_grouped: bool) -> re.Pattern[str]:
    table = (*_ISSUED, *_ISSUED_IN_GROUPS) if is_grouped else _ISSUED
    return re.compile("|".join(starts for starts, lengths in table if length in lengths) or "(?!)")


def _is_in_a_digest(text: str, start: int, end: int) -> bool:
    return any(_HEX_DIGEST.match(text, place, place + 32) for place in range(max(0, end - 32), start + 1))


def _emails(text: str) -> Iterator[Span]:
    for found in _EMAIL.finditer(text):
        domain = found[1].lower()
        # More text may follow the domain without a space.
        endings = {*domain.split(".")[1:], *re.findall(r"\.([a-z]++)(?![0-9])", domain)}
        if any(map(domains.is_top_level_for_mail, endings)) and not _LIKE_AN_ADDRESS.match(text, found.start()):
            yield found.span()


def _ibans(text: str) -> Iterator[Span]:
    from stdnum import iban

    def is_valid(code: str, _is_grouped: bool) -> bool:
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
    from phonenumbers import Leniency, PhoneNumberMatcher, is_valid_number

    # No number crosses a line, and most lines have none.
    for line in re.finditer(".+", text):
        if _WRITTEN_AS_A_PHONE.search(line[0]):
            # By default it gives up after some number of near misses, which a model could supply.
            for found in PhoneNumberMatcher(line[0], "US", leniency=Leniency.POSSIBLE, max_tries=sys.maxsize):
                # A shorter one is as likely a number with its sign, unless it is in a range that is in use.
                is_likely = sum(map(str.isdigit, found.raw_string)) >= 10 or is_valid_number(found.number)
                if is_likely and _WRITTEN_AS_A_PHONE.match(line[0], found.start):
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
    "payment_card": _in_any_digits(_cards),
    "iban": _in_any_digits(_ibans),
    "us_ssn": _in_any_digits(_matching(_SSN)),
    "email": _emails,
    "phone": _phones,
    "secret_key": _matching(_SECRET),
}
