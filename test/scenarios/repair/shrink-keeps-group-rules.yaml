# After what is on a silent or draining host, a shrink gives up what breaks a rule most, one instance at a time.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 16}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 16}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 16}}
- {type: provider.inventory, provider: h4, inventory: {VCPU: 16}, ttlSeconds: 30}
- type: workload.adopt
  workload: spread
  groups: [{name: s, policy: anti-affinity, soft: true}]
  placements:
    - {instance: 0, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 1, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 2, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 3, host: h2, allocations: {h2: {VCPU: 1}}}
    - {instance: 4, host: h2, allocations: {h2: {VCPU: 1}}}
    - {instance: 5, host: h3, allocations: {h3: {VCPU: 1}}}
- {type: update, workload: spread, count: 3, expect: {placements: [{instance: 0}, {instance: 3}, {instance: 5}]}}
- type: workload.adopt
  workload: close
  groups: [{name: c, policy: affinity, soft: true}]
  placements:
    - {instance: 0, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 1, host: h2, allocations: {h2: {VCPU: 1}}}
    - {instance: 2, host: h2, allocations: {h2: {VCPU: 1}}}
    - {instance: 3, host: h3, allocations: {h3: {VCPU: 1}}}
    - {instance: 4, host: h2, allocations: {h2: {VCPU: 1}}}
- {type: update, workload: close, count: 3, expect: {placements: [{instance: 1}, {instance: 2}, {instance: 4}]}}
- type: workload.adopt
  workload: other
  groups: [{name: p, policy: partition, partition: x}]
  placements:
    - {instance: 0, host: h1, allocations: {h1: {VCPU: 1}}}
- type: workload.adopt
  workload: part
  groups: [{name: p, policy: partition, partition: y}]
  placements:
    - {instance: 0, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 1, host: h2, allocations: {h2: {VCPU: 1}}}
- {type: update, workload: part, count: 1, expect: {placements: [{instance: 1}]}}
- type: workload.adopt
  workload: silent
  groups: [{name: q, policy: anti-affinity}]
  placements:
    - {instance: 0, host: h4, allocations: {h4: {VCPU: 1}}}
    - {instance: 1, host: h1, allocations: {h1: {VCPU: 1}}}
    - {instance: 2, host: h1, allocations: {h1: {VCPU: 1}}}
- {type: sim.advance, seconds: 60}
- {type: update, workload: silent, count: 2, expect: {placements: [{instance: 1}, {instance: 2}]}}
- {type: boot, workload: pinned, resources: {VCPU: 1}, count: 2, movable: false, hosts: {only: [h2, h3]}, groups: [{name: z, policy: anti-affinity}], expect: {placements: [{host: h3}, {host: h2}]}}
- {type: provider.set, provider: h3, status: draining}
- {type: update, workload: pinned, count: 1, expect: {placements: [{instance: 1}]}}
