- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: aggregate.set, aggregate: acme-only, providers: [h1], metadata: {isolated: true}}
- type: boot
  workload: a
  tenant: other
  resources: {VCPU: 1}
  expect: {reason: {message: no host is outside the isolated aggregates that the request does not name}}
