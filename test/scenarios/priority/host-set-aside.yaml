# A host where different workloads keep failing takes nothing for a while, or until an operator enables it.
- { type: policy.set, policy: { maxHostFailures: 2, setAsideSeconds: 100, maxStartAttempts: 1 } }
- { type: provider.inventory, provider: h1, inventory: { VCPU: 8 } }
- { type: boot, workload: a, count: 2, resources: { VCPU: 1 } }
- { type: instance.failed, provider: h1, workload: a, instance: 0 }
- { type: instance.failed, provider: h1, workload: a, instance: 1 }
- { type: boot, workload: b, resources: { VCPU: 1 }, expect: { status: placed } }
- { type: instance.failed, provider: h1, workload: b, instance: 0 }
- {
    type: boot,
    workload: c,
    resources: { VCPU: 1 },
    wait: true,
    expect: { reason: { message: no host is up and enabled (h1 is set aside after failed starts) } },
  }
- { type: sim.advance, seconds: 100 }
- { type: boot, workload: d, resources: { VCPU: 1 }, expect: { status: placed } }
- { type: instance.failed, provider: h1, workload: c, instance: 0 }
- { type: instance.failed, provider: h1, workload: d, instance: 0 }
- { type: boot, workload: e, resources: { VCPU: 1 }, expect: { status: refused } }
- { type: provider.set, provider: h1, status: enabled }
- { type: boot, workload: e, resources: { VCPU: 1 }, expect: { status: placed } }
