# db goes along with app's resize, and evicts rival from another host of the rack for its anti-affinity.
- {type: provider.inventory, provider: a1, inventory: {VCPU: 2}, topology: {rack: a}}
- {type: boot, workload: app, priority: 9, resources: {VCPU: 1}, groups: [{name: g, policy: affinity}]}
- {type: boot, workload: db, priority: 9, resources: {VCPU: 1}, groups: [{name: g, policy: affinity}, {name: x, policy: anti-affinity, level: rack}]}
- {type: provider.inventory, provider: b2, inventory: {FOO: 1}, topology: {rack: b}}
- {type: boot, workload: rival, resources: {FOO: 1}, groups: [{name: x, policy: anti-affinity, level: rack}]}
- {type: provider.inventory, provider: b1, inventory: {VCPU: 8}, topology: {rack: b}}
- {type: sim.ack}
- {type: resize, workload: app, resources: {VCPU: 4}, expect: {moves: [{workload: app}, {workload: db, startsAfter: [c3]}]}}
