"""Sessions and their principals: how they start, stop, and are carried over to another policy."""
