# The rack that holds all of a boot is found even when its hosts rank last, and later members must follow.
- {type: provider.inventory, provider: a1, inventory: {VCPU: 11}, topology: {rack: a}}
- {type: provider.inventory, provider: b1, inventory: {VCPU: 10}, topology: {rack: b}}
- {type: provider.inventory, provider: c1, inventory: {VCPU: 8}, topology: {rack: c}}
- {type: provider.inventory, provider: c2, inventory: {VCPU: 4}, topology: {rack: c}}
- {type: provider.inventory, provider: loose, inventory: {VCPU: 64}}
- {type: boot, workload: mpi, count: 4, resources: {VCPU: 4}, groups: [{name: mpi, policy: affinity, level: rack}], expect: {reason: {code: no-capacity}}}
- {type: boot, workload: mpi, count: 3, resources: {VCPU: 4}, groups: [{name: mpi, policy: affinity, level: rack}]}
- {type: boot, workload: late, resources: {VCPU: 1}, groups: [{name: mpi, policy: affinity, level: rack}], expect: {reason: {code: no-capacity}}}
- {type: sim.expect, hosts: {mpi: [c1, c1, c2]}}
