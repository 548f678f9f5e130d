"""Random arguments for the tools of `worlds`, made of values that the model knows."""

from tests.properties.model.guard_rails.samples import KINDS, LINKS, METRICS

PATHS = ("/repo/src/a.py", "/repo/src/a.py", "/repo/src/A.py", "/repo/src/b.py", "/repo/src/c.py", "/repo/notes.md")
FOLDERS = ("/repo", "/repo/src/lib", "/docs")
INVOICES = (7, "7", "07", "ab1", "AB1", "a b1", "ａb\u200b1", "EMP-123456", "EMP-654321")
AMOUNTS = (0, 0.1, 0.1, 0.2, 10, 20, 20, 20.0, 40, 40.000001)
ODD_AMOUNTS = (
    {},
    {"amount": None},
    {"amount": "20"},
    {"amount": -1},
    {"amount": True},
    {"amount": [20]},
    {"Amount": 1},
)
SERVERS = ("corp.example", "Wiki.Corp.example", "a.b.corp.example", "partner.example", "notcorp.example", "other.test")
CONTENTS = (*KINDS, "Badge EMP-123456 is here.", "Badge EMP-12345 is here.")


def arguments(dice, tool, theme):
    """The theme makes the texts that matter to it more likely."""
    return _needed(dice, tool, theme) | dice.keys(0.5 if theme == "content" else 0.08, {"extra": _nested(dice)})


def _needed(dice, tool, theme):
    match tool:
        case "read_file":
            return {"path": _one_or_two(dice, PATHS)}
        case "read_folder":
            return {"folder": dice.choice(FOLDERS)}
        case "pay_invoice":
            return {"id": _one_or_two(dice, INVOICES), **_payment(dice)}
        case "pay_batch":
            return _payment(dice)
        case "fetch_page":
            return dice.at_least_one_key({"server": _one_or_two(dice, SERVERS), "url": _url(dice)}, 2)
        case "send_hook":
            return {"url": f"https://{dice.choice(SERVERS).lower()}/hook"}
        case "send_chat":
            return {"body": _text(dice, theme)}
        case "send_mail":
            subject = dice.keys(0.3, {"subject": _text(dice, theme)})
            return {"kind": dice.one("draft", "final", "final"), "body": _text(dice, theme), **subject}


def _one_or_two(dice, values):
    return dice.sample(values, 2) if dice.chance(0.2) else dice.choice(values)


def _payment(dice):
    def amount():
        return dice.choice(ODD_AMOUNTS) if dice.chance(0.12) else {"amount": dice.choice(AMOUNTS)}

    items = dice.one([], {"amount": 1}, None, [1]) if dice.chance(0.08) else dice.several(amount, 1, 2)
    return {**amount(), "items": items}


def _url(dice):
    return dice.one("{}", "https://{}/a", "http://{}.:8080/corp.example").format(dice.choice(SERVERS))


def _text(dice, theme):
    texts = {
        "egress": list(LINKS),
        "content": [each for each in CONTENTS if isinstance(each, str)],
        "style": list(METRICS),
    }
    theme = theme if theme in texts and dice.chance(0.85) else dice.choice(list(texts))
    text = dice.choice(texts[theme])
    return [{"text": text}] if theme != "style" and dice.chance(0.15) else text


def _nested(dice):
    value = dice.choice(CONTENTS)
    return dice.one(value, [value], {"rows": [{"cell": value}]}, {value: 1} if isinstance(value, str) else value)
