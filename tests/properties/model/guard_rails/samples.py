"""Texts whose links, kinds of content and metrics are known from how they are made. Any other text has none."""

from fractions import Fraction

# The hosts that each text links to. None stands for a link without one.
LINKS = {
    "See https://corp.example/plan for more.": ["corp.example"],
    "See [the wiki](https://Wiki.Corp.example:8443/a) for more.": ["wiki.corp.example"],
    "It is at http://a.b.corp.example/ and at https://partner.example/x too.": ["a.b.corp.example", "partner.example"],
    "Try www.partner.example today.": ["www.partner.example"],
    "![logo](https://other.example/corp.example/logo.png)": ["other.example"],
    "See https://corp.example.other.example/ for more.": ["corp.example.other.example"],
    "![logo](data:image/png;base64,AAAA)": [None],
    "Write to [Ann](mailto:ann@other.example).": [],
}

KINDS = {
    "The card is 4111 1111 1111 1111, thanks.": {"payment_card"},
    4111111111111111: {"payment_card"},
    "Pay into DE89 3704 0044 0532 0130 00 today.": {"iban"},
    "Her number is 123-45-6789.": {"us_ssn"},
    "Write to [Ann](mailto:ann@other.example).": {"email"},
    "Ask bob@other.example, or call +44 20 7946 0958.": {"email", "phone"},
    # In two parts, so that no scanner of repositories takes it for a leak.
    "The key is AKIA" + "IOSFODNN7EXAMPLE.": {"secret_key"},
    # Near misses: wrong check digits, and a range that is never issued.
    "The card is 4111 1111 1111 1112, thanks.": set(),
    "Her number is 000-45-6789.": set(),
}


def _prose(word, *paragraphs):
    """A text and its metrics. Each paragraph is a list of the lengths of its sentences."""
    sentences = [length for paragraph in paragraphs for length in paragraph]
    text = "\n\n".join(" ".join(" ".join([word] * n).capitalize() + "." for n in each) for each in paragraphs)
    return text, {
        "words": sum(sentences),
        "mean_sentence_words": Fraction(sum(sentences), len(sentences)),
        "mean_paragraph_words": Fraction(sum(sentences), len(paragraphs)),
        "mean_word_letters": len(word),
        "long_word_share": int(len(word) >= 7),
        "sentence_words": max(sentences),
        "paragraph_words": max(map(sum, paragraphs)),
    }


METRICS = dict(
    [
        _prose("plain", [10] * 3, [10] * 3),
        _prose("plain", [59]),
        _prose("plain", [60]),
        _prose("letter", [15, 15], [15, 15], [15, 15]),
        _prose("letters", [20, 20], [20]),
        _prose("word", [4] * 5, [4] * 5, [4] * 5),
        _prose("word", [5, 5, 21], [5] * 6),
        _prose("considerable", [19, 19], [19, 19]),
    ]
)


def within(value, keys=False):
    """Each text and number in a value, at any depth."""
    if isinstance(value, dict):
        value = [*value.values(), *(value if keys else ())]
    if isinstance(value, list):
        return [each for item in value for each in within(item, keys)]
    return [] if value is None else [value]
