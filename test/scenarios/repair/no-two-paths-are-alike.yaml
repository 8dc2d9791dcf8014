# Slashes in names, and missing levels, don't make two racks one.
- {type: policy.set, policy: {topologyLevels: [rack, row, zone]}}
- {type: provider.inventory, provider: h0, inventory: {VCPU: 1}, topology: {zone: a, row: b, rack: c}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 1}, topology: {row: a/b, rack: c}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 1}, topology: {row: a, rack: b/c}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 1}, topology: {rack: a/b/c}}
- {type: provider.inventory, provider: h4, inventory: {VCPU: 1}, topology: {zone: a, rack: c}}
- {type: provider.inventory, provider: h5, inventory: {VCPU: 1}, topology: {row: a, rack: c}}
- {type: provider.inventory, provider: h6, inventory: {VCPU: 1}, topology: {rack: c}}
- {type: boot, workload: apart, resources: {VCPU: 1}, count: 7, groups: [{name: g, policy: anti-affinity, level: rack}],
   expect: {status: placed}}
