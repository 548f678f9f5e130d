"""What a played session keeps to, so that its conditions read just what the solver chose. No proof rests on it."""

from collections.abc import Sequence
from functools import partial

from apc.analysis.calls import templates
from apc.analysis.calls.arguments import START
from apc.analysis.calls.sources import SOURCE
from apc.analysis.solver.terms import Term, all_of, and_, any_of, equal, implies, ite, not_, or_
from apc.analysis.system.records import Records
from apc.analysis.system.side import Side
from apc.analysis.system.slots import Slots
from apc.analysis.system.world import World

_TWO_RECORDS = "sessions with more than two records of one kind"


class PlayedRecords:
    def __init__(self, world: World, records: Records, sides: Sequence[Side], counts_a_resource: Term) -> None:
        self._world, self._sources, self._variables = world, world.call.sources, world.variables
        look_ups = list(self._sources.look_ups.values())
        # The host reports what the call returned.
        self.is_reported = bool(look_ups) and self._variables.of_each_step("step").flag("reported")
        self._variables.preferences += [self.is_reported] if look_ups else []
        self.slots = {kind: Slots(world, kind, self.is_reported) for _, kind in records.updates}
        self._source = None
        for (side, kind), updates in records.updates.items():
            own = [each for each in look_ups if (each.side, each.kind) == (side, kind)]
            exact = self.slots[kind].follow(side, updates, own, sides[side].atoms.history.is_in_a_hand_off)
            self._source = next((world.source_of(each.tool) for each in updates), self._source)
            self._variables.approximate(exact, _TWO_RECORDS, self._source)
        self.finds_a_key = any_of(and_(world.call.tool.among(each.tools), each.exists) for each in look_ups if each.key)
        self._tie_resources_to_keys(counts_a_resource, sides[0].atoms.limits.repeats_resources)
        if "now" in vars(self._sources):
            self._variables.approximate(equal(records.opened_at, START), "the date on which a session opens")

    def finish(self) -> None:
        """Once nothing more will be asked of any value."""
        variables, first = self._variables, self._variables.of_the_session()
        read = {each.value.scope.key for each in self._sources.look_ups.values()}
        keys = {key.scope.key for each in self.slots.values() for key in each.keys.values()}
        own = [(key, term) for key, term in variables.inputs.items() if key[0] == SOURCE and key[1] != "found"]
        steady = [(key[:2] in keys, equal(term, first.like(term, *key))) for key, term in own if key[:2] not in read]
        contents = [term for each in self.slots.values() for term in each.contents()]
        variables.approximate(and_(*contents, *(term for is_key, term in steady if is_key)), _TWO_RECORDS, self._source)
        documents = all_of(term for is_key, term in steady if not is_key)
        variables.approximate(documents, "documents that change during a session")

    def is_a_key(self, tool: str, name: str) -> bool:
        """Whether this argument of its calls is compared with a record's key."""
        call, keys = self._world.call, [key for each in self.slots.values() for key in each.keys.values()]
        is_asked = tool in call.askers.get(("args", name), ())
        return is_asked and any(key in call.roots["args"].field(name).compared for key in keys)

    def _tie_resources_to_keys(self, is_counted: Term, repeats_resources: Term) -> None:
        """A played call gets a new resource by a change of its arguments, which would lose its record.

        So where an argument is both, the session has two values for it, and goes on from the first to the second.
        """
        call, variables = self._world.call, self._variables
        for tool in call.tools if is_counted is not False else ():
            paths = {part.path for _, each in call.resources.parts.of(tool) for part in templates.placeholders(each)}
            for name in filter(partial(self.is_a_key, tool), sorted({str(path[0]) for path in paths})):
                is_made = and_(call.tool.is_(tool), is_counted, self.finds_a_key)
                has_one, has_two = (variables.flag(None, "has counted", name, count) for count in (1, 2))
                is_new = and_(has_one.now, not_(repeats_resources))
                has_one.set_when(and_(self._world.move.admitted, is_made))
                has_two.set_when(and_(self._world.move.admitted, is_made, is_new))
                first, second = (variables.of_the_session("counted").integer(name, place) for place in (1, 2))
                value, wanted = call.roots["args"].field(name), ite(or_(is_new, has_two.now), second, first)
                is_it = and_(value.kind.is_("string"), equal(value.text_id, wanted))
                is_one_more = and_(not_(has_two.now), not_(equal(first, second)), not_(self._world.move.is_repeated))
                variables.approximate(
                    implies(is_made, and_(is_it, implies(is_new, is_one_more))), _TWO_RECORDS, self._source
                )
