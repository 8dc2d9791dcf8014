# A silent zone is evacuated only if another zone is well.
- {type: policy.set, policy: {evacuateAfterSeconds: 60}}
- {type: provider.inventory, provider: a1, inventory: {VCPU: 8}, topology: {zone: a}, ttlSeconds: 30}
- {type: provider.inventory, provider: a2, inventory: {VCPU: 8}, topology: {zone: a}, ttlSeconds: 30}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
- type: workload.adopt
  workload: web
  placements:
    - {instance: 0, host: a1, allocations: {a1: {VCPU: 1}}}
- {type: sim.advance, seconds: 900}
- {type: sim.expect, hosts: {web: [a1]}}
