# Growth takes the lowest free numbers, shrinking releases the highest, and a refused update changes nothing.
- { type: provider.inventory, provider: h1, inventory: { VCPU: 4 } }
- { type: boot, workload: a, count: 3, resources: { VCPU: 1 }, tenant: acme }
- { type: release, workload: a, instances: [1] }
- {
    type: update,
    workload: a,
    count: 4,
    expect: { placements: [{ instance: 0 }, { instance: 1 }, { instance: 2 }, { instance: 3 }] },
  }
- { type: update, workload: a, count: 5, priority: 9, expect: { status: refused } }
- { type: update, workload: a, count: 1, tenant: other, expect: { reason: { code: forbidden } } }
- { type: update, workload: a, count: 2, expect: { placements: [{ instance: 0 }, { instance: 1 }] } }
- { type: boot, workload: b, resources: { VCPU: 1 }, priority: 1 }
- { type: update, workload: b, count: 3, expect: { status: placed, evicts: [{ workload: a, instance: 1 }] } }
- {
    type: boot,
    workload: a,
    count: 2,
    resources: { VCPU: 1 },
    tenant: acme,
    expect: { status: waiting, instances: [1], reason: { code: preempted } },
  }
- { type: update, workload: a, count: 0, expect: { status: released, instances: [0, 1] } }
