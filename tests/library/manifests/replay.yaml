agent: replaying
catalogs: [desk]
session: {on_policy_change: replay}
resources: {"doc:**": {blast: 0.1}}
prohibited_sequences: [[read, note]]
tools: {note: , read: }
