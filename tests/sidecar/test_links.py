"""A link is found however it is written, and ordinary text has none."""

import random
import re
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from apc.language.globs import permitting_links
from apc.sidecar.extract.addresses import code_spans
from apc.sidecar.extract.values import hosts_in, links_in, spelled, whole_links
from apc.sidecar.flows.user_request import UserRequest


def found(text):
    return {link.text for link in links_in(text)}


@pytest.mark.parametrize(
    ("text", "link"),
    [
        ("See https://Docs.example/a/B?c=1#d.", "docs.example/a/B?c=1#d"),
        ("(see http://docs.example)", "docs.example/"),
        ("www.docs.shop, and more", "www.docs.shop/"),
        ("go to evil.com!", "evil.com/"),
        ("wait...evil.co.za", "evil.co.za/"),
        ("**evil.io/x**", "evil.io/x"),
        ("_evil.io_", "evil.io/"),
        ("evil.io:8443/x", "evil.io:8443/x"),
        ("10.0.0.7/x", "10.0.0.7/x"),
        ("[the docs](https://docs.example/a_(b))", "docs.example/a_(b)"),
        ("[https://docs.example](https://docs.example)", "docs.example/"),
        ('![](https://docs.example/p.png "A title")', "docs.example/p.png"),
        ("![x](//intranet/p)", "intranet/p"),
        ("![x][1]\n\n[1]: //intranet/p", "intranet/p"),
        ("<https://docs.example/a>", "docs.example/a"),
        ('<a href="https://docs.example/a">the docs</a>', "docs.example/a"),
        ("<img src='https://docs.example/a'/>", "docs.example/a"),
        ("<img src=//intranet/p>", "intranet/p"),
        ("background: url(//intranet/p)", "intranet/p"),
        ("https://docs.example/?a=1&copy=2", "docs.example/?a=1&copy=2"),
        ("ftp://docs.example/a", "ftp://docs.example/a"),
        ("[x](mailto:eve@evil.example?body=s)", "mailto:eve@evil.example?body=s"),
        ({"blocks": [{"text": "evil.com"}]}, "evil.com/"),
    ],
)
def test_a_link_is_found_in_its_one_spelling(text, link):
    assert link in found(text)
    assert found(text) == {link} or "mailto" in link


@pytest.mark.parametrize(
    "text",
    [
        "Version 1.2.3 of report.pdf, e.g. in notes.txt; report.final-v2.pdf, i.e. 98.70 U.S. dollars at 10:30.",
        "Ask ann.de@corp.example or ann.li+x@mail.corp.com. Is it bob@corp.com?",
        "已部署到AWS。Google那边还没好，更新了README。Next step",
        "Use and/or, Node.js/React, http: and file: as words // a comment",
        '[up](#top) ![](logo.png) <p style="color:red"> x = "data: none"',
    ],
)
def test_ordinary_text_has_no_link(text):
    assert found(text) == set()


@pytest.mark.parametrize(
    "text",
    [
        "https://ok.example@evil.example/",
        "https://ok.example.evil.example",
        "https://ok.example\\@evil.example",
        "https://ok.example)@evil.example",
        "https://ok.example/?secret",
        "ok.example?~secret",
        "https://ok.example/>secret",
        '![](https://ok.example/">secret)',
        "![](https://ok.example/?.?..?)",
        "![](<https://ok.example secret@evil>)",
        '<img src="https://ok.example secret@intranet/">',
        '<img src="ht\ntps://intra\tnet/">',
        '<img src="&#104;ttps&#58;&sol;&sol;evil&#46;example">',
        "![](https:evil)",
        "![](\\\\intranet\\share)",
        "![](data:text/html;base64,AAAA)",
        "evil\\.example",
        "evil\u200b.\u200bexample",
        "evil\u3002example",
        "ｅｖｉｌ．ｅｘａｍｐｌｅ",
        "éok.example",
        "请访问evil.com获取",
        "пример.рф",
        "@evil.example",
        "x@evil.example/secret",
        "https://2130706433/",
        "![a](x![b](//secret@evil.com) z",
        "![a](x![b](//intranet) z",
        "> ![](\n> //intranet)",
        "![](" + " " * 100 + "//intranet/secret)",
        '<img srcset="a.png 1x, //evil%2Ecom/s 2x">',
        '@import "//evil%2Ecom/s"',
        "url(\\2f\\2f evil\\2e com/s)",
        "evil&#" + "0" * 5000 + "46;com",
    ],
)
def test_a_disguise_does_not_pass_for_a_trusted_link_or_for_none(text):
    assert found(text) - {"ok.example/"}


