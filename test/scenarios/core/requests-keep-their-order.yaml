# Requests that arrive together take effect in order, and a boot gets the room that an earlier release frees.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 2}}
- type: sim.batch
  messages:
    - {type: boot, workload: a, resources: {VCPU: 2}, expect: {status: placed}}
    - {type: release, workload: a, expect: {status: released}}
    - {type: boot, workload: b, resources: {VCPU: 2}, expect: {status: placed}}
- {type: sim.expect, hosts: {a: [], b: [h1]}}
