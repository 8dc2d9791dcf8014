- { type: provider.inventory, provider: h1, inventory: { VCPU: 8 } }
- { type: boot, workload: one, resources: { VCPU: 1 } }
- { type: boot, workload: two, resources: { VCPU: 2 } }
- { type: boot, workload: five, resources: { VCPU: 5 } }
- { type: boot, workload: too-big, resources: { VCPU: 9 }, priority: 9, expect: { status: refused } }
- { type: boot, workload: gang, count: 2, resources: { VCPU: 5 }, priority: 9, expect: { status: refused } }
- { type: boot, workload: equal, resources: { VCPU: 1 }, expect: { status: refused } }
- { type: sim.expect, hosts: { one: [h1], two: [h1], five: [h1] } }
- {
    type: boot,
    workload: urgent,
    resources: { VCPU: 5 },
    priority: 9,
    expect: { status: placed, evicts: [{ workload: five }] },
  }
- { type: provider.inventory, provider: h2, inventory: { VCPU: 2 } }
- { type: boot, workload: polite, resources: { VCPU: 2 }, priority: 9 }
- { type: sim.expect, hosts: { one: [h1], two: [h1], urgent: [h1], polite: [h2], five: [] } }
