# Two silent zones of three are a lost network. One silent zone and one more host are not.
- {type: policy.set, policy: {evacuateAfterSeconds: 60}}
- {type: provider.inventory, provider: a1, inventory: {VCPU: 8}, topology: {zone: a}, ttlSeconds: 30}
- {type: provider.inventory, provider: a2, inventory: {VCPU: 8}, topology: {zone: a}, ttlSeconds: 30}
- {type: provider.inventory, provider: b1, inventory: {VCPU: 8}, topology: {zone: b}, ttlSeconds: 30}
- {type: provider.inventory, provider: b2, inventory: {VCPU: 8}, topology: {zone: b}, ttlSeconds: 30}
- {type: provider.inventory, provider: c1, inventory: {VCPU: 8}, topology: {zone: c}}
- {type: provider.inventory, provider: c2, inventory: {VCPU: 8}, topology: {zone: c}}
- type: workload.adopt
  workload: web
  placements:
    - {instance: 0, host: a1, allocations: {a1: {VCPU: 1}}}
- {type: sim.advance, seconds: 900}
- {type: sim.expect, hosts: {web: [a1]}}
- {type: provider.inventory, provider: b2, inventory: {VCPU: 8}, topology: {zone: b}}
- {type: provider.set, provider: b2, status: disabled}
- {type: sim.advance, seconds: 60}
- {type: sim.expect, hosts: {web: [c1]}}
