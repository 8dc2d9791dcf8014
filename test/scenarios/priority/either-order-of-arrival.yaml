# With wait, the higher priority runs and the lower one waits, whichever comes first.
- {type: provider.inventory, provider: node1, inventory: {CAPACITY: 100}}
- {type: boot, workload: high, resources: {CAPACITY: 90}, priority: 2, wait: true}
- {type: boot, workload: low, resources: {CAPACITY: 60}, priority: 1, wait: true, expect: {status: waiting}}
- {type: release, workload: high}
- {type: sim.expect, hosts: {low: [node1]}}
- {type: release, workload: low}
- type: sim.batch
  messages:
    - {type: boot, workload: low, resources: {CAPACITY: 60}, priority: 1, expect: {status: refused}}
    - {type: boot, workload: high, resources: {CAPACITY: 90}, priority: 2, expect: {status: placed}}
