# A higher-priority boot preempts a lower-priority instance, which is placed again once capacity is free.
# Run it with: berth simulate examples/preemption.yaml
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: report, resources: {VCPU: 3}}
- {type: boot, workload: db, resources: {VCPU: 2}, priority: 10, expect: {evicts: [{workload: report}]}}
- {type: release, workload: db}
- {type: sim.expect, hosts: {report: [h1], db: []}}
