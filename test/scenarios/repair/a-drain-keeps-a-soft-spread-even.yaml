# A member that is moving counts only where it is going.
- {type: provider.inventory, provider: a1, inventory: {VCPU: 99}, topology: {zone: a}}
- {type: provider.inventory, provider: b, inventory: {VCPU: 30}, topology: {zone: b}}
- {type: boot, workload: web, resources: {VCPU: 1}, count: 8, groups: [{name: g, policy: anti-affinity, level: zone, soft: true}]}
- {type: sim.ack}
- {type: provider.inventory, provider: a2, inventory: {VCPU: 30}, topology: {zone: a}}
- {type: provider.set, provider: a1, status: draining}
- {type: sim.ack}
- {type: sim.ack}
- {type: sim.expect, hosts: {web: [a2, a2, a2, a2, b, b, b, b]}}
