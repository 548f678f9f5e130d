"""The sidecar's key, and the tokens that it accepts and issues."""
