- {type: provider.inventory, provider: h1, inventory: {VCPU: 16}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 4}}
- {type: boot, workload: large, resources: {VCPU: 16}, preemptible: false}
- {type: policy.set, policy: {spare: {level: host}}, expect: {status: applied}}
# Nothing could restart the large one. What doesn't make that worse is admitted.
- {type: boot, workload: a, resources: {VCPU: 4}, preemptible: false, expect: {status: placed}}
- {type: boot, workload: b, resources: {VCPU: 4}, preemptible: false, expect: {reason: {code: no-capacity}}}
- {type: resize, workload: large, resources: {VCPU: 15}, expect: {status: placed}}
- {type: boot, workload: c, resources: {VCPU: 4}, dryRun: true, expect: {status: placed}}
# Without preemption nothing gives way, so room is kept for all.
- {type: policy.set, policy: {preemption: false}}
- {type: boot, workload: c, resources: {VCPU: 4}, expect: {reason: {code: no-capacity}}}
- {type: policy.set, policy: {spare: null}}
- {type: boot, workload: c, resources: {VCPU: 4}, expect: {status: placed}}
