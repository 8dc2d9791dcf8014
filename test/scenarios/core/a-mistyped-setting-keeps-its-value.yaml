- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: aggregate.set, aggregate: small, providers: [h1], metadata: {max_instances_per_host: 1}}
- type: aggregate.set
  aggregate: small
  metadata: {max_instances_per_host: 2O}
  expect:
    warnings: ['max_instances_per_host is ignored: "2O" is not a whole number from 0; it stays "1"']
- {type: boot, workload: a, count: 2, resources: {VCPU: 1}, expect: {status: refused}}

# JSON would write an infinite number as null, which removes a setting.
- {type: aggregate.set, aggregate: small, metadata: {max_instances_per_host: 1e999}, expect: {status: invalid}}
- {type: boot, workload: b, count: 2, resources: {VCPU: 1}, expect: {status: refused}}
- {type: aggregate.delete, aggregate: small}
- {type: policy.set, policy: {maxInstancesPerHost: 1}}
- type: policy.set
  policy: {maxInstancesPerHost: 1e999}
  expect: {status: invalid, reason: {message: "policy.maxInstancesPerHost: must be a finite number, below 1.8e308"}}
- {type: boot, workload: c, count: 2, resources: {VCPU: 1}, expect: {status: refused}}
- {type: boot, workload: d, resources: {VCPU: 1}, spec: {limit: .inf}, expect: {status: invalid}}
