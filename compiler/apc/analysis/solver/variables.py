"""What a transition system is declared with: the inputs of one step, registers, and what is known of them."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import z3

from apc.analysis.solver.terms import Substitution, Term, and_, any_of, at_most, id_of, ids_in, ite, not_, or_, plus

Key = tuple[Any, ...]
Option = TypeVar("Option", bound=Hashable)


@dataclass(eq=False)
class Register:
    """One value of the state. It keeps that value unless one of these methods says otherwise."""

    key: Key
    # Which of two compared policies it belongs to, if it is not shared.
    side: int | None
    now: Term
    # None stands for any value.
    initial: bool | int | None
    # A cell has the registers of one thing among many, such as one principal. See `invariants`.
    cell: Key | None
    next: Term
    # Whether it outlasts a session.
    lasts: bool = False
    may_rise: bool = False
    may_fall: bool = False

    def set_when(self, condition: Term) -> None:
        self.next, self.may_rise = or_(self.next, condition), True

    def add(self, amount: Term) -> None:
        """`amount` is never negative."""
        self.next, self.may_rise = plus(self.next, amount), True

    def assign(self, value: Term) -> None:
        self.next, self.may_rise, self.may_fall = value, True, True

    def restart_when(self, condition: Term, value: Term = None) -> None:
        """From here it describes another thing, so this is neither a rise nor a fall."""
        self.next = ite(condition, self.initial if value is None else value, self.next)


class Approximation(NamedTuple):
    """A place where the system allows more than a played session could show."""

    # Where this holds, a step does not rely on it.
    exact: Term
    what: str
    # file:line:column
    source: str | None


class Variables:
    def __init__(self) -> None:
        self.inputs: dict[Key, Term] = {}
        self.constants: dict[Key, Term] = {}
        self.registers: dict[tuple[int | None, Key], Register] = {}
        # True of every step that can really happen. A fact that is not would make a proof wrong.
        self.facts: list[Term] = []
        # These may be invariants. None is relied on before it is proved.
        self.guesses: list[Term] = []
        self.ceilings: dict[tuple[Register, int], None] = {}
        self.approximations: list[Approximation] = []
        # What makes a session plain to read, the most wanted first.
        self.preferences: list[Term] = []
        self.is_closed = False

    def of_each_step(self, *key: Any) -> "Scope":
        return Scope(self, key, lambda key, sort: self._declared(self.inputs, key, sort))

    def of_the_session(self, *key: Any) -> "Scope":
        return Scope(self, key, lambda key, sort: self._declared(self.constants, key, sort))

    def of_the_cell(self, *cell: Any) -> "Scope":
        return Scope(self, cell, lambda key, sort: self._register(None, key, sort, None, cell).now)

    def flag(self, side: int | None, *key: Any, cell: Key | None = None, lasts: bool = False) -> Register:
        return self._register(side, key, z3.Bool, False, cell, lasts)

    def counter(self, side: int | None, *key: Any, cell: Key | None = None, lasts: bool = False) -> Register:
        is_new = (side, key) not in self.registers
        register = self._register(side, key, z3.Int, 0, cell, lasts)
        self.facts += [at_most(0, register.now)] if is_new else []
        return register

    def inputs_under(self, start: Key) -> dict[Key, Term]:
        """Those whose keys start so, by the rest of the key."""
        return {key[len(start) :]: term for key, term in self.inputs.items() if key[: len(start)] == start}

    def at_some_step(self, term: Term, name: object, *, unchanged: Collection[Register]) -> Term:
        """The term over new inputs, in place of all that can change from step to step. Its numbers are amounts."""
        changing = (*self.inputs.values(), *(each.now for each in self.registers.values() if each not in unchanged))
        scope, used = self.of_each_step("step", "once", name), ids_in(term)
        copies = [
            (each, (scope.flag if z3.is_bool(each) else scope.amount)(number))
            for number, each in enumerate(changing)
            if id_of(each) in used
        ]
        return Substitution(copies)(term)

    def approximate(self, exact: Term, what: str, source: str | None = None) -> None:
        if exact is not True:
            self.approximations.append(Approximation(exact, what, source))

    def _register(
        self, side: int | None, key: Key, sort: Any, initial: int | None, cell: Key | None, lasts: bool = False
    ) -> Register:
        if (side, key) not in self.registers:
            variable = sort(self._name(key))
            self.registers[side, key] = Register(key, side, variable, initial, cell, variable, lasts)
        return self.registers[side, key]

    def _declared(self, known: dict[Key, Term], key: Key, sort: Any) -> Term:
        if key not in known:
            known[key] = sort(self._name(key))
        return known[key]

    def _name(self, key: Key) -> str:
        assert not self.is_closed, "a variable that is declared now would be the same at every step"
        return f"{len(self.inputs) + len(self.constants) + len(self.registers)}{ascii(key)[:80]}"


class Scope(NamedTuple):
    """Declares variables whose keys start alike. Asking for one again gives the same."""

    variables: Variables
    key: Key
    declare: Callable[[Key, Any], Term]

    def below(self, *key: Any) -> "Scope":
        return self._replace(key=(*self.key, *key))

    def flag(self, *key: Any) -> Term:
        return self.declare((*self.key, *key), z3.Bool)

    def integer(self, *key: Any) -> Term:
        return self.declare((*self.key, *key), z3.Int)

    def like(self, term: Term, *key: Any) -> Term:
        return self.flag(*key) if z3.is_bool(term) else self.integer(*key)

    def amount(self, *key: Any) -> Term:
        self.variables.facts.append(at_most(0, variable := self.integer(*key)))
        return variable

    def choice(self, options: Iterable[Option], *key: Any) -> "Choice[Option]":
        return Choice(list(options), lambda bit: self.flag(*key, bit))


class Choice(Generic[Option]):
    """One of some options. Each bit halves them, so every value of the bits is some option."""

    def __init__(self, options: Sequence[Option], bit: Callable[[int], Term]) -> None:
        self.options = options
        self.bits = [bit(number) for number in range((len(options) - 1).bit_length())]
        self._known: dict[frozenset[Any], Term] = {}

    def is_(self, option: Option) -> Term:
        return self.among([option])

    def among(self, wanted: Iterable[Option]) -> Term:
        if (key := frozenset(wanted)) not in self._known:
            self._known[key] = self._among(key, self.options, 0)
        return self._known[key]

    def chosen(self, value_of: Callable[[Term], Any]) -> Option:
        options = self.options
        for bit in self.bits:
            options = _halves(options)[value_of(bit)] if len(options) > 1 else options
        return options[0]

    def bits_for(self, is_chosen: Callable[[Option], Term]) -> list[Term]:
        groups, bits = [self.options], []
        for _ in self.bits:
            halves = [_halves(group) for group in groups if len(group) > 1]
            bits.append(any_of(is_chosen(option) for _, upper in halves for option in upper))
            groups = [half for pair in halves for half in pair]
        return bits

    def _among(self, wanted: Collection[Option], options: Sequence[Option], depth: int) -> Term:
        inside = sum(option in wanted for option in options)
        if inside in (0, len(options)):
            return inside > 0
        lower, upper = (self._among(wanted, half, depth + 1) for half in _halves(options))
        return or_(and_(not_(self.bits[depth]), lower), and_(self.bits[depth], upper))


def _halves(options: Sequence[Option]) -> tuple[Sequence[Option], Sequence[Option]]:
    middle = (len(options) + 1) // 2
    return options[:middle], options[middle:]