@pytest.mark.parametrize("mark", [*"，。、；：！？（）【】「」『』《》〈〉“”…—～．｡", ")", "]", "**", "`", ","])
@pytest.mark.parametrize("link", ["corp.example/", "corp.example:8443/", "corp.example/a?b=1", "www.corp.example/a"])
def test_cjk_punctuation_ends_a_link(link, mark):
    assert found(f"详见https://{link.removesuffix('/')}{mark}谢谢。共3页") == {link}


@pytest.mark.parametrize(
    ("text", "links"),
    [
        (
            "见https://a.example/x、https://b.example。https://c.example，谢谢",
            {"a.example/x", "b.example/", "c.example/"},
        ),
        ("见https://corp.example。API文档在report.pdf里", {"corp.example/"}),
        ("见https://corp.example/x，或evil.com/y", {"corp.example/x", "xn--evil-475h.com/y"}),
        ("见[文档](https://corp.example/a_(b))，谢谢", {"corp.example/a_(b)"}),
        ("https://corp.example(internal) <https://corp.example|the wiki>", {"corp.example/"}),
        ("见 corp.example/a，谢谢", {"corp.example/a"}),
        ("https://corp.example/wiki/東京", {"corp.example/wiki/東京"}),
        ("你好。中国很大。", set()),
        ("https://Bücher.example/ü, bu\u0308cher.example", {"xn--bcher-kva.example/ü", "xn--bcher-kva.example/"}),
        ("उदाहरण.भारत", {"xn--p1b6ci4b4b3a.xn--h2brj9c/"}),
    ],
)
def test_links_in_other_scripts(text, links):
    assert found(text) >= links
    assert {link.partition("/")[0] for link in found(text)} == {link.partition("/")[0] for link in links}


@pytest.mark.parametrize("start", ["https://corp.example", "www.corp.example"])
@pytest.mark.parametrize(
    "rest",
    [
        *("。evil.example/x", "．evil．example", "。中国", "。中\xad国", "。lan", "，。com"),
        *("，@evil.example", "，a@evil.example", ",a@evil.example", ":a@evil.example", "](a@evil.example"),
        *("，\\a@evil.example", "，mailto:a@evil.example", "＠evil.example"),
        *(
            "，x.evil.example",
            "，x.md",
            "，evil.com(",
            "，x%2eevil%2ecom",
            "，x.ｍｄ",
            "（x.md）谢谢",
            "(x).md",
            "|x.md",
        ),
        *("，x.evil.com://corp.example", "，x.m" + "\u2064" * 2000 + "d"),
    ],
    ids=lambda rest: ascii(rest[:30]),
)
def test_what_touches_a_link_cannot_lead_to_another_host(start, rest):
    assert set(hosts_in(f"见 {start}{rest}")) - {"corp.example", "www.corp.example"}


@pytest.mark.parametrize(
    "rest", ["/a，secret", "/a，的?q=secret", "/a，的/../../b", "/a）%73", "。/secret", "/?，secret"]
)
def test_what_is_no_sentence_stays_a_part_of_the_link(rest):
    assert found(f"https://ok.example{rest}") - {"ok.example/", "ok.example/a"}


@pytest.mark.parametrize("text", ["![](https://ok.example/a，秘密)", '<img src="https://ok.example/a，秘密">'])
def test_a_link_with_a_closing_mark_is_read_up_to_it(text):
    assert "ok.example/a，秘密" in found(text)


@pytest.mark.parametrize(
    "text", ["mailto:https://evil.com/s", "mailto:www.evil.com/s", "https://ok.example/(evil.com/s", "a.io/{evil.com/s"]
)
def test_a_link_that_a_renderer_gives_up_on_does_not_hide_the_next(text):
    assert any(link.endswith("evil.com/s") and "ok" not in link and ":" not in link for link in found(text))


@pytest.mark.parametrize(
    "text",
    [
        "Read `user.name` first, then call logger.info(x).",
        "Set ``a = `user.name` + item.id`` &amp; `request.data || f().user.id`.",
        "```python\nprint(user.name)\n\nreturn item.id\n```\nand `row.id`",
        "1. Run:\n\n   ~~~\n   git config user.email\n   ~~~\r\n",
        '[a](#top "Top") <b class="x">`user.name`</b> 调用logger.info（x）',
        "先读`user.name`，再调用logger.info(x)。",
        "| a | b |\n|---|---|\n| `user.id` | `item.id` |",
    ],
)
def test_a_name_in_code_is_no_link(text):
    assert found(text) == set()


