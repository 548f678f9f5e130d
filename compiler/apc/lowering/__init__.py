"""Manifests to the IR. Each file of features/ turns one part of the language into checks."""
