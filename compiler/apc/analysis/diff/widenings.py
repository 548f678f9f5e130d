"""Looking for sessions that the loose side lets through and the tight side stops, or showing that there are none."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from apc.analysis.calls.probes import classes_of, classing
from apc.analysis.diff import budgets, reviews, using_up
from apc.analysis.diff.answers import wider_answers
from apc.analysis.diff.endings import endings
from apc.analysis.diff.grants import through_grants
from apc.analysis.diff.guard_rail_widenings import around_style, through_rails
from apc.analysis.diff.guard_rails import placing
from apc.analysis.diff.lockstep import Difference, Lockstep, play, run_in_lockstep
from apc.analysis.diff.principal_limits import wider_principal_limits
from apc.analysis.diff.reuse import through_reuse
from apc.analysis.limits import Limits
from apc.analysis.sessions import labels, questions, search
from apc.analysis.sessions.chains import Chain
from apc.analysis.sessions.histories import Ruling
from apc.analysis.sessions.moves import Move
from apc.analysis.sessions.search import Goal, Trace
from apc.analysis.sessions.setting import WIDEST, Setting, settings_of, under_widest_intent
from apc.analysis.sessions.spaces import Option, Space
from apc.analysis.subject import Subject
from apc.analysis.wording import show_calls, show_intent
from apc.errors import OutOfReach
from apc.language.canonical import Json
from apc.language.vocabulary import RANKS, REQUIRE_APPROVAL

MOST_SHOWN = 10


@dataclass
class Widenings:
    """With neither a difference nor a doubt, there is none."""

    differences: dict[tuple[object, ...], Difference] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    # The counters of limits that other agents share, and to which this one may add less.
    shared: set[str] = field(default_factory=set)


def widenings(tight: Subject, loose: Subject, agent: str, limits: Limits, *, most: int = MOST_SHOWN) -> Widenings:
    found = Widenings()
    for root in loose.roots_of(agent):
        if _digest(tight, root) == _digest(loose, root) and not labels.may_differ(tight, loose, root):
            continue
        # Manifests that are not compared here may read from the same store.
        for tool in (
            tool for tool in labels.unstored(tight, loose, root) if tool in loose.data["agents"][agent]["tools"]
        ):
            found.doubts.append(f"`{tool}` may store fewer labels, which loosens every agent that reads what it writes")
        for setting in _settings(tight, loose, root):
            try:
                for result in _in_setting(replace(setting, subject=tight), setting, agent, limits, found.shared):
                    if isinstance(result, str):
                        found.doubts.append(result + show_intent(setting))
                    elif found.differences.setdefault(result.identity, result) and len(found.differences) >= most:
                        return found
            except OutOfReach as error:
                found.doubts.append(str(error))
    if not found.differences and _stops_enforcing(tight, loose, agent):
        found.doubts.append("it now only monitors, so its own policy stops nothing; no session shows that yet")
    found.doubts = list(dict.fromkeys(found.doubts))
    return found


def _stops_enforcing(tight: Subject, loose: Subject, agent: str) -> bool:
    """This must not pass unseen, since whatever is added to the agent later would then be inert."""
    own, theirs = (subject.data["policies"].get(f"agent:{agent}") for subject in (tight, loose))
    return own is not None and "monitors" not in own and "monitors" in (theirs or ())


def _digest(subject: Subject, root: str) -> object:
    return subject.data["agents"].get(root, {}).get("digest")


def _settings(tight: Subject, loose: Subject, root: str) -> list[Setting]:
    """An inline intent too wherever one is required, since a host can always pass one."""
    settings = settings_of(loose, root)
    # Also where an agent that only monitors requires it: the host's intent is enforced all the same.
    if not any("require_intent" in policy for policy in Setting(loose, root, None).policies.values()):
        return settings
    widest = under_widest_intent(loose, root)
    # A host's intent can leave out the class that a call had, and permit the one that it has now.
    former = {action for tool in _relabelled(tight, loose, root, classing) for action in classes_of(tool)}
    narrowed = [tuple(other for other in widest.inline_actions if other != action) for action in sorted(former)]
    inline = dict.fromkeys(filter(None, narrowed)) | {widest.inline_actions: None}
    named = [setting for setting in settings if setting.intent_name != WIDEST]
    return [*named, *(replace(widest, inline_actions=actions) for actions in inline)]


def _relabelled(tight: Subject, loose: Subject, root: str, label: Callable[[Json], object]) -> list[Json]:
    """The tight side's tools for which the loose side has another label."""
    own, theirs = (subject.data["agents"].get(root, {}).get("tools", {}) for subject in (tight, loose))
    return [tool for name, tool in own.items() if name in theirs and label(tool) != label(theirs[name])]


def _unpinned(own: Json, theirs: Json) -> list[str]:
    pins = {name: tool["pin"]["sha256"] for name, tool in own.items() if "pin" in tool and name in theirs}
    return [name for name, pin in pins.items() if pin != theirs[name].get("pin", {}).get("sha256")]


