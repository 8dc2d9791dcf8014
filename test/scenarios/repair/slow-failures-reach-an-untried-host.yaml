# The delay of h1 ends while the instance fails on h2, and h3 still goes first.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 8}}
- {type: boot, workload: web, resources: {VCPU: 1}}
- {type: instance.failed, provider: h1, workload: web, instance: 0}
- {type: sim.advance, seconds: 600}
- {type: instance.failed, provider: h2, workload: web, instance: 0}
- {type: sim.expect, hosts: {web: [h3]}}
