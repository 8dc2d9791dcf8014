# The first boot alone would choose the host that is too small for both. Together they may also evict.
- {type: policy.set, policy: {strategy: pack}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 2}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 6}}
- type: batch
  boots:
    - {workload: app, resources: {VCPU: 2}, groups: [{name: pair, policy: affinity}]}
    - {workload: cache, resources: {VCPU: 4}, groups: [{name: pair, policy: affinity}]}
- {type: sim.expect, hosts: {app: [h2], cache: [h2]}}
- type: batch
  boots:
    - {workload: x, priority: 1, resources: {VCPU: 2}, groups: [{name: xy, policy: affinity}]}
    - {workload: y, priority: 1, resources: {VCPU: 3}, groups: [{name: xy, policy: affinity}]}
- {type: sim.expect, hosts: {x: [h2], y: [h2], app: [], cache: []}}
