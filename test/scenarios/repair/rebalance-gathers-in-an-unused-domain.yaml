# Neither of its zones holds the group, but a third does.
- {type: provider.inventory, provider: a, inventory: {VCPU: 2}, topology: {zone: a}}
- {type: provider.inventory, provider: b, inventory: {VCPU: 2}, topology: {zone: b}}
- {type: provider.inventory, provider: c, inventory: {VCPU: 4}, topology: {zone: c}}
- type: workload.adopt
  workload: db
  groups: [{name: db, policy: affinity, level: zone, soft: true}]
  placements:
    - {instance: 0, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 1, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 2, host: b, allocations: {b: {VCPU: 1}}}
    - {instance: 3, host: b, allocations: {b: {VCPU: 1}}}
  expect: {status: applied}
- {type: rebalance, goal: spread, expect: {status: moving}}
- {type: sim.ack}
- {type: sim.expect, hosts: {db: [c, c, c, c]}}
