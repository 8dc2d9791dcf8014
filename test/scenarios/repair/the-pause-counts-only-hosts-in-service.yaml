# Fenced and evacuated hosts count neither as down nor as part of the cell.
- {type: policy.set, policy: {evacuateAfterSeconds: 60}}
- {type: provider.inventory, provider: f1, inventory: {VCPU: 8}, ttlSeconds: 30}
- {type: provider.inventory, provider: f2, inventory: {VCPU: 8}, ttlSeconds: 30}
- {type: provider.inventory, provider: f3, inventory: {VCPU: 8}, ttlSeconds: 30}
- {type: provider.inventory, provider: f4, inventory: {VCPU: 8}, ttlSeconds: 30}
- {type: provider.set, providers: [f1, f2, f3, f4], status: fenced}
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8}, ttlSeconds: 30}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8}, ttlSeconds: 200}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 8}, ttlSeconds: 400}
- {type: provider.inventory, provider: h4, inventory: {VCPU: 8}, ttlSeconds: 400}
- {type: provider.inventory, provider: h5, inventory: {VCPU: 1}}
- {type: boot, workload: a, resources: {VCPU: 1}, hosts: {only: [h1, h2, h5]}, expect: {placements: [{host: h1}]}}
- {type: sim.advance, seconds: 100}
- {type: sim.expect, hosts: {a: [h2]}}
- {type: sim.advance, seconds: 200}
- {type: sim.expect, hosts: {a: [h5]}}
- type: workload.adopt
  workload: b
  placements:
    - {instance: 0, host: h3, allocations: {h3: {VCPU: 1}}}
- {type: sim.advance, seconds: 900}
- {type: sim.expect, hosts: {b: [h3]}}
