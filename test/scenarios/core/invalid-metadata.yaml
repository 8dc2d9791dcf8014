# An invalid value is ignored with a warning, and a valid one in another aggregate still counts.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: aggregate.set, aggregate: sound, providers: [h1], metadata: {max_instances_per_host: 2}}
- type: aggregate.set
  aggregate: odd
  providers: [h1]
  metadata: {max_instances_per_host: -1, max_io_ops_per_host: "", cpu_allocation_ratio: 0, isolated: maybe}
  expect:
    status: applied
    warnings:
      - 'max_instances_per_host is ignored: "-1" is not a whole number from 0'
      - 'max_io_ops_per_host is ignored: "" is not a whole number from 0'
      - 'cpu_allocation_ratio is ignored: "0" is not a number above 0'
      - 'isolated is ignored: "maybe" is not true or false'
- {type: boot, workload: a, count: 2, resources: {VCPU: 1}, expect: {status: placed}}
- {type: boot, workload: b, resources: {VCPU: 1}, expect: {reason: {funnel: [{rule: instance-limit}]}}}
