# For ten minutes a repeated id gets the same refusal, even if the boot would now fit. Ids are scoped to their workload.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 1}}
- {type: boot, id: r1, workload: a, resources: {VCPU: 2}, expect: {reason: {code: no-match}}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: sim.advance, seconds: 599}
- {type: boot, id: r1, workload: a, resources: {vcpu: 2, DISK_GB: 0}, count: 1, expect: {repeat: true, reason: {code: no-match}}}
- {type: release, id: r1, workload: a, expect: {reason: {code: conflict}}}
- {type: boot, id: r1, workload: b, resources: {VCPU: 2}, expect: {status: placed}}
- {type: sim.advance, seconds: 2}
- {type: boot, id: r1, workload: a, resources: {VCPU: 2}, expect: {status: placed}}
