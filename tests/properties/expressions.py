"""Random conditions and values. Most operands have the type that their place needs, and some do not."""

# Some OPA versions take 10.0 for 1.
NUMBERS = (0, 1, 1.0, 10, 10.0, -1, 2, 0.1, 2.5, 0.000001, 10**9)
TEXTS = ("", "a", "A", "a/b", "1", "true", "É", "é😀", 'a"\\\n')
GLOBS = ("*", "a*", "?", "**/b", "?/?", "A")
ORDERINGS = ("<", "<=", ">", ">=")
SCALARS = {"number": NUMBERS, "text": TEXTS, "flag": (True, False)}
KINDS = (*SCALARS, "numbers", "texts", "flags")


def random_fields(dice, nested=True):
    """Each field is named after the kind of value that it usually holds."""
    fields = {kind: _value(dice, kind) if dice.chance(0.85) else _odd_value(dice) for kind in KINDS}
    if nested:
        fields["inner"] = random_fields(dice, nested=False) if dice.chance(0.85) else _odd_value(dice)
    return dice.keys(0.93, fields)


def random_condition(dice, depth, variables=()):
    """`variables` holds the (name, kind) of each loop variable in reach."""

    def part(*more):
        return f"({random_condition(dice, depth - 1, (*variables, *more))})"

    if depth == 0 or dice.chance(0.2):
        return _test(dice, variables)
    match dice.one("not", "and", "or", "all", "any"):
        case "not":
            return f"not {part()}"
        case "and" | "or" as connective:
            return f" {connective} ".join(dice.several(part, 2, 3))
        case quantifier:
            name, kind = f"v{len(variables)}", dice.choice(list(SCALARS))
            return f"{quantifier}({part((name, kind))} for {name} in {_operand(dice, f'{kind}s', variables)})"


def _test(dice, variables):
    def operand(kind):
        return _operand(dice, kind, variables)

    kind = variables[-1][1] if variables and dice.chance(0.6) else dice.choice(list(SCALARS))
    match dice.one("equality", "equality", "ordering", "chain", "member", "member", "has", "matches", "flag"):
        case "equality":
            return f"{_field(dice, kind, variables)} {dice.one('==', '!=')} {operand(kind)}"
        case "ordering":
            return f"{operand('number')} {dice.choice(ORDERINGS)} {operand('number')}"
        case "chain":
            first, second = dice.choice(ORDERINGS), dice.one(*ORDERINGS, "==", "!=")
            return f"{operand('number')} {first} {operand('number')} {second} {operand('number')}"
        case "member":
            return f"{operand(kind)} {dice.one('in', 'not in')} {operand(f'{kind}s')}"
        case "has":
            return f"has({_field(dice, kind, variables)})"
        case "matches":
            return f"matches({operand('text')}, {dice.choice(GLOBS)!r})"
    return _field(dice, "flag", variables)


def _operand(dice, kind, variables):
    if kind == "number" and dice.chance(0.2):
        return f"len({_field(dice, dice.one('text', 'numbers'), variables)})"
    if kind == "text" and dice.chance(0.2):
        return f"lower({_field(dice, 'text', variables)})"
    return _literal(dice, kind) if dice.chance(0.4) else _field(dice, kind, variables)


def _field(dice, kind, variables):
    if dice.chance(0.08):
        kind = dice.one(*KINDS, "inner", "absent")
    fitting = [name for name, held in variables if held == kind]
    if fitting and dice.chance(0.7):
        return dice.choice(fitting)
    return dice.one(
        f'args["{kind}"]', f"session.{kind}", f"facts.{kind}", f'facts.inner["{kind}"]', f'args["inner"].{kind}'
    )


def _literal(dice, kind):
    if kind not in SCALARS:
        return f"[{', '.join(dice.several(lambda: _literal(dice, kind[:-1]), 0, 3))}]"
    return dice.one("true", "True", "false", "False") if kind == "flag" else repr(dice.choice(SCALARS[kind]))


def _value(dice, kind):
    if kind in SCALARS:
        return dice.choice(SCALARS[kind])
    return dice.several(lambda: _value(dice, kind[:-1]) if dice.chance(0.9) else _odd_value(dice), 0, 3)


def _odd_value(dice):
    return dice.one(None, None, {}, {"number": 1}, [[1]], _value(dice, dice.choice(list(SCALARS))))
