- type: external.apply
  managedBy: other
  providers:
    - {provider: h1, uuid: u1, ifGeneration: null, inventory: {VCPU: {total: 8}}}
    - {provider: gpu, uuid: u2, ifGeneration: null, parent: h1, inventory: {VGPU: {total: 1}}, addToGeneration: 5}
  workloads:
    - {workload: vm, ifGeneration: null, addToGeneration: 1, allocations: {h1: {VCPU: 6}, gpu: {VGPU: 1}}}
  expect: {status: applied}
- {type: boot, workload: a, resources: {VCPU: 3}, priority: 1000, expect: {reason: {code: no-capacity}}}
# A command that fails in its last part changes nothing.
- type: external.apply
  managedBy: other
  providers: [{provider: h2, uuid: u3, ifGeneration: null, inventory: {VCPU: {total: 4}}}]
  workloads: [{workload: vm, allocations: {h2: {VCPU: 6}}}]
  expect: {reason: {code: no-match}}
- {type: boot, workload: a, resources: {VCPU: 3}, expect: {reason: {code: no-capacity}}}
- type: external.apply
  managedBy: other
  providers: [{provider: gpu, uuid: u2, ifGeneration: 4, capabilities: [gpu:fast]}]
  expect: {reason: {code: conflict, message: 'gpu has changed, and has generation 5'}}
- type: external.apply
  managedBy: other
  providers: [{provider: h1, uuid: u1, parent: gpu}]
  expect: {reason: {message: h1 would be its own ancestor}}
- type: external.apply
  managedBy: a third
  workloads: [{workload: vm, allocations: {}}]
  expect: {reason: {code: conflict}}
# An adoption may overfill a host. Its use may then shrink, but not grow.
- {type: external.apply, managedBy: other, adopt: true, workloads: [{workload: old, allocations: {h1: {VCPU: 5}}}], expect: {status: applied}}
- {type: external.apply, managedBy: other, workloads: [{workload: old, allocations: {h1: {VCPU: 4}}}], expect: {status: applied}}
- {type: external.apply, managedBy: other, workloads: [{workload: old, allocations: {h1: {VCPU: 5}}}], expect: {reason: {code: no-capacity}}}
- {type: external.apply, managedBy: other, workloads: [{workload: vm, ifGeneration: 1, allocations: {}}], expect: {status: applied}}
- {type: boot, workload: a, resources: {VCPU: 4, VGPU: 1}, expect: {placements: [{host: h1}]}}
