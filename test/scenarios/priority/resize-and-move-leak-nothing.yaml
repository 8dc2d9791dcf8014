- { type: provider.inventory, provider: h1, inventory: { VCPU: 8 } }
- { type: boot, workload: a, resources: { VCPU: 6 } }
- { type: sim.ack }
- {
    type: resize,
    workload: a,
    resources: { VCPU: 8 },
    expect: { status: placed, placements: [{ allocations: { h1: { VCPU: 8 } } }] },
  }
- { type: provider.inventory, provider: h2, inventory: { VCPU: 8 } }
- { type: move, workload: a, expect: { status: moving, moves: [{ from: h1, to: h2 }] } }
- { type: boot, workload: b, resources: { VCPU: 1 }, expect: { status: refused } }
- { type: release, workload: a }
- { type: instance.failed, provider: h2, workload: a, instance: 0 }
- { type: boot, workload: c, count: 2, resources: { VCPU: 8 }, expect: { status: placed } }
