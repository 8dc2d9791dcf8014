# A part without resources can be served by a pool, so a change to that pool retries the waiting boot.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 2}}
- {type: provider.inventory, provider: p, shared: true, inventory: {DISK_GB: 100}}
- {type: aggregate.set, aggregate: storage, providers: [h1, p]}
- type: boot
  workload: web
  resources: {VCPU: 1}
  parts: [{name: network, capabilities: {require: [net:x]}}]
  wait: true
  expect: {status: waiting}
- {type: provider.set, provider: p, capabilities: [net:x]}
- {type: sim.expect, hosts: {web: [h1]}}
