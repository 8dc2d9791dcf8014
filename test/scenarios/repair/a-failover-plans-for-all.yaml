# A small instance of a higher priority leaves the only room of a large one alone, as it has another.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- {type: boot, workload: small, resources: {VCPU: 2}, priority: 5}
- {type: boot, workload: large, resources: {VCPU: 6}, preemptible: false}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 6}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 2}}
- {type: provider.set, provider: h1, status: fenced}
- {type: sim.expect, hosts: {large: [h2], small: [h3]}}
