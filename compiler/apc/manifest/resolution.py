"""Parsing the conditions of linked documents, now that all which they can name is known."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeVar

from apc.language.paths import Path
from apc.manifest.conditions.parser import read_condition
from apc.manifest.conditions.references import SOURCES
from apc.manifest.diagnostics import Name, Report
from apc.manifest.expressions import Condition, Names, RecordKind
from apc.manifest.model import AtMost, Document, Facts, Limit, Tool

_Counting = TypeVar("_Counting", Limit, AtMost)


def record_kinds(documents: Iterable[Document], report: Report) -> dict[str, RecordKind]:
    all_facts = [tool.facts for document in documents for tool in document.tools.values() if tool.facts]
    first: dict[str, tuple[Name, int]] = {}
    kept: dict[str, set[Path]] = defaultdict(set)
    for kind, stated in (item for facts in all_facts for item in facts.remembers.items()):
        first.setdefault(kind, (kind, len(stated.key)))
        kept[kind].update(each.path for each in stated.keep)
    remembering = [(kind, len(each.key)) for facts in all_facts for kind, each in facts.remembers.items()]
    forgetting = [each for facts in all_facts for each in facts.forgets]
    for each in (each for each in forgetting if each.kind not in first):
        report.undefined("kind of record", each.kind, first, "give a tool `remembers`")
    for kind, keys in (*remembering, *((each.kind, len(each.key)) for each in forgetting if each.key)):
        if kind in first and keys != (other := first[kind])[1]:
            message = f"`{kind}` has {keys} {'key' if keys == 1 else 'keys'} here, and {other[1]} at {other[0].span}"
            report.error(kind.span, message, "give all its records the same number of keys, or rename one kind")
    return {str(kind): RecordKind(keys, frozenset(kept[kind])) for kind, (_, keys) in first.items()}


def resolved(document: Document, kinds: Mapping[str, RecordKind], report: Report) -> Document:
    return _Resolver(Names(kinds, document.constants, document.let), report).document(document)


class _Resolver:
    def __init__(self, names: Names, report: Report) -> None:
        self._names, self._report = names, report

    def document(self, document: Document) -> Document:
        broken = self._broken_definitions()
        self._names = self._names._replace(let={**self._names.let, **dict.fromkeys(broken, Name("false"))})
        changes: dict[str, Any] = {
            "tools": {name: self._tool(tool, document) for name, tool in document.tools.items()},
            "rules": tuple(replace(r, when=self._read(r.when), unless=self._read(r.unless)) for r in document.rules),
            "limits": tuple(map(self._with_maximum, document.limits)),
        }
        if document.properties and document.exemptions:
            exempt = tuple(replace(each, when=self._read(each.when)) for each in document.exemptions)
            changes["properties"] = replace(document.properties, exempt=exempt)
        if stated := document.outcomes:
            changes["outcomes"] = replace(stated, at_most=tuple(map(self._with_maximum, stated.at_most)))
        return replace(document, **changes)

    def _broken_definitions(self) -> list[Name]:
        """Each is reported where it stands, and not again at each use."""
        broken: list[Name] = []
        for name, text in self._names.let.items():
            names, own = self._names._replace(let={**self._names.let, **dict.fromkeys(broken, Name("false"))}), Report()
            read_condition(text, own, names)
            read_condition(text, self._report, names)
            broken += [name] if any(each.severity == "error" for each in own.diagnostics) else []
        return broken

    def _read(self, stated: Condition | None, facts: Facts | None = None) -> Condition | None:
        schema = facts.args if facts and stated else None
        arguments = frozenset(filter(schema.declares, SOURCES)) if schema else frozenset[str]()
        return stated and read_condition(stated.text, self._report, self._names._replace(arguments=arguments))

    def _tool(self, tool: Tool, document: Document) -> Tool:
        facts = tool.facts
        if facts and facts.cases and (facts.catalog is None or document.kind == "catalog"):
            cases = [replace(case, when=self._read(case.when, facts) or case.when) for case in facts.cases]
            for case in (case for case in cases if case.when.asks_if_vouched):
                message = "a case cannot use `vouched()`, which depends on the call's class"
                self._report.error(case.when.text.span, message, "use it in `properties.exempt`, a rule or a `scope`")
            tool = replace(tool, facts=replace(facts, cases=tuple(cases)))
        return replace(tool, scope=self._read(tool.scope, facts)) if tool.scope else tool

    def _with_maximum(self, entry: _Counting) -> _Counting:
        if isinstance(entry.max, Decimal) or (most := self._read(entry.max)) is None:
            return entry
        roots = {each.root for each in most.mentions} | most.names & {*SOURCES}
        if roots == {"args"}:
            advice = "write a number, or read it from a record, `constants`, `opa`, `session` or `facts`"
            self._report.warn(most.text.span, "this maximum reads only arguments, which the model sets", advice)
        if most.asks_if_vouched:
            self._report.error(most.text.span, "a maximum cannot use `vouched()`", "write a rule for that")
        return replace(entry, max=most)
