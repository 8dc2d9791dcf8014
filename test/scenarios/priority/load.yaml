# Load breaks ties, maxLoad bars a host, and a host that cools down wakes what waits.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}}
- {type: provider.heartbeat, provider: h1, load: {cpu: 0.9}}
- {type: provider.heartbeat, provider: h2, load: {memory: 0.6}}
- {type: boot, workload: a, resources: {VCPU: 1}, expect: {placements: [{host: h2}]}}
- {type: policy.set, policy: {maxLoad: 0.5}}
- {type: boot, workload: b, resources: {VCPU: 1}, wait: true, expect: {status: waiting, reason: {funnel: [{rule: load}]}}}
- {type: provider.heartbeat, provider: h1, load: {cpu: 0.2}}
- {type: sim.expect, hosts: {b: [h1]}}
