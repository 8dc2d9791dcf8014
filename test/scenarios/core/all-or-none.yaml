# A boot of several takes all or nothing; instances are released singly, and the name is free after the last.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 3}}
- {type: boot, workload: a, count: 4, resources: {VCPU: 1}, expect: {reason: {code: no-capacity}}}
- {type: boot, workload: a, count: 3, resources: {VCPU: 1}, expect: {status: placed}}
- {type: release, workload: a, instances: [0, 2, 7], expect: {status: released}}
- {type: boot, workload: a, count: 3, resources: {VCPU: 1}, expect: {placements: [{instance: 1}]}}
- {type: boot, workload: a, resources: {VCPU: 3}, expect: {reason: {code: conflict}}}
- {type: release, workload: a, instances: [1]}
- {type: boot, workload: a, resources: {VCPU: 3}, expect: {status: placed}}
