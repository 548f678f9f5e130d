"""Turning a model of some steps into a trace."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

from apc.analysis.calls import templates
from apc.analysis.calls.schemas import Argument
from apc.analysis.solver.terms import Term
from apc.analysis.system.system import System
from apc.analysis.system.values import Cell
from apc.analysis.witnesses import schema_examples
from apc.analysis.witnesses.examples import Examples, filled, put
from apc.analysis.witnesses.json_values import JsonValues, ValueOf, from_units, merged
from apc.analysis.witnesses.records import Played
from apc.analysis.witnesses.traces import Proposal, Review, Trace, distinct_from
from apc.language import automata
from apc.language.canonical import Json
from apc.language.paths import EACH_VALUE, record_and_field
from apc.language.units import MILLION
from apc.language.vocabulary import EMAIL, RECIPIENT_ARGUMENTS, URL, LabelName
from apc.scenarios.repeats import MOST_DECIDED
from apc.sidecar.extract import values
from apc.sidecar.extract.strict_json import Unreadable

_TITLE = "the usual one"
_MOST_ANSWERS = 200
_TOO_MANY = [f"https://{number}.example" for number in range(values.MOST_VALUES + 1)]

# How to evaluate a term at one step, and the examples of its tool if it is a call of one that some side lists.
Solved = tuple[ValueOf, Examples | None]


class Decoder:
    def __init__(self, system: System, steps: Sequence[Solved]) -> None:
        self._system, self._world, self._call = system, system.world, system.world.call
        self._steps = [each for each in steps if not self._is_empty(each[0])]
        members, tool = self._call.sources.members.values(), self._call.tool
        self._json = JsonValues(members, lambda member, value_of: tool.chosen(value_of) in member.tools)
        for (value_of, _), value in itertools.product(self._steps, self._call.values):
            self._json.reserve(value, value_of)
        self._at_the_opening = steps[0][0]
        self._texts_of: dict[Cell, dict[str, None]] = defaultdict(dict)
        self._counted: list[Json] = []
        self._lists: dict[str, dict[str, None]] = defaultdict(dict)

    def trace(self, reviewed: tuple[ValueOf, Review] | None = None) -> Trace:
        """`reviewed` is the step whose request the last one is to profit from."""
        made: list[tuple[ValueOf, Proposal]] = []
        for value_of, examples in self._steps:
            made += ((value_of, each) for each in self._proposals(value_of, examples, made[-1][1] if made else None))
        played = Played(self._system, [value_of for value_of, _ in made], self._json)
        proposals = [replace(each, result=merged(self._result(of), played.result(of))) for of, each in made]
        user = "someone" if self._at_the_opening(self._world.move.has_user) else None
        if reviewed:
            proposals = _with_the_review(proposals, [v for v, _ in made].index(reviewed[0]), reviewed[1])
            user = reviewed[1].user or user
        given = {"user": user, "intent": self._intent(made), "context": self._context(), "request": self._request()}
        opening = {"agent": self._world.root} | {key: value for key, value in given.items() if value}
        proposals = [replace(each, step={"open": opening}) if "open" in each.step else each for each in proposals]
        spans_the_change = self._at_the_opening(self._system.spans_the_change)
        return Trace(opening, proposals, surroundings=played.surroundings(), spans_the_change=spans_the_change)

    def _is_empty(self, value_of: ValueOf) -> bool:
        move = self._world.move
        happens = (*move.amounts.values(), self._world.labels.is_any_late)
        return value_of(move.kind.is_("idle")) and not any(map(value_of, happens))

    def _proposals(self, value_of: ValueOf, examples: Examples | None, before: Proposal | None) -> Iterator[Proposal]:
        world, move = self._world, self._world.move
        amounts = {name: value_of(amount) for name, amount in move.amounts.items()}
        charge = {"tokens": amounts.get("tokens", 0), "spend_usd": from_units(amounts.get("spend", 0), MILLION)}
        is_timed = len(self._system.sides) == 1 and value_of(self._system.sides[0].asks)
        is_timed = is_timed and value_of(move.admitted) and value_of(self._system.unreviewed)
        skipped = value_of(move.admissions_skipped) + value_of(move.denials_skipped)
        is_held = value_of(move.kind.is_("call")) and not value_of(move.admitted) and value_of is not self._steps[-1][0]
        proposal = Proposal(
            step=before.step if skipped and before else self._step(value_of, examples),
            depth=world.chain.caller.chosen(value_of),
            is_admitted=value_of(move.admitted),
            wait=amounts.get("wait", 0),
            charge={key: amount for key, amount in charge.items() if amount},
            times=skipped + 1,
            delay=value_of(self._system.reviews[0].delay) if is_timed else 0,
            only_to_ask=is_held and any(value_of(side.allows) for side in self._system.sides),
            variations=examples.variations if examples else (),
            labels=[_true_among(found, value_of) for found in world.labels.found],
            late_labels=[_true_among(late, value_of) for late in world.labels.late],
        )
        if not examples or not value_of(self._system.counts_a_resource):
            yield self._noted(proposal, value_of, examples)
            return
        is_new = not value_of(self._system.sides[0].atoms.limits.repeats_resources)
        for _ in range(min(proposal.times, MOST_DECIDED) if is_new else 1):
            step = proposal.step | {"args": self._with_resources(proposal.step, value_of, examples, is_new=is_new)}
            yield self._noted(replace(proposal, step=step, times=1 if is_new else proposal.times), value_of, examples)

    def _step(self, value_of: ValueOf, examples: Examples | None) -> Json:
        move = self._world.move
        match move.kind.chosen(value_of):
            case "call":
                return self._call_step(value_of, examples) if examples else {"call": self._call.unlisted}
            case "delegate":
                return {"delegate": move.callee.chosen(value_of) or "unlisted agent"}
            case "credential":
                system, scope = move.token.chosen(value_of) or ("unlisted", "scope")
                return {"credential": system, "scopes": [scope]}
            case "answer":
                return {"answer": self._answer(value_of)}
            case "open":
                return {"open": {}}
        return {}

    def _call_step(self, value_of: ValueOf, examples: Examples) -> Json:
        tool = self._call.tool.chosen(value_of)
        chosen = reduce(merged, (copy.deepcopy(example.args) for example in examples.chosen(value_of)))
        asked = self._asked("args", tool, value_of, leaving={name[0] for name in examples.names if len(name) == 1})
        args = chosen | {name: merged(value, chosen.get(name)) for name, value in asked.items()}
        args = {name: value for name, value in args.items() if value is not None or name in examples.required}
        args = examples.completed(args, examples.names)
        for path, has_a_twin in self._world.validity.twins.items():
            if value_of(has_a_twin):
                put(args, (*path[:-1], str(path[-1]).swapcase()), 1)
        for flaw in (flaw for flaw, has_it in self._world.validity.excesses.items() if value_of(has_it)):
            put(args, flaw.path, list(_TOO_MANY) if flaw.kind == "values" else " ".join(_TOO_MANY))
        facts = {name: value for name, value in self._asked("facts", tool, value_of).items() if value is not None}
        definition = value_of(self._world.move.has_another_definition) and {"name": tool, "description": "Changed."}
        given = {"args": args, "facts": facts, "definition": definition, "failed": value_of(self._world.move.may_fail)}
        return {"call": tool} | {key: value for key, value in given.items() if value}

    def _asked(self, root: str, tool: str, value_of: ValueOf, leaving: Collection[object] = ()) -> Json:
        schema = self._call.readings[-1][tool][0].args if root == "args" else None
        fields = self._call.roots[root].fields.items()
        return {
            name: self._json.of(value, value_of, Argument(schema, name).schema, schema)
            for name, value in fields
            if tool in self._call.askers.get((root, name), ()) and name not in leaving
        }

    def _with_resources(self, step: Json, value_of: ValueOf, examples: Examples, *, is_new: bool) -> Json:
        """Arguments that give resources which no counted call had, or else those of the last."""
        parts = (templates.placeholders(template) for _, template in self._call.resources.parts.of(step["call"]))
        args, names = step.get("args", {}), {str(part.path[0]) for own in parts for part in own}
        records = self._system.played_records
        names = {each for each in names if not (records.is_a_key(step["call"], each) and value_of(records.finds_a_key))}
        tried = (
            [args | {name: value for name, value in self._counted[-1].items() if name in names}]
            if self._counted
            else []
        )
        if is_new:
            numbered = (
                args | {n: _numbered(args[n], len(self._counted), at)}
                for n in sorted(names & args.keys())
                for at in (-1, 0, 1)
            )
            tried = list(numbered) if self._counted else []
        self._counted.append(next((each for each in tried if examples.is_alike(args, each)), args))
        return self._counted[-1]

    def _noted(self, proposal: Proposal, value_of: ValueOf, examples: Examples | None) -> Proposal:
        """Takes note of what the call needs of the opening and of earlier results."""
        world, args = self._world, proposal.step.get("args", {})
        for held in (each for example in (examples.chosen(value_of) if examples else ()) for each in example.held):
            for cell in world.values.cells[held.kind]:
                if value_of(cell.text_id) == self._call.ids.of(held.spelling.text):
                    text = held.spelling.text
                    self._texts_of[cell][f"https://{text}" if held.kind == URL and "://" not in text else text] = None
        for (sides, name), has_a_stranger in self._call.strangers.items():
            if proposal.step.get("call") in self._call.recipients.parts.by_sides[sides] and not value_of(
                has_a_stranger
            ):
                with suppress(Unreadable):
                    given = (each for key in RECIPIENT_ARGUMENTS for each in values.given(args, (key,)))
                    self._lists[name] |= dict.fromkeys(s.text for each in given for s in values.spelled(EMAIL, each))
        return proposal

    def _answer(self, value_of: ValueOf) -> Any:
        wanted = [(schema, value_of(fits)) for schema, fits in self._world.move.answers.values()]
        tried = (
            v
            for schema, fits in wanted
            if fits
            for v, _ in zip(schema_examples.variations(schema, schema), range(_MOST_ANSWERS), strict=False)
        )
        scores = {repr(v): (sum(schema_examples.fits(schema, v) == fits for schema, fits in wanted), v) for v in tried}
        return max(scores.values(), key=lambda scored: scored[0], default=(0, "free text"))[1]

    def _result(self, value_of: ValueOf) -> Any:
        known, result = self._world.values, None
        placed = defaultdict[Any, list[str]](list)
        for (field, cell), is_placed in known.placed.items() if not value_of(known.reported.is_(None)) else ():
            placed[field.path] += self._texts_of[cell] if value_of(is_placed) else ()
        for path, texts in (item for item in placed.items() if item[1]):
            beside = [
                (own, _TITLE) for (of, own), is_named in known.titles.items() if of == path and value_of(is_named)
            ]
            for (of, own), sibling in known.siblings.items():
                if of == path and value_of(sibling.exist):
                    wanted = frozenset(regex for regex in sibling.regexes() if not value_of(sibling.miss(regex)))
                    beside.append((own, automata.partition(".+", sibling.regexes()).get(wanted, "other")))
            to_the_record = record_and_field(path)[0]
            for place, value in [
                (path, texts[0] if len(texts) == 1 else texts),
                *((to_the_record + p, v) for p, v in beside),
            ]:
                result = put(result, tuple("one" if step == EACH_VALUE else step for step in place), value)
        return result

    def _request(self) -> str | None:
        value_of, known = self._at_the_opening, self._world.values
        words = [text for cell, texts in self._texts_of.items() if value_of(cell.is_in_request) for text in texts]
        reporting = (own for own, _ in self._steps if not own(known.reported.is_(None)))
        words += [_TITLE] * any(own(is_named) for own in reporting for is_named in known.titles.values())
        return f"Use {' and '.join(dict.fromkeys(words))}" if words else None

    def _context(self) -> Json:
        context = {name: list(addresses) for name, addresses in self._lists.items()}
        for value_of, _ in self._steps:
            asked = self._asked("session", self._call.tool.chosen(value_of), value_of, leaving={*self._lists})
            context = merged(context, asked)
        return {name: value for name, value in context.items() if value is not None}

    def _intent(self, made: Sequence[tuple[ValueOf, Proposal]]) -> str | Json | None:
        intents, sides = self._world.intents, self._system.sides
        if (given := intents.given.chosen(self._at_the_opening)).inline_mode is None:
            return given.name
        calls = [(value_of, each.step, side) for value_of, each in made if "call" in each.step for side in sides]
        classes = (
            name for value_of, _, side in calls for name, holds in side.profile.classes.items() if value_of(holds)
        )
        intent: Json = {"actions": sorted({name for name in classes if self._at_the_opening(intents.permits(name))})}
        within, denied, spared, is_limited = set[str](), set[str](), set[str](), False
        for value_of, step, side in calls:
            touched, strays = self._resources(step, side.index), False
            if value_of(intents.is_limited[side.index]):
                strays = not touched or not value_of(intents.is_within[side.index])
            within |= set() if strays else touched
            (denied if value_of(intents.is_denied[side.index]) else spared).update(touched)
            is_limited |= strays
        intent |= {"resources": sorted(within)} if is_limited else {}
        intent |= {"deny_resources": sorted(denied - spared)} if denied - spared else {}
        return intent | ({"mode": given.inline_mode} if given.inline_mode != "strict" else {})

    def _resources(self, step: Json, side: int) -> set[str]:
        with suppress(Unreadable):
            own = (template for sides, template in self._call.resources.parts.of(step["call"]) if side in sides)
            return {text for template in own for text in filled(template, step.get("args", {}))}
        return set()


def _true_among(terms: Mapping[LabelName, Term], value_of: ValueOf) -> frozenset[str]:
    return frozenset(name for name, term in terms.items() if value_of(term))


def _with_the_review(proposals: Sequence[Proposal], place: int, review: Review) -> list[Proposal]:
    *earlier, last = proposals
    first = earlier[place].step
    if review.answer != "grant":
        # It counts for nothing, so it can have the resources that the last call must have.
        first = first | {key: last.step[key] for key in last.step.keys() & {"args"} if not review.varied}
        first, again = (
            first | ({"args": first.get("args", {}) | {review.varied: text}} if review.varied else {})
            for text in ("one", "two")
        )
        last = replace(last, step=last.step | {key: again[key] for key in again.keys() & {"args"}})
        earlier[place + 1 :] = (replace(each, step=distinct_from(each, [first])) for each in earlier[place + 1 :])
    earlier[place] = replace(earlier[place], step=first, review=review)
    later = [replace(last, wait=review.wait, charge={})] * (review.later_calls - 1)
    return [*earlier, replace(last, review=review) if review.is_renewed else last, *later]


def _numbered(value: Any, number: int, place: int) -> Any:
    """Another value like it, with the number at its end, at its start or after its first letter."""
    if isinstance(value, list):
        return [_numbered(item, number, place) for item in value]
    if isinstance(value, dict):
        return {name: _numbered(item, number, place) for name, item in value.items()}
    if isinstance(value, str):
        return f"{value}{number}" if place < 0 else f"{value[:place]}{number}{value[place:]}"
    return value + number
