# Room is held on one host only, yields to a higher priority, and moves on when that host never empties.
- { type: provider.inventory, provider: h1, inventory: { VCPU: 4 } }
- { type: provider.inventory, provider: h2, inventory: { VCPU: 4 } }
- { type: boot, workload: forever, resources: { VCPU: 1 }, hosts: { only: [h1] } }
- { type: boot, workload: jobs, count: 2, resources: { VCPU: 1 }, hosts: { only: [h2] } }
- { type: boot, workload: large, resources: { VCPU: 4 }, wait: true }
- { type: sim.advance, seconds: 301 }
- { type: boot, workload: s, resources: { VCPU: 2 }, dryRun: true, expect: { placements: [{ host: h2 }] } }
- { type: boot, workload: s, resources: { VCPU: 3 }, dryRun: true, expect: { status: refused } }
- {
    type: boot,
    workload: s,
    resources: { VCPU: 3 },
    priority: 1,
    dryRun: true,
    expect: { placements: [{ host: h1 }] },
  }
- { type: sim.advance, seconds: 300 }
- { type: boot, workload: s, resources: { VCPU: 1 }, dryRun: true, expect: { placements: [{ host: h1 }] } }
- { type: provider.set, provider: h2, status: disabled }
- { type: boot, workload: s, resources: { VCPU: 1 }, dryRun: true, expect: { status: refused } }
- { type: provider.set, provider: h2, status: enabled }
- { type: release, workload: jobs }
- { type: sim.expect, hosts: { large: [h2] } }
