# Usage follows the processors from NUMA nodes to the host, and to more nodes of which some keep their names.
- type: provider.inventory
  provider: h
  children:
    - {provider: h/numa0, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa1, inventory: {VCPU: 8, MEMORY_MB: 8000}, capabilities: ["hw:numa:node"]}
- {type: boot, workload: a, resources: {VCPU: 8}}
- {type: boot, workload: b, resources: {VCPU: 6}, priority: -1}
- type: provider.inventory
  provider: h
  children:
    - {provider: h/numa0, inventory: {VCPU: 4, MEMORY_MB: 4000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa1, inventory: {VCPU: 4, MEMORY_MB: 4000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa2, inventory: {VCPU: 4, MEMORY_MB: 4000}, capabilities: ["hw:numa:node"]}
    - {provider: h/numa3, inventory: {VCPU: 4, MEMORY_MB: 4000}, capabilities: ["hw:numa:node"]}
- {type: boot, workload: c, resources: {VCPU: 3}, priority: -1, expect: {reason: {nearest: [{host: h, short: {VCPU: 1}}]}}}
- {type: provider.inventory, provider: h, inventory: {VCPU: 16, MEMORY_MB: 16000}}
- {type: boot, workload: c, resources: {VCPU: 3}, priority: -1, expect: {status: refused}}
- {type: resize, workload: b, resources: {VCPU: 9}, expect: {status: refused}}
- {type: resize, workload: b, resources: {VCPU: 7}, expect: {placements: [{claim: c2, allocations: {h: {VCPU: 7}}}]}}
- {type: boot, workload: c, resources: {VCPU: 8}, expect: {status: placed, evicts: [{workload: b}]}}
- {type: boot, workload: d, resources: {VCPU: 1}, expect: {status: refused}}
- {type: boot, workload: d, resources: {VCPU: 8}, priority: 1, expect: {status: placed, evicts: [{workload: c}]}}
- {type: boot, workload: e, resources: {VCPU: 8}, priority: 1, expect: {status: placed, evicts: [{workload: a}]}}
