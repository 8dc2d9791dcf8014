# The newcomer loses its host before it may start. The share that it keeps is still the room of a running victim.
- {type: provider.inventory, provider: h1, inventory: {CUSTOM_OLD: 1}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 1}}
- {type: provider.inventory, provider: pool, shared: true, inventory: {DISK_GB: 100}}
- {type: aggregate.set, aggregate: a, providers: [h1, h2, h3, pool]}
- {type: boot, workload: victim, resources: {CUSTOM_OLD: 1, DISK_GB: 100}}
- type: boot
  workload: urgent
  resources: {VCPU: 1, DISK_GB: 100}
  priority: 9
  expect: {placements: [{host: h2, startsAfter: [c1]}]}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 1}}
- {type: provider.set, provider: h2, status: fenced}
- {type: update, workload: urgent, expect: {placements: [{host: h3, startsAfter: [c1]}]}}
