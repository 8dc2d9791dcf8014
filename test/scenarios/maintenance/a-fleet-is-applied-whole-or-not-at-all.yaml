- {type: provider.inventory, provider: hand, inventory: {VCPU: 1}}
- {type: boot, workload: early, resources: {VCPU: 4}, wait: true, expect: {status: waiting}}

# The last change fails, so the host never existed.
- type: fleet.apply
  owner: ops
  changes:
    - {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
    - {type: provider.set, provider: hand, status: disabled}
    - {type: tenant.set, tenant: a, parent: nobody}
  expect: {status: refused, reason: {code: unknown-tenant}}
- {type: boot, workload: small, resources: {VCPU: 1}, expect: {placements: [{host: hand}]}}

# The waiting workload never sees the host outside its aggregate.
- type: fleet.apply
  owner: ops
  changes:
    - {type: provider.inventory, provider: h1, inventory: {VCPU: 8}}
    - {type: aggregate.set, aggregate: secure, providers: [h1], metadata: {isolated: true}}
  expect: {status: applied}
- {type: boot, workload: vault, resources: {VCPU: 1}, aggregates: {require: [secure]}}
- {type: sim.expect, hosts: {early: [], vault: [h1]}}

# What is in use by now, or is not the owner's, is skipped.
- type: fleet.apply
  owner: ops
  changes: [{type: provider.delete, provider: h1}, {type: provider.delete, provider: hand}]
  expect:
    warnings:
      - "provider.delete h1: skipped, as it holds 1 instance"
      - "provider.delete hand: skipped, as ops did not make it"
