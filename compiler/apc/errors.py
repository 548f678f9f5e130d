"""The errors that apc raises on purpose."""


class ApcError(Exception):
    """An error whose message is meant for a person."""


class InvalidInput(ApcError, ValueError):
    """The caller gave something that cannot be used."""


class NotFound(ApcError, LookupError):
    """No session, decision or approval request has this id."""


class Conflict(ApcError):
    """The thing exists, but its state rules this action out."""


class Forbidden(ApcError):
    """This token or this reviewer may not do that."""


class Unavailable(ApcError):
    """The surroundings failed."""


class OpaUnavailable(Unavailable):
    """OPA cannot be found, started or reached, or its answer is unusable."""


class SidecarUnavailable(Unavailable):
    """The sidecar cannot be reached over HTTP, or its answer is unusable."""


class StoreError(Unavailable):
    """The store cannot be opened, read or written."""


class OutOfReach(Exception):
    """An analysis gave up. The message says at which limit."""
