# Another rack of the pool's zone is nearer than a rack of the same name in another zone.
- {type: provider.inventory, provider: a1, inventory: {VCPU: 8}, topology: {zone: a, rack: r1}}
- {type: provider.inventory, provider: b2, inventory: {VCPU: 2}, topology: {zone: b, rack: r2}}
- {type: provider.inventory, provider: disks, shared: true, inventory: {DISK_GB: 9}, topology: {zone: b, rack: r1}}
- {type: boot, workload: db, resources: {VCPU: 1}, near: [disks],
   expect: {placements: [{host: b2}]}}
