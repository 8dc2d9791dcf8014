# An instance that fails to start goes elsewhere, waits when it can't, and is given up in the end.
- { type: provider.inventory, provider: h1, inventory: { VCPU: 4 } }
- { type: provider.inventory, provider: h2, inventory: { VCPU: 4 } }
- { type: boot, workload: a, resources: { VCPU: 1 } }
- { type: instance.failed, provider: h1, workload: a, instance: 0, claim: c1, message: no such image }
- { type: instance.failed, provider: h1, workload: a, instance: 0, claim: c1 }
- { type: sim.expect, hosts: { a: [h2] } }
- { type: instance.failed, provider: h2, workload: a, instance: 0 }
- {
    type: boot,
    workload: a,
    resources: { VCPU: 1 },
    expect: { status: waiting, reason: { code: start-failed } },
  }
- { type: provider.inventory, provider: h3, inventory: { VCPU: 4 } }
- { type: instance.failed, provider: h3, workload: a, instance: 0 }
- { type: update, workload: a, expect: { reason: { code: unknown-workload } } }
