# A card that has changed its class is taken whole, and its host is not over capacity.
- {type: policy.set, policy: {overCapacity: shed}}
- type: provider.inventory
  provider: h
  inventory: {VCPU: {total: 24, allocationRatio: 4}, MEMORY_MB: 64000}
  children: [{provider: h_pci_0000_3b_00_0, inventory: {VGPU: 4}}]
- type: workload.adopt
  workload: vm
  placements: [{instance: 0, host: h, allocations: {h: {VCPU: 4, MEMORY_MB: 4000}, h_pci_0000_3b_00_0: {VGPU: 1}}}]
  preemptible: true
- type: provider.inventory
  provider: h
  children:
    - provider: h/numa0
      inventory: {VCPU: {total: 12, allocationRatio: 4}, MEMORY_MB: 32000}
      capabilities: ["hw:numa:node"]
      children: [{provider: "h/gpu-0000:3b:00.0", inventory: {GPU_MILLI: 1000}, capabilities: ["gpu:model:a100"]}]
    - provider: h/numa1
      inventory: {VCPU: {total: 12, allocationRatio: 4}, MEMORY_MB: 32000}
      capabilities: ["hw:numa:node"]
- {type: sim.advance, seconds: 60}
- {type: sim.ack}
- {type: sim.advance, seconds: 600}
- {type: sim.expect, hosts: {vm: [h]}}
- {type: boot, workload: w, resources: {GPU_MILLI: 1}, expect: {status: refused, reason: {code: no-capacity}}}
