"""What an agent says of one of its tools: `delegate_only`, `definition_sha256`, `scope` and `recipients`."""

from collections.abc import Iterator

from apc.ir.atoms import DefinitionIs, HasDelegated, RecipientsListed, RecipientsMatch
from apc.ir.checks import Check, Origin
from apc.language import globs
from apc.lowering.feature import CAUSES, Advice, Call, Feature, text_of
from apc.lowering.findings import finding, show_list, tool_origin
from apc.manifest.model import Names


class Tools(Feature):
    advice = {
        "delegate_only": Advice(
            "Only a sub-agent may use this tool. Delegate the work.", "Delegate to a sub-agent that lists the tool."
        ),
        "tool_changed": Advice(
            "The tool has changed since a person last reviewed it. Do not use it, and tell the user.",
            "Review the difference with `apc pin`, and let it renew the pin at {at}.",
        ),
        "condition": Advice(
            "These arguments are not permitted in this session. Keep to what the task is about.",
            "Propose it with arguments, and give facts and context, that make the condition at {at} true.",
        ),
        "recipients": Advice(
            "Not every recipient is permitted. Write only to those whom the task is about.",
            "Send only to permitted addresses, or change who is permitted at {at}.",
        ),
    }

    def preconditions(self, call: Call) -> Iterator[Check]:
        if self.policy is not call.agent:
            return
        if call.entry.delegate_only and not self.policy.monitors:
            yield self._reserved(call)
        if pin := call.facts.definition_sha256:
            at = tool_origin(call.agent, call.tool, call.facts.given["definition_sha256"], call.facts.catalog)
            message = "{tool} is not the tool that was pinned"
            yield Check(DefinitionIs(pin), finding(at, "tool_changed", message, detail={"pin": pin}, tool=call.tool))

    def checks(self, call: Call) -> Iterator[Check]:
        if self.policy is not call.agent:
            return
        if call.entry.delegate_only and self.policy.monitors:
            yield self._reserved(call)
        if condition := call.entry.scope:
            at, shown = _at(call, "scope"), text_of(condition)
            message, detail = "{tool} needs {text}", {"condition": shown}
            found = finding(at, "condition", message, detail=detail, shows=CAUSES, tool=call.tool, text=shown.text)
            yield Check(self.context.evaluates(condition, True), found)
        if (recipients := call.entry.recipients) is not None:
            yield _recipients(call, recipients)

    def _reserved(self, call: Call) -> Check:
        at, message = _at(call, "delegate_only"), "only the sub-agents of {agent} may call {tool}"
        return Check(HasDelegated(), finding(at, "delegate_only", message, agent=call.agent.name, tool=call.tool))


def _recipients(call: Call, permitted: Names | str) -> Check:
    test: RecipientsListed | RecipientsMatch
    if isinstance(permitted, str):
        test, where, detail = RecipientsListed(permitted), f"session.{permitted}", {"list": permitted}
    else:
        test, where, detail = RecipientsMatch(globs.permitting_addresses(permitted)), f"[{show_list(permitted)}]", {}
    at, message = _at(call, "recipients"), "{tool} needs readable addresses, all of them in {where}"
    found = finding(at, "recipients", message, detail=detail, shows=("recipients",), tool=call.tool, where=where)
    return Check(test, found)


def _at(call: Call, key: str) -> Origin:
    return tool_origin(call.agent, call.tool, call.entry.given[key])
