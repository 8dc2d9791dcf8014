- type: provider.inventory
  provider: old
  machineId: m1
  inventory: {VCPU: 8}
  capabilities: [disk:ssd]
  children: [{provider: old/gpu0, inventory: {GPU: 1}}, {provider: old/gpu1, inventory: {GPU: 1}}]
- {type: provider.inventory, provider: other, inventory: {VCPU: 8}}
- {type: provider.inventory, provider: pool, shared: true, inventory: {DISK_GB: 10}}
- {type: aggregate.set, aggregate: storage, providers: [old, other, pool]}
- {type: provider.set, provider: old/gpu1, status: disabled}
- {type: boot, workload: train, resources: {VCPU: 1, GPU: 1, DISK_GB: 6}, hosts: {only: [old]}}
- {type: boot, workload: away, resources: {VCPU: 1}, hosts: {except: [old]}}
- {type: boot, workload: mover, resources: {VCPU: 1}, expect: {placements: [{host: other}]}}
- {type: move, workload: mover, to: old, expect: {moves: [{claim: c4}]}}
- {type: boot, workload: later, resources: {VCPU: 2}, hosts: {only: [old]}, startAt: "2026-01-01T00:10:00Z", durationSeconds: 600}
- {type: provider.rename, provider: old, to: other, expect: {reason: {code: conflict}}}
- {type: provider.rename, provider: old/gpu0, to: gpu, expect: {reason: {code: conflict}}}
- {type: provider.rename, provider: none, to: new, expect: {reason: {code: unknown-provider}}}
- {type: provider.rename, provider: old, to: new, expect: {status: applied}}
- {type: provider.rename, provider: pool, to: disks, expect: {status: applied}}
- type: provider.inventory
  provider: new
  machineId: m1
  inventory: {VCPU: 8}
  children: [{provider: new/gpu0, inventory: {GPU: 1}}, {provider: new/gpu1, inventory: {GPU: 1}}]
# One GPU is still in use, and the other still disabled.
- {type: boot, workload: gpu, resources: {GPU: 1}, expect: {status: refused}}
- {type: boot, workload: disk, resources: {VCPU: 1, DISK_GB: 5}, expect: {status: refused}}
- {type: instance.started, provider: new, machineId: m1, workload: mover, instance: 0, claim: c4}
- {type: move, workload: away, expect: {status: refused}}
- {type: boot, workload: ssd, resources: {VCPU: 1}, capabilities: {require: [disk:ssd]}, expect: {placements: [{host: new}]}}
- type: boot
  workload: train
  resources: {VCPU: 1, GPU: 1, DISK_GB: 6}
  hosts: {only: [new]}
  expect: {placements: [{claim: c1, allocations: {new: {VCPU: 1}, new/gpu0: {GPU: 1}, disks: {DISK_GB: 6}}}]}
- {type: sim.advance, seconds: 600}
- {type: sim.expect, hosts: {train: [new], mover: [new], later: [new], away: [other]}}
