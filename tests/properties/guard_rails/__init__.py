"""Random manifests with guard rails, and random scripts of several sessions on one store."""
