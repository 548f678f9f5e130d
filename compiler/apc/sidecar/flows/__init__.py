"""Where values come from and where they go: provenance, labels and results."""
