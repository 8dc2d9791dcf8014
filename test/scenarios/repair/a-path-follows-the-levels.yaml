# A domain's path follows topologyLevels and an aggregate's zone. A key that isn't a level has no wider domain.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}, topology: {zone: a, row: x, rack: r1, feed: f}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}, topology: {zone: a, row: y, rack: r1, feed: f}}
- {type: boot, workload: one, resources: {VCPU: 1}, groups: [{name: g, policy: anti-affinity, level: rack}],
   expect: {placements: [{host: h1}]}}
- {type: boot, workload: two, resources: {VCPU: 1}, dryRun: true, groups: [{name: g, policy: anti-affinity, level: rack}],
   expect: {status: refused}}
- {type: policy.set, policy: {topologyLevels: [rack, row, zone]}}
- {type: boot, workload: two, resources: {VCPU: 1}, dryRun: true, groups: [{name: g, policy: anti-affinity, level: rack}],
   expect: {status: placed}}
- {type: policy.set, policy: {topologyLevels: null}}
- {type: boot, workload: two, resources: {VCPU: 1}, dryRun: true, groups: [{name: g, policy: anti-affinity, level: rack}],
   expect: {status: refused}}
- {type: aggregate.set, aggregate: b, providers: [h2], metadata: {availability_zone: b}}
- {type: boot, workload: two, resources: {VCPU: 1}, dryRun: true, groups: [{name: g, policy: anti-affinity, level: rack}],
   expect: {status: placed}}
- {type: boot, workload: fed, resources: {VCPU: 1}, count: 2, groups: [{name: f, policy: anti-affinity, level: feed}],
   expect: {status: refused}}
- {type: policy.set, policy: {topologyLevels: [rack, row, zone]}}
- {type: sim.fail, level: rack, name: a/x/r1}
- {type: sim.expect, hosts: {one: [h2]}}
