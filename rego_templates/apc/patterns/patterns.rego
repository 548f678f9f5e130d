# METADATA
# description: |
#   Compiled globs. A broken regex is undefined, neither true nor false, so permitting asks
#   for proof of a match and forbidding asks for proof of a miss.
package apc.patterns

import rego.v1

misses(glob, text) if regex.match(glob, text) == false

unmatched(glob, texts) := [text | some text in texts; not regex.match(glob, text)]

hits(glob, texts) := [text | some text in texts; not misses(glob, text)]
