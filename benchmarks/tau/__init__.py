"""tau-bench's recorded sessions, replayed under manifests of its two written policies."""
