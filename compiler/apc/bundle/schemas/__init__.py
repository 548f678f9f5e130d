"""The JSON Schemas that a compile writes. They use draft 7, which OPA's type checker reads."""

from apc.bundle.schemas.compiled import data_schema
from apc.bundle.schemas.exchange import decision_schema, input_schema
from apc.manifest.grammar.documents import manifest_schema

SCHEMAS = {"input": input_schema, "decision": decision_schema, "data": data_schema, "manifest": manifest_schema}
