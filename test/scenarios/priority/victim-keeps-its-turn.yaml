# A victim joins the wait queue as soon as it is chosen, so no later request gets the capacity that its eviction leaves over.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 2}}
- {type: boot, workload: mid, resources: {VCPU: 2}, priority: 1, near: [h1]}
- type: sim.batch
  messages:
    - {type: boot, workload: high, resources: {VCPU: 4}, priority: 2, expect: {evicts: [{workload: mid}]}}
    - {type: boot, workload: low, resources: {VCPU: 2}, preemptible: false, expect: {status: refused}}
- {type: sim.expect, hosts: {high: [h1], mid: [h2]}}
# The same against one that was waiting already.
- {type: provider.inventory, provider: g1, inventory: {GPU: 2}}
- {type: provider.inventory, provider: g2, inventory: {GPU: 3}}
- {type: boot, workload: small, resources: {GPU: 1}, priority: 1, near: [g1]}
- {type: boot, workload: large, resources: {GPU: 3}, priority: 1}
- {type: boot, workload: late, resources: {GPU: 1}, hosts: {only: [g2]}, preemptible: false, wait: true}
- {type: boot, workload: pair, count: 2, resources: {GPU: 2}, wait: true}
- {type: update, workload: pair, priority: 2}
- {type: sim.expect, hosts: {pair: [g1, g2], small: [g2], large: [], late: []}}