def _in_setting(
    tight: Setting, loose: Setting, agent: str, limits: Limits, shared: set[str]
) -> Iterator[Difference | str]:
    """Differences that OPA has confirmed, and doubts."""
    if not tight.opens:
        yield run_in_lockstep((tight, loose), lambda lockstep: lockstep.open({})) or "a session may open that did not"
        return
    if loose.intent_name == WIDEST and _relabelled(tight.subject, loose.subject, loose.root, placing):
        yield "a tool's `resource` has changed, and a host's own globs may permit more of its calls"
    pins = (setting.agent(loose.root)["tools"] for setting in (tight, loose))
    yield from (f"`{name}` may have a definition that its pin refused" for name in _unpinned(*pins))
    slack = budgets.slack_ceilings(tight, loose)
    cycles_matter = any(each.ceiling.meter == "depth" for each in slack) or budgets.hands_down_more(tight, loose)
    space = Space((tight, loose), every_path=cycles_matter)
    if any("guarded" in setting.agent(loose.root) for setting in (tight, loose)):
        yield from through_rails(space, agent, limits, shared)
        yield from around_style(space, _goals(loose, agent), agent, limits)
        yield from wider_principal_limits(space, agent, limits)
    yield from _delegations(space, agent)
    for own, theirs in space.chains:
        if agent in own.agents and _needs_a_user(own) and not _needs_a_user(theirs):
            yield f"{own.agents[-1]} may run in a session that has no user, which `exclude_user` refused"
    yield from wider_answers(space, agent)
    for goal in _goals(tight, agent):
        yield from _calls(space, goal, limits)
    yield from through_reuse(space, agent, limits)
    yield from through_grants(space, _goals(loose, agent), agent, limits)
    possible = space.options(limits, concrete=False)
    for each in dict.fromkeys([*slack, *budgets.slack_in_calls(possible)]):
        binds_calls = any({agent, each.agent} <= {*o.agents} and _is_live(o.moves[1]) for o in possible)
        binds = binds_calls or budgets.bound_delegations(space, each) or budgets.binds_credentials(space, each)
        if each.ceiling.meter != "depth" and binds:
            key = tight.policies[each.ceiling.policy]["ceilings"][each.ceiling.meter]["text"]
            doubt = f"`{key}` of {each.ceiling.policy} may bind less, but no session showed it"
            yield using_up.demonstrated(space, each, limits) or doubt


def _needs_a_user(chain: Chain) -> bool:
    return any("require_user" in policy for policy in chain.policies.values())


def _is_live(move: Move | None) -> bool:
    return move is not None and not move.is_denied


def _delegations(space: Space, agent: str) -> Iterator[Difference | str]:
    loose = space.settings[1].subject
    for tight_chain, loose_chain in space.chains:
        for callee in loose.data["callees"][loose_chain.agents[-1]]:
            agents = (*loose_chain.agents, str(callee))
            concerns = agent in agents or any(other.name == agent for other in loose.manifests.reach[callee])
            if concerns and loose_chain.may_start(callee) and not tight_chain.may_start(callee):
                yield run_in_lockstep(space.settings, _starting(agents)) or f"the chain {' > '.join(agents)} may be new"


def _starting(agents: tuple[str, ...]) -> Callable[[Lockstep], None]:
    def script(lockstep: Lockstep) -> None:
        lockstep.open({})
        lockstep.start(agents)

    return script


def _goals(tight: Setting, agent: str) -> Iterator[Goal]:
    """One for each way in which the tight side's finding could come about: the calls before it that it rests on."""

    def goal(steps: Sequence[Callable[[Move], bool]], is_last: Callable[[Move], bool]) -> Goal:
        def may_end(option: Option) -> bool:
            own, theirs = option.moves
            return agent in option.agents and _is_live(theirs) and (not steps or (own is not None and is_last(own)))

        return Goal(steps, may_end, _is_wider, with_approvals=True, rests_on_properties=not steps)

    yield goal((), bool)
    for steps in dict.fromkeys(entry.steps for entry in tight.prohibitions):
        *earlier, last = questions.taking(steps)
        yield goal(earlier, last)
    if "domain" in tight.meters:
        for domain in sorted(
            {domain for tool in tight.agent(tight.root)["tools"].values() for domain in tool["domains"]}
        ):
            yield goal([_touching(domain)], lambda move: bool(move.domains))


def _touching(domain: str) -> Callable[[Move], bool]:
    return lambda move: domain in move.domains


def _is_wider(option: Option, rulings: Sequence[Ruling]) -> bool:
    (tight, loose), (own, theirs) = rulings, option.moves
    if tight.effect == loose.effect == REQUIRE_APPROVAL and own and theirs:
        return reviews.is_easier((option.chains[1], theirs, loose.questions), (option.chains[0], own, tight.questions))
    return RANKS[loose.effect] > RANKS[tight.effect]


def _calls(space: Space, goal: Goal, limits: Limits) -> Iterator[Difference | str]:
    """At most one for each tool that could be the last."""
    while suspected := questions.might_happen(space, goal, limits):
        tool = suspected[-1].tool
        found = search.traces(space.options(limits, concrete=True), _only(goal, tool, is_wanted=True), limits)
        shown = (_played(space.settings, trace) for trace in itertools.islice(found, questions.TRACES_PLAYED))
        yield next(filter(None, shown), None) or (
            f"the calls {show_calls(suspected)} might differ, but no arguments, facts and context were found that do"
        )
        goal = _only(goal, tool, is_wanted=False)


def _only(goal: Goal, tool: str, *, is_wanted: bool) -> Goal:
    return replace(goal, may_end=lambda option: (option.tool == tool) == is_wanted and goal.may_end(option))


def _played(settings: Sequence[Setting], trace: Trace) -> Difference | None:
    tries = itertools.chain([(Lockstep.make, None)], endings(trace[-1]) if all(trace[-1].moves) else ())
    return next(filter(None, (play(settings, trace, ending, user) for ending, user in tries)), None)
