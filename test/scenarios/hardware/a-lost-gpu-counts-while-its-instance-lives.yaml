# Two GPUs that are partly in use keep two from being given out whole, even if none has appeared in their place.
- type: provider.inventory
  provider: h
  children:
    - {provider: h/a, inventory: {GPU_MILLI: 1000}}
    - {provider: h/b, inventory: {GPU_MILLI: 1000}}
    - {provider: h/c, inventory: {GPU_MILLI: 1000}}
    - {provider: h/d, inventory: {GPU_MILLI: 1000}}
- {type: boot, workload: parts, count: 2, resources: {GPU_MILLI: 300}}
- type: provider.inventory
  provider: h
  children:
    - {provider: h/c, inventory: {GPU_MILLI: 1000}}
    - {provider: h/d, inventory: {GPU_MILLI: 1000}}
- type: boot
  workload: whole
  resources: {GPU_MILLI: 1000}
  expect:
    reason:
      message: >-
        no host has room; the closest, h, lacks 300 GPU_MILLI in h/c, counting what is still in use of providers that
        have changed or are lost
- {type: boot, workload: whole, count: 2, resources: {GPU_MILLI: 1000}, wait: true, expect: {status: waiting}}
- {type: release, workload: parts}
- {type: sim.expect, hosts: {whole: [h, h]}}
# A GPU that is reserved is still there, so its instance takes no other.
- {type: release, workload: whole, instances: [1]}
- type: provider.inventory
  provider: h
  children:
    - {provider: h/c, inventory: {GPU_MILLI: {total: 1000, reserved: 1000}}}
    - {provider: h/d, inventory: {GPU_MILLI: 1000}}
- {type: boot, workload: next, resources: {GPU_MILLI: 1000}, expect: {status: placed}}
