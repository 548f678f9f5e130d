"""The exchange between a gateway and the bundle. The JSON Schemas of a compile come from these types."""
