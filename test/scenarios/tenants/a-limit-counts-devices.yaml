- type: provider.inventory
  provider: h1
  inventory: {VCPU: 8}
  children: [{provider: h1/a, inventory: {GPU: 1}}, {provider: h1/b, inventory: {GPU: 1}}, {provider: h1/c, inventory: {GPU: 1}}]
- {type: tenant.set, tenant: red, limit: {gpu: 2}}
- {type: boot, workload: a, tenant: red, parts: [{resources: {GPU: 1}, count: 3}], expect: {reason: {code: over-quota}}}
- type: batch
  tenant: red
  dryRun: true
  boots:
    - {workload: b, parts: [{resources: {GPU: 1}, count: 2}], expect: {status: placed}}
    - {workload: c, parts: [{resources: {GPU: 1}}], expect: {reason: {code: over-quota}}}
