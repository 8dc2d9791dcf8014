# A host whose disks can't shrink keeps a resize from giving up space that the instance would go on using.
- {type: provider.inventory, provider: h1, inventory: {VCPU: 8, DISK_GB: 100}, capabilities: ["disk:grow-only"]}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 8, DISK_GB: 100}}
- {type: boot, workload: vm, resources: {VCPU: 2, DISK_GB: 40}, hosts: {only: [h1]}}
- {type: boot, workload: job, resources: {VCPU: 2, DISK_GB: 40}, hosts: {only: [h2]}}
- type: resize
  workload: vm
  resources: {VCPU: 2, DISK_GB: 10}
  expect: {status: refused, reason: {code: conflict, message: "instance 0 has 40 DISK_GB, and a disk on h1 can't shrink"}}
- {type: resize, workload: vm, resources: {VCPU: 2}, expect: {status: refused}}
- {type: resize, workload: vm, resources: {VCPU: 1, DISK_GB: 50}, expect: {placements: [{allocations: {h1: {VCPU: 1, DISK_GB: 50}}}]}}
- {type: resize, workload: job, resources: {VCPU: 2, DISK_GB: 10}, expect: {placements: [{allocations: {h2: {DISK_GB: 10}}}]}}
