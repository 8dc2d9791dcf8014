# A host that reports more than maxLoad takes nothing new, however small the step that crosses it.
- {type: policy.set, policy: {maxLoad: 0.8}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: provider.heartbeat, provider: h1, load: {cpu: 0.1, memory: 0.8}}
- {type: boot, workload: a, resources: {VCPU: 1}, expect: {status: placed}}
- {type: provider.heartbeat, provider: h1, load: {cpu: 0.1, memory: 0.81}}
- {type: boot, workload: b, resources: {VCPU: 1}, expect: {reason: {code: no-capacity, funnel: [{rule: load}]}}}