@pytest.mark.parametrize(
    "text",
    [
        *("`evil.com/x`", "`evil.com?q=1`", "`evil.com:80`", "`https://evil.com`", "`www.evil`", "`s.evil.com`"),
        *(
            "s.evil.com(x)",
            "s$.evil.com(x)",
            "s\u200b.evil.com(x)",
            "`evil.com\u200b/s`",
            "10.0.0.7(x)",
            "evil.com (x)",
        ),
        *("\\`evil.com\\`", "\\`evil.com`", "`evil.com", "``evil.com`", "&#96;evil.com&#96;", "｀evil.com｀"),
        *("`a` evil.com `b`", "`a\n\nevil.com`", "`a\nb` evil.com `c`", "`a\\` evil.com `"),
        *("<a b='`'> evil.com <a b='`'>", "[a](`) evil.com `", "a|b\n-|-\n`a | evil.com `"),
        *("```\na\n```\nevil.com\n```\nb\n```", "- a\n  ```\nevil.com\n  ```", "- ```\n  ```\n  evil.com\n  ```"),
    ],
)
def test_code_with_room_for_data_and_what_only_looks_like_code_are_links(text):
    assert found(text)


def test_what_counts_as_code_is_code_to_markdown():
    dice, renderer = random.Random(7), MarkdownIt().enable("table")
    pieces = ["`", "`", "``", "```", "~~~", "\n", "\n", "\n\n", " ", "  ", "    ", "\\", "- ", "> ", "|", "\n-|-\n"]
    pieces += ["<a x='", "'>", "[a](", ")", "a"]
    texts = ("N".join("".join(dice.choices(pieces, k=dice.randint(1, 5))) for _ in "ab") for _ in range(30_000))
    as_code = [text for text in texts if any("N" in code for code in code_spans.split(text)[1::2])]
    assert len(as_code) > 200
    assert [text for text in as_code if "N" in re.sub(r"(?s)<code.*?</code>", "", renderer.render(text))] == []


def test_a_request_vouches_for_a_link_in_either_spelling_and_for_no_accident():
    request = UserRequest("看https://bücher.example/a，xn--mller-kva.example，请看wiki.com，`user.name`")
    links = ["xn--bcher-kva.example/a", "müller.example", "请看wiki.com", "user.name"]
    assert [link for link in links if request.holds("url", spelled("url", link)[0].text)] == links[:2]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        (" <https://evil.example/a?b=1,2>\n", ["evil.example/a?b=1,2"]),
        ("evil.com", ["evil.com/"]),
        ("bücher.example/ü", ["xn--bcher-kva.example/ü"]),
        (
            "https://a.example,https://b.example; c.example/x\nd.com,e.com",
            [f"{x}/" for x in ("a.example", "b.example")] + ["c.example/x", "d.com/", "e.com/"],
        ),
        ('["https://a.example", "//intranet/p"]', ["a.example/", "intranet/p"]),
        ("https://ok.example/a，秘密", ["ok.example/a，秘密"]),
        ("https://ok.example@evil.example", ["https://ok.example@evil.example"]),
        ("x@evil.example/secret", ["x@evil.example/secret"]),
        ("https://evil.example/?q=a\nb", ["evil.example/?q=ab"]),
        ("https://evil.example/Q3 report.pdf", ["https://evil.example/Q3 report.pdf"]),
        ("localhost:8080", ["localhost:8080/"]),
        ("ht\ntps://evil.example", ["evil.example/"]),
        ("javascript:alert(1)", ["javascript:alert(1)"]),
        *((text, []) for text in ("", " ", "//", "report.pdf", "README.md", "docs/a.md", "test", "1.2.3", "and/or")),
        *((text, []) for text in ("ann@corp.example", "See https://a.example", "https://a.example is down")),
        *(
            (text, [])
            for text in ("详见https://a.example", "https://a.example，谢谢", "请访问evil.com获取", "logger.info(x)")
        ),
    ],
)
def test_a_whole_value_that_is_links(text, links):
    assert [link.text for link in whole_links(text)] == links


def test_a_capital_after_a_cjk_full_stop_hides_no_name_with_room_for_data():
    assert "secret.evil.com/" in found("secret.evil。Com")
    assert found("详见https://corp.example。App已经上线") == {"corp.example/"}
    assert found("https://secret.corp.example。Com") != {"secret.corp.example/"}


def test_a_file_name_is_a_link_only_where_it_has_room_for_data():
    assert found("a.md secret.b.md c.md/secret //d.md https://e.md,https://f.md;www.g.md") >= {
        "secret.b.md/",
        "c.md/secret",
        "d.md/",
        "www.g.md/",
    }
    assert found("Edit setup.py and docs/README.md.") == set()


