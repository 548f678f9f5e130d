"""`style`: holding a text's measurements against a profile. This is no security boundary."""

from collections.abc import Iterator

from apc.ir.atoms import Never, StyleFits, StyleHasDenied
from apc.ir.checks import Alternative, Check
from apc.language.units import MILLION, to_millionths
from apc.language.vocabulary import ALLOW, DENY, REQUIRE_APPROVAL
from apc.lowering.feature import Advice, Call, Feature
from apc.lowering.findings import finding, key_origin, origin
from apc.manifest.model import StyleProfile

FEWEST_WORDS = 60
# A model that cannot mend the text should not go round for ever.
_DENIALS_BEFORE_ASKING = 2


class Style(Feature):
    advice = {
        "style": Advice(
            "Rewrite the text and try again: {message}.",
            "Rewrite that paragraph. After two such denials a reviewer is asked. The profile is at {at}.",
        )
    }

    @property
    def is_guard_rail(self) -> bool:
        return self.policy.style is not None

    def advisories(self, call: Call) -> Iterator[Check]:
        if not (self.policy.style and call.reading.texts):
            return
        bounds = bounds_of(self.policy.style.profile) if self.policy.style.profile else {}
        if not bounds:
            message = "style did not apply, since it has no profile"
            yield Check(Never(), finding(key_origin(self.policy, "style"), "style", message, effect=ALLOW))
        for test, words in bounds.items():
            at, detail = (
                origin(self.policy, f"style.{test.metric}", self.policy.given["style"]),
                {"metric": test.metric},
            )
            message = "in {argument}, {metric} is {value} and its {bounds}; see paragraph {paragraph}"
            denial, question = (
                finding(at, "style", message, effect=effect, detail=detail, metric=test.metric, bounds=words)
                for effect in (DENY, REQUIRE_APPROVAL)
            )
            has_denied = StyleHasDenied(self.policy.label, _DENIALS_BEFORE_ASKING)
            yield Check(test, denial, alternatives=(Alternative((has_denied,), question),))


def bounds_of(profile: StyleProfile) -> dict[StyleFits, str]:
    """Each with what a finding says of it. A metric is stopped once it is a band's width outside its band."""
    bounds = {}
    for metric, band in profile.bands.items():
        above, below = to_millionths(2 * band.low - band.high), to_millionths(2 * band.high - band.low)
        words = f"band is {band.low.normalize():f} to {band.high.normalize():f}"
        bounds[StyleFits(metric, above, below, FEWEST_WORDS)] = words
    for metric, most in profile.limits.items():
        bounds[StyleFits(metric, -1, (most + 1) * MILLION, FEWEST_WORDS)] = f"limit is {most}"
    return bounds
