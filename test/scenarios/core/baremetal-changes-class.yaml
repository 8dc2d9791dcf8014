# A node in use takes no second instance when its class changes or it turns into an ordinary host.
- {type: policy.set, policy: {limitCapacity: false}}
- {type: provider.inventory, provider: bm1, baremetal: gold}
- {type: boot, workload: a, resources: {CUSTOM_GOLD: 1}, expect: {status: placed}}
- {type: provider.inventory, provider: bm1, baremetal: silver}
- {type: boot, workload: b, resources: {CUSTOM_SILVER: 1}, expect: {reason: {code: no-capacity}}}
- {type: provider.inventory, provider: bm1, inventory: {VCPU: 8}}
- {type: boot, workload: c, resources: {VCPU: 1}, expect: {reason: {code: no-capacity}}}
- {type: release, workload: a}
- {type: boot, workload: c, count: 2, resources: {VCPU: 1}, expect: {status: placed}}
