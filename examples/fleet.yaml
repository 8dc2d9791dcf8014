# Three hosts and a storage pool, for an empty cell: berth send examples/fleet.yaml
- &host
  type: provider.inventory
  provider: h1
  inventory: {VCPU: 16, MEMORY_MB: 65536}
  topology: {zone: a, rack: a1}
- {<<: *host, provider: h2, topology: {zone: a, rack: a2}}
- <<: *host
  provider: h3
  topology: {zone: b, rack: b1}
  children:
    - {provider: h3/gpu0, inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: h3/gpu1, inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}

- {type: provider.inventory, provider: ceph, shared: true, inventory: {DISK_GB: 10000}}
- {type: aggregate.set, aggregate: ceph-users, providers: [ceph, h1, h2], capabilities: ["storage:ssd"]}
