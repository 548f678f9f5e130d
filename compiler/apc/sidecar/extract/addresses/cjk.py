"""Chinese, Japanese and Korean put no space around a link or an address. These characters mark its edges."""

import re

# Ranges, for a character class.
UNSPACED = "\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3"
RUNS_INTO_LATIN = re.compile(f"[{UNSPACED}][A-Za-z]|[A-Za-z][{UNSPACED}]")

# Browsers read these full stops as the dots of a host name.
DOTS = "\u3002\uff0e\uff61"
_BRACKETS = "".join(map(chr, (*range(0x3008, 0x3012), *range(0x3014, 0x301C), *range(0xFE59, 0xFE5F))))
_WIDE_BRACKETS = "\uff08\uff09\uff1c\uff1e\uff3b\uff3d\uff5b\uff5d\uff5f\uff60\uff62\uff63"
_QUOTES = "\u2018\u2019\u201c\u201d\u301d\u301e\u301f\uff02"
_PAUSES = "\u2014\u2026\u3001\u301c\ufe50\ufe51\ufe54\ufe55\ufe56\ufe57\uff01\uff0c\uff1a\uff1b\uff1f\uff5c\uff5e\uff64"
PUNCTUATION = DOTS + _BRACKETS + _WIDE_BRACKETS + _QUOTES + _PAUSES
