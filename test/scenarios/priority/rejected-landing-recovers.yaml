# A wait is placed on a host that is fenced before the claim is checked. The eviction that assumed that claim is decided
# again, and does not keep conflicting with the placement that assumes the eviction.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 2}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 2}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 2}}
- {type: boot, workload: web, count: 3, resources: {VCPU: 1}, priority: 1}
- {type: boot, workload: job, resources: {VCPU: 2}, wait: true}
- type: sim.batch
  messages:
    - {type: provider.set, provider: h2, status: fenced}
    - {type: provider.inventory, provider: h3, inventory: {VCPU: 3}}
    - {type: provider.set, provider: h1, status: fenced}
- {type: sim.expect, hosts: {web: [h3, h3, h3], job: []}}
