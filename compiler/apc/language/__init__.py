"""The words, numbers and globs that the compiler and the sidecar must read alike."""
