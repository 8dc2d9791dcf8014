# The best host shares a rack with one of the others and a power feed with the second, so it is left out.
- {type: provider.inventory, provider: best, inventory: {VCPU: 64}, topology: {rack: a, feed: x}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}, topology: {rack: a, feed: y}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}, topology: {rack: b, feed: x}}
- type: boot
  workload: db
  count: 2
  resources: {VCPU: 1}
  groups: [{name: racks, policy: anti-affinity, level: rack}, {name: feeds, policy: anti-affinity, level: feed}]
- {type: sim.expect, hosts: {db: [h1, h2]}}
