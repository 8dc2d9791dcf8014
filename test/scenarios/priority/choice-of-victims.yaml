# The highest priority evicted is as low as can be, then the victims are as few, then the newest go.
- { type: provider.inventory, provider: h1, inventory: { VCPU: 4 } }
- { type: boot, workload: mid, resources: { VCPU: 4 }, priority: 2 }
- { type: provider.inventory, provider: h2, inventory: { VCPU: 4 } }
- { type: boot, workload: many, count: 4, resources: { VCPU: 1 }, priority: 1 }
- {
    type: boot,
    workload: a,
    resources: { VCPU: 2 },
    priority: 5,
    dryRun: true,
    expect: { evicts: [{ workload: many, instance: 2 }, { workload: many, instance: 3 }] },
  }
- { type: update, workload: mid, priority: 1 }
- {
    type: boot,
    workload: a,
    resources: { VCPU: 2 },
    priority: 5,
    dryRun: true,
    expect: { evicts: [{ workload: mid }] },
  }
- {
    type: boot,
    workload: a,
    resources: { VCPU: 1 },
    priority: 5,
    dryRun: true,
    expect: { evicts: [{ workload: many, instance: 3 }] },
  }
- {
    type: boot,
    workload: a,
    count: 2,
    resources: { VCPU: 1 },
    priority: 5,
    dryRun: true,
    expect: { evicts: [{ workload: mid }] },
  }
- { type: update, workload: mid, preemptible: false }
- { type: boot, workload: a, count: 2, resources: { VCPU: 4 }, priority: 5, expect: { status: refused } }
- { type: policy.set, policy: { preemption: false } }
- { type: boot, workload: a, resources: { VCPU: 1 }, priority: 5, expect: { status: refused } }
- { type: sim.expect, hosts: { mid: [h1], many: [h2, h2, h2, h2] } }
