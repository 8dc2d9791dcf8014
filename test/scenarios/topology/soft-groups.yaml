# A soft rule outweighs the strategy, and gives way, as little as it can, when it can't hold.
- {type: policy.set, policy: {strategy: pack}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}}
- {type: boot, workload: apart, count: 4, resources: {VCPU: 1}, groups: [{name: apart, policy: anti-affinity, soft: true}]}
- {type: boot, workload: close, count: 3, resources: {VCPU: 1}, groups: [{name: close, policy: affinity, soft: true}]}
- {type: boot, workload: spill, count: 4, resources: {VCPU: 1}, groups: [{name: close, policy: affinity, soft: true}]}
- {type: sim.expect, hosts: {apart: [h1, h1, h2, h2], close: [h2, h2, h2], spill: [h1, h2, h2, h2]}}
