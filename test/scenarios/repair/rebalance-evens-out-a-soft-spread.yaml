# More members than zones: the spread becomes even, and no goal makes it uneven, however light its weight.
- {type: policy.set, policy: {costs: {group: 0.01}}}
- {type: provider.inventory, provider: a, inventory: {VCPU: 64}, topology: {zone: a}}
- {type: provider.inventory, provider: b, inventory: {VCPU: 4}, topology: {zone: b}}
- {type: provider.inventory, provider: c, inventory: {VCPU: 4}, topology: {zone: c}}
- type: workload.adopt
  workload: web
  groups: [{name: web, policy: anti-affinity, level: zone, soft: true}]
  placements:
    - {instance: 0, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 1, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 2, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 3, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 4, host: a, allocations: {a: {VCPU: 1}}}
    - {instance: 5, host: a, allocations: {a: {VCPU: 1}}}
  expect: {status: applied}
- {type: rebalance, goal: pack, expect: {status: moving}}
- {type: sim.ack}
- {type: sim.expect, hosts: {web: [a, a, b, b, c, c]}}
- {type: rebalance, goal: pack, expect: {status: applied}}
- {type: rebalance, goal: spread, expect: {status: applied}}
