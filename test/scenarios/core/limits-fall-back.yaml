# An aggregate's limit wins even above the global one; leaving it brings that back, and evicts nobody.
- {type: policy.set, policy: {maxInstancesPerHost: 1}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: aggregate.set, aggregate: dense, providers: [h1], metadata: {max_instances_per_host: 3}}
- {type: boot, workload: a, count: 2, resources: {VCPU: 1}, expect: {status: placed}}
- {type: aggregate.set, aggregate: dense, removeProviders: [h1]}
- {type: boot, workload: b, resources: {VCPU: 1}, expect: {reason: {code: no-capacity, funnel: [{rule: instance-limit}]}}}
- {type: policy.set, policy: {maxInstancesPerHost: null}}
- {type: boot, workload: b, count: 2, resources: {VCPU: 1}, expect: {status: placed}}
- {type: sim.expect, hosts: {a: [h1, h1], b: [h1, h1]}}
