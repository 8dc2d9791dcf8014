# `near` fills the provider's host, then its rack, then its zone, by the levels that the policy names.
- {type: provider.inventory, provider: own, inventory: {VCPU: 1}, topology: {rack: a, zone: east}, children: [{provider: disk}]}
- {type: provider.inventory, provider: rack, inventory: {VCPU: 1}, topology: {rack: a, zone: east}}
- {type: provider.inventory, provider: zone, inventory: {VCPU: 1}, topology: {rack: b, zone: east}}
- {type: provider.inventory, provider: far, inventory: {VCPU: 64}, topology: {rack: c, zone: west}}
- {type: boot, workload: a, count: 4, resources: {VCPU: 1}, near: [disk], dryRun: true, expect: {placements: [{host: own}, {host: rack}, {host: zone}, {host: far}]}}
- {type: policy.set, policy: {topologyLevels: [rack]}}
- {type: boot, workload: a, count: 3, resources: {VCPU: 1}, near: [disk], expect: {placements: [{host: own}, {host: rack}, {host: far}]}}
- {type: boot, workload: b, resources: {VCPU: 1}, near: [dsik], expect: {reason: {code: unknown-provider}}}
