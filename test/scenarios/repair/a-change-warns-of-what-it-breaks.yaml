# Inventories, aggregates and the policy are applied, and their results say what they newly violate.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}, topology: {zone: a, rack: r1}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}, topology: {zone: b, rack: r1}}
- {type: provider.inventory, provider: disks, shared: true, inventory: {DISK_GB: 10}}
- {type: aggregate.set, aggregate: storage, providers: [h1, h2, disks]}
- {type: boot, workload: db, count: 2, resources: {VCPU: 2, DISK_GB: 5}, groups: [{name: db, policy: anti-affinity, level: rack}]}
- type: provider.inventory
  provider: disks
  shared: true
  inventory: {DISK_GB: 8}
  expect: {status: applied, warnings: ["disks is now over capacity: it has 8 DISK_GB, and 10 in use"]}
- type: aggregate.set
  aggregate: a
  providers: [h2]
  metadata: {availability_zone: a, max_instances_per_host: 0}
  expect:
    warnings:
      - "a group rule is now broken: group db (hard anti-affinity by rack) has 2 members in rack a/r1"
      - "h2 is now over capacity: it has 1 instance, and a limit of 0"
- {type: aggregate.delete, aggregate: a}
- type: policy.set
  policy: {topologyLevels: [rack]}
  expect: {warnings: ["a group rule is now broken: group db (hard anti-affinity by rack) has 2 members in rack r1"]}
- {type: policy.set, policy: {topologyLevels: null}}
- type: provider.inventory
  provider: h1
  inventory: {VCPU: 1}
  expect:
    warnings:
      - "a group rule is now broken: group db (hard anti-affinity by rack) has 1 member in no rack"
      - "h1 is now over capacity: it has 1 VCPU, and 2 in use"
