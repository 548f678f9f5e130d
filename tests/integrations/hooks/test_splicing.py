import json

from apc.integrations.hooks.splicing import spliced
from apc.manifest.json_text import comments_in, without_comments
from tests.properties.seeds import Dice

TEXTS = ["a", "b", "// c", '"/*', "é,:"]
GAPS = ["", "", " ", "\n  ", ' // one, "}\n', "/* two,\n ] */", "\n// three\n"]


def value(dice, depth=0):
    """Objects and lists mostly take turns, so that two values often differ only deep inside."""
    if depth and dice.chance(depth / 5):
        return dice.one(None, 2, *TEXTS)
    members = {key: value(dice, depth + 1) for key in dice.some(TEXTS, 0, 4)}
    return list(members.values()) if depth % 2 else members


def tokens(held):
    if not isinstance(held, dict | list):
        return [json.dumps(held)]
    if isinstance(held, list):
        return ["[", *[token for item in held for token in (",", *tokens(item))][1:], "]"]
    return ["{", *[token for key in held for token in (",", json.dumps(key), ":", *tokens(held[key]))][1:], "}"]


def test_the_text_gets_the_new_value_and_keeps_every_comment():
    for dice in map(Dice, range(500)):
        old, new = value(dice), value(dice)
        text = "".join(dice.choice(GAPS) + token for token in [*tokens(old), ""])
        changed = spliced(text, new)
        assert json.loads(without_comments(changed)) == new, text
        assert comments_in(changed) == comments_in(text)
        assert spliced(text, old) == text
