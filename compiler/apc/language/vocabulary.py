"""The closed sets of names in the manifest language."""

UNTRUSTED_INPUT = "untrusted_input"
SENSITIVE_DATA = "sensitive_data"
STATE_CHANGE_OR_EGRESS = "state_change_or_egress"
PROPERTIES = (UNTRUSTED_INPUT, SENSITIVE_DATA, STATE_CHANGE_OR_EGRESS)

# The properties that stay with what a session stores.
LABELS = (UNTRUSTED_INPUT, SENSITIVE_DATA)

SENSITIVITIES = ("public", "internal", "confidential", "restricted")

ALLOW = "allow"
DENY = "deny"
REQUIRE_APPROVAL = "require_approval"
EFFECTS = (ALLOW, DENY, REQUIRE_APPROVAL)
# The higher, the more it lets through.
RANKS = {DENY: 0, REQUIRE_APPROVAL: 1, ALLOW: 2}

HOST = "host"
REVIEWER = "reviewer"
OPERATOR = "operator"
ROLES = (HOST, REVIEWER, OPERATOR)
# It may only ask whether a credential is still good.
BACKEND = "backend"
TOKEN_ROLES = (*ROLES, BACKEND)

PRINCIPAL_STATUSES = ("active", "suspended", "revoked", "closed")
APPROVAL_STATUSES = ("pending", "approved", "rejected", "used", "superseded", "lapsed", "expired")

INTENT_MODES = ("strict", REQUIRE_APPROVAL, "warn", "audit")
RESOURCE_FILTERS = ("path", "relpath", "lower", "email", "host", "shell", "tree")
# What people call the resources of each filter. The first is the one that the docs and the catalogs use.
USUAL_PREFIXES = {
    "path": ("file", "path", "dir", "directory", "folder", "fs"),
    "host": ("host", "hostname", "domain", "url", "site"),
    "email": ("email", "mail", "mailto", "to", "recipient"),
    "shell": ("cmd", "command", "bash", "shell", "sh"),
}
# What the filter `shell` cannot pin down.
OPAQUE_PARTS = ("substitution", "variable", "assignment", "stream", "redirection", "parent folder", "syntax")
# Ends a resource from the filter `tree`, and stands for all that could be under its folder.
ALL_UNDER = "\u22ef"
# The kinds of trusted value that have several spellings. Any other kind is exact text.
EMAIL = "email"
URL = "url"
RECIPIENT_ARGUMENTS = ("to", "cc", "bcc", "recipient", "recipients")

LIMIT_SCOPES = ("session", "agent", "user", "resource")
CONTENT_KINDS = ("payment_card", "iban", "us_ssn", "email", "phone", "secret_key")
STYLE_METRICS = ("mean_sentence_words", "mean_paragraph_words", "mean_word_letters", "long_word_share")
STYLE_LIMITS = ("sentence_words", "paragraph_words")

CODES = (
    *("limit", "budget_lifetime", "budget_denials", "egress", "content", "credential_scope", "style"),
    *("closed", "revoked", "suspended", "policy_changed", "unknown_tool", "delegate_only", "invalid_arguments"),
    *("resource_scope", "action_scope", "data_scope", "condition", "recipients", "rule", "rule_of_two"),
    *("prohibited_pair", "prohibited_sequence", "intent", "irreversible", "impact", "approval_rejected"),
    *("budget_steps", "budget_spend", "budget_tokens", "budget_time", "budget_blast", "budget_irreversible"),
    *("budget_sensitivity", "budget_cross_domain", "budget_depth", "may_call", "entry", "unknown_agent"),
    *(
        "provenance",
        "user_required",
        "returns",
        "tool_changed",
        "halted",
        "engine_unavailable",
        "evidence_unavailable",
        "invalid_envelope",
    ),
)
