# METADATA
# description: |
#   Compiled globs. A broken regex is undefined, neither true nor false, so permitting asks
#   for proof of a match and forbidding asks for proof of a miss.
package apc.patterns

import rego.v1

misses(pattern, text) if regex.match(pattern, text) == false

unmatched(pattern, texts) := [text | some text in texts; not regex.match(pattern, text)]

hits(pattern, texts) := [text | some text in texts; not misses(pattern, text)]

at_risk(risk, texts) := [text | some text in hits(risk.regex, texts); not _is_excepted(risk, text)]

_is_excepted(risk, text) if regex.match(risk.excepted, text)
