# The drain has already found no host for the instances when their own host shrinks.
- {type: policy.set, policy: {overCapacity: shed}}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: a, count: 2, resources: {VCPU: 2}}
- {type: provider.set, provider: h1, status: draining}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 2}}
- {type: sim.expect, hosts: {a: [h1]}}
