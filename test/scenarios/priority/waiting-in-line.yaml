# Waits are served by priority and arrival, block nothing that fits, and end with a release or a timeout.
- {
    type: boot,
    workload: huge,
    resources: { VCPU: 64 },
    priority: 9,
    wait: true,
    expect: { status: waiting, reason: { code: no-match } },
  }
- { type: boot, workload: first, resources: { VCPU: 2 }, wait: true }
- { type: boot, workload: cancelled, resources: { VCPU: 2 }, wait: true }
- { type: boot, workload: second, resources: { VCPU: 2 }, wait: true }
- { type: boot, workload: urgent, resources: { VCPU: 2 }, priority: 1, wait: true }
- { type: boot, id: b1, workload: brief, resources: { VCPU: 2 }, wait: 30 }
- {
    type: boot,
    id: b1,
    workload: brief,
    resources: { VCPU: 2 },
    wait: 30,
    expect: { status: waiting, repeat: true },
  }
- { type: release, workload: cancelled, expect: { status: released, instances: [0] } }
- { type: provider.inventory, provider: h1, inventory: { VCPU: 4 } }
- { type: sim.expect, hosts: { urgent: [h1], first: [h1], second: [] } }
- { type: sim.advance, seconds: 31 }
- {
    type: boot,
    id: b1,
    workload: brief,
    resources: { VCPU: 2 },
    wait: 30,
    expect: { status: refused, reason: { code: timeout }, repeat: true },
  }
- { type: provider.inventory, provider: h1, inventory: { VCPU: 16 } }
- { type: sim.expect, hosts: { second: [h1], cancelled: [], brief: [], huge: [] } }
