import pytest

from apc.language.hosts import ascii_name, unicode_name


@pytest.mark.parametrize(
    ("unicode", "punycode"),
    [
        ("bücher.example", "xn--bcher-kva.example"),
        ("bücher", "xn--bcher-kva"),
        ("_dmarc.müller.example.", "_dmarc.xn--mller-kva.example."),
        ("例え.テスト", "xn--r8jz45g.xn--zckzah"),
        ("пример.рф", "xn--e1afmkfd.xn--p1ai"),
        ("مثال.example", "xn--mgbh0fb.example"),
        ("a_b.example", "a_b.example"),
        # These are the punycode of no name that is accepted in Unicode.
        ("xn--fa-hia.example", "xn--fa-hia.example"),
        ("xn--ls8h.example", "xn--ls8h.example"),
        ("xn--.xn--0.example", "xn--.xn--0.example"),
    ],
)
def test_a_name_has_one_spelling(unicode, punycode):
    assert ascii_name(unicode) == ascii_name(punycode.upper()) == punycode
    assert unicode_name(punycode) == unicode


@pytest.mark.parametrize("name", ["BÜCHER.Example", "bu\u0308cher.example", "bücher。example", "ｂü\xadcher．example"])
def test_what_both_standards_map_is_mapped(name):
    assert ascii_name(name) == "xn--bcher-kva.example"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("faß.example", "disagree"),
        ("βόλος.example", "disagree"),
        ("क्\u200dष.example", "disagree"),
        ("نامه\u200cای.example", "disagree"),
        ("مثال1.example", "disagree"),
        ("a\u200db.example", "does not allow"),
        ("☃.example", "does not allow"),
        ("corp.example／.evil.example", "does not allow"),
        ("corp.example＠evil.example", "does not allow"),
        ("corp.example：80", "does not allow"),
        ("a℀b.example", "does not allow"),
        ("⒈example", "does not allow"),
        ("\xad.example", "does not allow"),
        ("\ud800.example", "does not allow"),
        ("１２７.０.０.１", "IP address"),
        ("127。0。0。1。", "IP address"),
        ("０ｘ7f000001", "IP address"),
        pytest.param("ü" * 2**20, "over 253 characters", id="long"),
    ],
)
def test_a_name_that_programs_could_read_differently_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        ascii_name(name)
