"""Three-valued conditions. None stands for a missing value, a null and an undetermined result alike."""

import ast
import operator
from fractions import Fraction

from tests.properties.model import globs

ORDERINGS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}


def exact(number):
    return Fraction(str(number))


def evaluate(condition, args, context, facts):
    """True, False or None."""
    names = args | {"args": args, "session": context, "facts": facts, "true": True, "false": False}
    return _truth(ast.parse(condition, mode="eval").body, names)


def _truth(node, names):
    value = _value(node, names)
    return value if isinstance(value, bool) else None


def _value(node, names):
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(value)):
            return -value
        case ast.List(items):
            return [_value(item, names) for item in items]
        case ast.Name(name):
            return names.get(name)
        case ast.Attribute(owner, key) | ast.Subscript(owner, ast.Constant(key)):
            fields = _value(owner, names)
            return fields.get(key) if isinstance(fields, dict) else None
        case ast.UnaryOp(ast.Not(), operand):
            return _not(_truth(operand, names))
        case ast.BoolOp(connective, operands):
            return (_all if isinstance(connective, ast.And) else _any)([_truth(each, names) for each in operands])
        case ast.Compare(first, relations, others):
            values = [_value(each, names) for each in [first, *others]]
            return _all([_compare(relation, *values[at : at + 2]) for at, relation in enumerate(relations)])
        case ast.Call(ast.Name(quantifier), [ast.GeneratorExp(body, [loop])]):
            return _quantify(quantifier, body, loop, names)
        case ast.Call(ast.Name(function), operands):
            return _apply(function, [_value(each, names) for each in operands])
    raise NotImplementedError(ast.unparse(node))


def _quantify(quantifier, body, loop, names):
    items = _value(loop.iter, names)
    if not isinstance(items, list):
        return None
    return {"all": _all, "any": _any}[quantifier]([_truth(body, names | {loop.target.id: item}) for item in items])


def _apply(function, operands):
    match function, operands:
        case "has", [value]:
            return value is not None
        case "len", [str() | list() as value]:
            return len(value)
        case "lower", [str() as text]:
            return text.lower()
        case "matches", [str() as text, glob]:
            return globs.matches(glob, text)
    return None


def _compare(relation, left, right):
    match relation:
        case ast.Eq():
            return _equal(left, right)
        case ast.NotEq():
            return _not(_equal(left, right))
        case ast.In():
            return _member(left, right)
        case ast.NotIn():
            return _not(_member(left, right))
    if _scalar_type(left) == _scalar_type(right) == "number":
        return ORDERINGS[type(relation)](exact(left), exact(right))
    return None


def _equal(left, right):
    if _scalar_type(left) is None or _scalar_type(left) != _scalar_type(right):
        return None
    return left == right


def _member(value, items):
    if value is None or not isinstance(items, list):
        return None
    return _any([_equal(value, item) for item in items])


def _scalar_type(value):
    return {bool: "boolean", int: "number", float: "number", str: "string"}.get(type(value))


def _not(result):
    return None if result is None else not result


def _all(results):
    if False in results:
        return False
    return None if None in results else True


def _any(results):
    return _not(_all([_not(result) for result in results]))
