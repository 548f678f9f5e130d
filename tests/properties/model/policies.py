"""Which documents are in force, and where a tool's facts stand."""

KINDS = ("agent", "role", "global", "catalog")


def name_of(document):
    return next(f"{kind} {document[kind]}" for kind in KINDS if kind in document)


def setting(policy, section, key, default=None):
    return policy.get(section, {}).get(key, default)


def stated(policies, section, key):
    return [policy[section][key] for policy in policies if key in policy.get(section, {})]


class Manifests:
    def __init__(self, documents):
        self._documents = {name_of(document): document for document in documents}

    def agent(self, name):
        return self._documents[f"agent {name}"]

    def defining(self, name):
        return [document for key, document in self._documents.items() if key == f"agent {name}"]

    def at_hop(self, agent):
        layers = [document for document in self._documents.values() if "global" in document]
        roles = [self._documents[f"role {role}"] for role in self.agent(agent).get("roles", [])]
        return [*layers, self.agent(agent), *roles]

    def in_force(self, agents):
        """Each policy of a chain once, as (highest hop where it is in force, policy)."""
        highest = {}
        for hop, agent in enumerate(agents):
            for policy in self.at_hop(agent):
                highest.setdefault(name_of(policy), (hop, policy))
        return list(highest.values())

    def binds(self, agents):
        """For each policy in force, the agents of the chain at whose hop it is."""
        bound = {}
        for agent in agents:
            for policy in self.at_hop(agent):
                bound.setdefault(name_of(policy), set()).add(agent)
        return bound

    def limits(self, agent, tool):
        return self.agent(agent)["tools"][tool] or {}

    def facts(self, agent, tool):
        catalogs = [name for policy in self.at_hop(agent) for name in policy.get("catalogs", [])]
        entries = [self._documents[f"catalog {name}"]["tools"].get(tool, {}) for name in catalogs]
        return next(entry for entry in [*entries, self.limits(agent, tool)] if "props" in entry)
