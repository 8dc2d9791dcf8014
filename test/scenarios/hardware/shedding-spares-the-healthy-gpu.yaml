# The instance of the lost GPU goes, although it has the higher priority.
- {type: policy.set, policy: {overCapacity: shed}}
- {type: policy.set, policy: {preemption: false}}
- type: provider.inventory
  provider: h
  children:
    - {provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
    - {provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}
- {type: boot, workload: onA, resources: {GPU_MILLI: 1000}, priority: 5}
- {type: boot, workload: onB, resources: {GPU_MILLI: 1000}}
- {type: sim.ack}
- type: provider.inventory
  provider: h
  children: [{provider: "h/gpu-0000:3c:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}]
- {type: sim.advance, seconds: 600}
- {type: sim.expect, hosts: {onA: [], onB: [h]}}