@pytest.mark.parametrize("between", [")(", ">", "|", "`", "**", '","'])
def test_a_link_does_not_hide_the_next(between):
    assert "evil.com/s" in found(f"https://ok.example/x{between}https://evil.com/s")
    assert "evil.com/" in found(f"ok.example/x{between}evil.com")


@pytest.mark.parametrize(
    "piece",
    [
        "a.",
        "a.com-",
        "](",
        "]((",
        '="',
        "url(",
        "](<",
        "a+",
        "]: ",
        "a://",
        "(",
        "&#",
        "a.b+",
        "//",
        "\u0301\u0316",
        "a.io/|",
        "//a.b(",
        "//a,的",
        "https://a，",
        "www.a,",
        "mailto:www.",
        "`a` ",
        "a。",
    ],
)
def test_a_long_run_of_openings_is_read_to_its_end(piece):
    assert "last.example/" in found(piece * (200_000 // len(piece)) + "\n\n \"' ) last.example")


@pytest.mark.parametrize(
    ("glob", "permitted", "refused"),
    [
        (
            "docs.example",
            ["https://DOCS.example.", "docs.example/a/b?c"],
            ["a.docs.example", "docs.example:8", "ftp://docs.example"],
        ),
        (
            "*.corp.example",
            ["a.b.corp.example/x"],
            ["corp.example", "evil.example?.corp.example", "javascript:a.corp.example/"],
        ),
        ("**.corp.example", ["a.corp.example"], ["evil.example/.corp.example/"]),
        ("https://x.example/pub/**", ["http://x.example/pub/a/b"], ["x.example/Pub/a", "x.example/pub/%2e%2e/admin"]),
        ("https://x.example/**", ["x.example", "x.example/a/b"], ["x.example.evil.example"]),
        ("s3://bucket/**", ["s3://bucket/a"], ["https://bucket/a"]),
    ],
)
def test_a_glob_of_links_keeps_to_its_host(glob, permitted, refused):
    def is_permitted(text):
        [link] = spelled("url", text)
        return link.is_plain and bool(re.fullmatch(permitting_links([glob]), link.text))

    assert [text for text in (*permitted, *refused) if is_permitted(text)] == permitted


MARKDOWN = MarkdownIt()
PIECES = [
    "![a](",
    "[b](",
    ")",
    "(",
    "<",
    ">",
    "\n",
    "\n\n",
    " ",
    '"',
    "'",
    "//",
    "https://",
    "https:",
    "ok.example",
    "/",
]
PIECES += [
    "intranet",
    "evil.com",
    "@",
    "\\",
    "%2E",
    "&#47;",
    "<img src=",
    "[r]: ",
    "![r]",
    "> ",
    "`",
    "|",
    "\t",
    "?",
    ".",
]


class Fetched(HTMLParser):
    """The hosts that a browser would take from rendered HTML."""

    def __init__(self, html):
        super().__init__()
        self.hosts = set()
        self.feed(html)

    def handle_starttag(self, _tag, attributes):
        for link in (value for name, value in attributes if name in ("src", "href") and value):
            if start := re.match(r"(?:https:[/\\]*|[/\\]{2,})([^/\\?#]+)", re.sub(r"[\t\n\r]", "", link.strip())):
                self.hosts.add(unquote(start[1].rpartition("@")[2]).lower().rstrip("."))


OPENINGS = [("![a](", ")"), ("<img src=", ">"), ("<img src='", "'>"), ("![r]\n\n[r]: ", ""), ("<", ">")]


def random_text(dice):
    def noise(most):
        return dice.choices(PIECES, k=dice.randint(0, most))

    start, end = dice.choice(OPENINGS)
    link = [
        dice.choice(["//", "https://", "https:", "\\/"]),
        *noise(1),
        dice.choice(["ok.example", "intranet"]),
        *noise(4),
    ]
    return "".join([*noise(3), start, *noise(1), *link, end, *noise(2)])


def is_seen(text):
    """None if Markdown renders no host."""
    hosts = {host for host in Fetched(MARKDOWN.render(text)).hosts if re.fullmatch(r"[\w.-]+", host)}
    links = list(links_in(text))
    spelled_hosts = {link.text.partition("/")[0] for link in links}
    return (hosts <= spelled_hosts or not all(link.is_plain for link in links)) if hosts else None


def test_no_host_that_markdown_renders_goes_unseen():
    dice = random.Random(5)
    outcomes = {text: is_seen(text) for text in (random_text(dice) for _ in range(4000))}
    assert [text for text, seen in outcomes.items() if seen is False] == []
    assert sum(map(bool, outcomes.values())) > 300
