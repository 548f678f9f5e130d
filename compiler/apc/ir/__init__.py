"""The intermediate representation (IR): what manifests mean, as frozen values.

An atom is one thing that can be shown true of a proposal. A register is something that a session or a store keeps.
A check raises a finding unless its atoms are shown true. An update is what an admitted call does to registers.
"""
