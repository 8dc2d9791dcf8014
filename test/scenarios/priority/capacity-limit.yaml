# The higher priority runs, the lower one stops, and it runs again when there is room.
- { type: provider.inventory, provider: node1, inventory: { CAPACITY: 100 } }
- { type: boot, workload: dummy1, resources: { CAPACITY: 60 }, priority: 1, expect: { status: placed } }
- {
    type: boot,
    workload: dummy0,
    resources: { CAPACITY: 90 },
    priority: 2,
    expect: { status: placed, evicts: [{ workload: dummy1 }] },
  }
- { type: sim.expect, hosts: { dummy0: [node1], dummy1: [] } }
- { type: provider.inventory, provider: node2, inventory: { CAPACITY: 60 } }
- { type: sim.expect, hosts: { dummy0: [node1], dummy1: [node2] } }
