# One failure would release the instance and set its host aside, so the stops below count as none.
- {type: policy.set, policy: {maxStartAttempts: 1, maxHostFailures: 1}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 1}}
- {type: boot, workload: a, tenant: t, resources: {VCPU: 1}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 1}}
# It is not moving yet.
- {type: instance.stopped, provider: h1, workload: a, instance: 0, claim: c1}
- {type: move, workload: a, expect: {moves: [{to: h2, claim: c2}]}}
# None of these names the source.
- {type: instance.stopped, provider: h2, workload: a, instance: 0, claim: c2}
- {type: instance.stopped, provider: h2, workload: a, instance: 0, claim: c1}
- {type: instance.stopped, provider: h1, workload: a, instance: 0, claim: c9}
- {type: instance.stopped, provider: h1, workload: a, tenant: other, instance: 0, claim: c1}
- {type: instance.stopped, provider: h1, claim: c1}
- {type: sim.expect, hosts: {a: [h1]}}
- {type: instance.stopped, provider: h1, workload: a, tenant: t, instance: 0, claim: c1}
- {type: sim.expect, hosts: {a: [h2]}}
- {type: provider.set, provider: h2, status: draining}
- {type: instance.stopped, provider: h2, workload: a, instance: 0, claim: c2}
- {type: sim.expect, hosts: {a: [h1]}}
