# A resize keeps its devices, may always shrink, and is forgotten when its move fails.
- {
    type: provider.inventory,
    provider: h1,
    inventory: { VCPU: 4 },
    children: [{ provider: g0, inventory: { GPU: 1 } }, { provider: g1, inventory: { GPU: 1 } }],
  }
- { type: boot, workload: other, parts: [{ resources: { GPU: 1 } }] }
- { type: boot, workload: a, resources: { VCPU: 4 }, parts: [{ resources: { GPU: 1 } }] }
- { type: release, workload: other }
- {
    type: provider.inventory,
    provider: h1,
    inventory: { VCPU: 2 },
    children: [{ provider: g0, inventory: { GPU: 1 } }, { provider: g1, inventory: { GPU: 1 } }],
  }
- {
    type: resize,
    workload: a,
    resources: { VCPU: 3 },
    expect: { status: placed, placements: [{ allocations: { h1: { VCPU: 3 }, g1: { GPU: 1 } } }] },
  }
- { type: resize, workload: a, resources: { VCPU: 8 }, expect: { status: refused } }
- { type: provider.inventory, provider: h2, inventory: { VCPU: 8, GPU: 1 } }
- {
    type: resize,
    workload: a,
    resources: { VCPU: 8 },
    expect: { status: moving, moves: [{ to: h2, allocations: { h2: { VCPU: 8, GPU: 1 } } }] },
  }
- { type: instance.failed, provider: h2, workload: a, instance: 0 }
- {
    type: boot,
    workload: a,
    resources: { VCPU: 3 },
    parts: [{ resources: { GPU: 1 } }],
    expect: { status: placed, placements: [{ host: h1 }] },
  }
- { type: resize, workload: a, resources: { VCPU: 8 } }
- { type: sim.ack }
- {
    type: boot,
    workload: a,
    resources: { VCPU: 8 },
    parts: [{ resources: { GPU: 1 } }],
    expect: { status: placed, placements: [{ host: h2 }] },
  }
