"""Formulas over booleans and integers. Constants stay Python's own, so that most of a table folds away."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import z3

# A bool, an int, or an expression of z3.
Term = Any

# z3's own constructors check and convert their arguments, which takes ten times as long as building the term.
_CONTEXT = z3.main_ctx()
_RAW = _CONTEXT.ref()


def all_of(terms: Iterable[Term]) -> Term:
    return _joined(z3.Z3_mk_and, terms, decisive=False)


def any_of(terms: Iterable[Term]) -> Term:
    return _joined(z3.Z3_mk_or, terms, decisive=True)


def and_(*terms: Term) -> Term:
    return all_of(terms)


def or_(*terms: Term) -> Term:
    return any_of(terms)


def not_(term: Term) -> Term:
    return not term if isinstance(term, bool) else z3.BoolRef(z3.Z3_mk_not(_RAW, term.ast), _CONTEXT)


def implies(premise: Term, conclusion: Term) -> Term:
    return or_(not_(premise), conclusion)


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    if isinstance(condition, bool) or is_same(then, otherwise):
        return otherwise if condition is False else then
    if isinstance(then, bool) or isinstance(otherwise, bool):
        return or_(and_(condition, then), and_(not_(condition), otherwise))
    then, otherwise = lifted(then), lifted(otherwise)
    sort = z3.BoolRef if isinstance(then, z3.BoolRef) else z3.ArithRef
    return sort(z3.Z3_mk_ite(_RAW, condition.ast, then.ast, otherwise.ast), _CONTEXT)


def equal(left: Term, right: Term) -> Term:
    if isinstance(left, int) and isinstance(right, int):
        return left == right
    if isinstance(right, bool):
        return left if right else not_(left)
    left, right = lifted(left), lifted(right)
    return z3.BoolRef(z3.Z3_mk_eq(_RAW, left.ast, right.ast), _CONTEXT)


def at_most(left: Term, right: Term) -> Term:
    """Of booleans too, where false is the lesser."""
    if isinstance(left, bool | z3.BoolRef):
        return implies(left, right)
    if isinstance(left, int) and isinstance(right, int):
        return left <= right
    left, right = lifted(left), lifted(right)
    return z3.BoolRef(z3.Z3_mk_le(_RAW, left.ast, right.ast), _CONTEXT)


def less(left: Term, right: Term) -> Term:
    return not_(at_most(right, left))


def total(terms: Iterable[Term]) -> Term:
    listed = list(terms)
    constant, rest = sum(term for term in listed if isinstance(term, int)), _symbolic(listed)
    rest += [lifted(constant)] if constant and rest else []
    if len(rest) < 2:
        return rest[0] if rest else constant
    return z3.ArithRef(z3.Z3_mk_add(_RAW, len(rest), _array(rest)), _CONTEXT)


def plus(*terms: Term) -> Term:
    return total(terms)


def first_of(cases: Iterable[tuple[Term, Term]], otherwise: Term = 0) -> Term:
    """The value of the first case whose condition holds."""
    for condition, value in reversed(list(cases)):
        otherwise = ite(condition, value, otherwise)
    return otherwise


def lesser(left: Term, right: Term) -> Term:
    return ite(at_most(left, right), left, right)


def greatest(cases: Iterable[tuple[Term, int]], otherwise: Term = 0) -> Term:
    return first_of(sorted(cases, key=lambda case: -case[1]), otherwise)


def least(cases: Iterable[tuple[Term, int]], otherwise: Term) -> Term:
    return first_of(sorted(cases, key=lambda case: case[1]), otherwise)


def product(factor: Term, term: Term) -> Term:
    """Linear wherever `term` only chooses among constants."""
    if isinstance(term, int):
        return term and (factor if term == 1 else factor * term)
    if z3.is_app_of(term, z3.Z3_OP_ITE):
        return ite(term.arg(0), product(factor, term.arg(1)), product(factor, term.arg(2)))
    return total(product(factor, each) for each in term.children()) if z3.is_add(term) else factor * term


def is_same(one: Term, other: Term) -> bool:
    """Whether they are written alike."""
    return one == other if isinstance(one, int) and isinstance(other, int) else id_of(one) == id_of(other)


def id_of(term: Term) -> int:
    """z3 keeps terms that are written alike at one address. Another may get it once nothing holds this term."""
    return int(lifted(term).ast.value)


def distinct(terms: Iterable[Term]) -> list[Term]:
    return list({id_of(term): term for term in terms}.values())


def lifted(term: Term) -> Any:
    return _constant(term) if isinstance(term, int) else term


def renamed(variable: Any, name: str) -> Any:
    made = z3.Z3_mk_const(_RAW, z3.Z3_mk_string_symbol(_RAW, name), z3.Z3_get_sort(_RAW, variable.ast))
    return type(variable)(made, _CONTEXT)


def ids_in(term: Term) -> set[int]:
    """Those of all its parts."""
    found, waiting = set(), [lifted(term).ast] if not isinstance(term, int) else []
    while waiting:
        if (number := (part := waiting.pop()).value) not in found:
            found.add(number)
            waiting += (z3.Z3_get_app_arg(_RAW, part, n) for n in range(z3.Z3_get_app_num_args(_RAW, part)))
    return found


def value_in(model: Any, term: Term) -> Any:
    if isinstance(term, int):
        return term
    value = (z3.Ast * 1)()
    if not z3.Z3_model_eval(_RAW, model.model, term.ast, True, value):
        raise z3.Z3Exception("a term has no value in a model")
    if isinstance(term, z3.BoolRef):
        return value[0].value == id_of(True)
    return z3.IntNumRef(value[0], _CONTEXT).as_long()


class Substitution:
    def __init__(self, pairs: Iterable[tuple[Any, Term]]) -> None:
        self._pairs = [(variable, lifted(term)) for variable, term in pairs]
        self._old, self._new = (_array([pair[end] for pair in self._pairs]) for end in (0, 1))
        # z3 takes as long as there are pairs, however small the term. Each is kept so that its id stays its own.
        self._known = {id_of(variable): (variable, term) for variable, term in self._pairs}

    def __call__(self, term: Term) -> Term:
        if isinstance(term, int):
            return term
        if (key := id_of(term)) not in self._known:
            sort = z3.BoolRef if isinstance(term, z3.BoolRef) else z3.ArithRef
            made = sort(z3.Z3_substitute(_RAW, term.ast, len(self._pairs), self._old, self._new), _CONTEXT)
            self._known[key] = term, made
        return self._known[key][1]


@lru_cache(maxsize=4096, typed=True)
def _constant(value: int) -> Any:
    return z3.BoolVal(value) if isinstance(value, bool) else z3.IntVal(value)


def _symbolic(terms: Iterable[Term]) -> list[Any]:
    return [term for term in terms if not isinstance(term, int)]


def _array(terms: Sequence[Any]) -> Any:
    return (z3.Ast * len(terms))(*[term.ast for term in terms])


def _joined(make: Any, terms: Iterable[Term], *, decisive: bool) -> Term:
    # All of them are evaluated, since building one may declare a variable.
    listed = list(terms)
    if any(term is decisive for term in listed):
        return decisive
    kept = _symbolic(listed)
    if len(kept) < 2:
        return kept[0] if kept else not decisive
    return z3.BoolRef(make(_RAW, len(kept), _array(kept)), _CONTEXT)
