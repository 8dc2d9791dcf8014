# Usage follows the processors through both changes, and nothing is shed.
- {type: policy.set, policy: {overCapacity: shed}}
- type: provider.inventory
  provider: h
  capabilities: ["gpu:model:t4"]
  children:
    - {provider: h/a, inventory: {VCPU: 4}, capabilities: ["hw:numa:node"]}
    - {provider: h/b, inventory: {VCPU: 4}, capabilities: ["hw:numa:node"]}
- {type: boot, workload: a, resources: {VCPU: 4}, expect: {status: placed}}
- {type: provider.inventory, provider: h, inventory: {VCPU: 8}}
- type: provider.inventory
  provider: h
  capabilities: ["gpu:model:t4"]
  children:
    - {provider: h/c, inventory: {VCPU: 4}, capabilities: ["hw:numa:node"]}
    - {provider: h/d, inventory: {VCPU: 4}, capabilities: ["hw:numa:node"]}
- {type: boot, workload: b, resources: {VCPU: 4}, expect: {status: placed}}
- {type: boot, workload: c, resources: {VCPU: 1}, expect: {status: refused, reason: {code: no-capacity}}}
- {type: sim.expect, hosts: {a: [h], b: [h]}}
