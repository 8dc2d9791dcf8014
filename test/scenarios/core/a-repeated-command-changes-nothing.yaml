# A late retry of a command must not undo a newer one.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: provider.set, id: off, provider: h1, status: fenced}
- {type: provider.set, id: on, provider: h1, status: enabled}
- {type: boot, workload: a, resources: {VCPU: 1}, expect: {status: placed}}
- {type: provider.set, id: off, provider: h1, status: fenced, expect: {status: applied, repeat: true}}
- {type: sim.expect, hosts: {a: [h1]}}
- {type: provider.set, id: off, provider: h1, status: disabled, expect: {status: refused, reason: {code: conflict}}}

- {type: policy.set, id: low, policy: {maxInstancesPerHost: 1}}
- {type: policy.set, id: high, policy: {maxInstancesPerHost: 9}}
- {type: policy.set, id: low, policy: {maxInstancesPerHost: 1}, expect: {status: applied, repeat: true}}
- {type: boot, workload: b, resources: {VCPU: 1}, expect: {status: placed}}

# A refusal is repeated too, although the command would now succeed.
- {type: provider.delete, id: gone, provider: h1, expect: {reason: {code: in-use}}}
- {type: release, workload: a}
- {type: release, workload: b}
- {type: provider.delete, id: gone, provider: h1, expect: {reason: {code: in-use}, repeat: true}}

# An adoption is not made again after its workload was released.
- &adopt {type: workload.adopt, id: old, workload: c, placements: [{instance: 0, host: h1, allocations: {h1: {VCPU: 1}}}]}
- {type: release, id: old, workload: c, expect: {status: released, instances: [0]}}
- {<<: *adopt, expect: {repeat: true}}
- {type: sim.expect, hosts: {c: []}}

# An id belongs to what the command is about, and a batch's to its tenant.
- {type: aggregate.set, id: same, aggregate: one, expect: {status: applied}}
- {type: aggregate.set, id: same, aggregate: two, expect: {status: applied}}
- {type: batch, id: same, tenant: x, boots: [{workload: x1, resources: {VCPU: 1}, expect: {status: placed}}]}
- {type: batch, id: same, tenant: y, boots: [{workload: y1, resources: {VCPU: 1}, expect: {status: placed}}]}
