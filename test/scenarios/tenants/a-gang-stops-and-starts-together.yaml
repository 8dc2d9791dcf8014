- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: provider.inventory, provider: h2, inventory: {VCPU: 4}}
- {type: boot, workload: train, count: 2, gang: true, resources: {VCPU: 4}}
- {type: sim.fail, level: host, name: h1}
- {type: sim.expect, hosts: {train: []}}
- {type: provider.inventory, provider: h3, inventory: {VCPU: 4}}
- {type: sim.expect, hosts: {train: [h2, h3]}}
- {type: instance.failed, provider: h2, workload: train, instance: 0}
- {type: sim.expect, hosts: {train: []}}
# It grows as one, too.
- {type: update, workload: train, count: 3, expect: {status: waiting}}
- {type: provider.inventory, provider: h4, inventory: {VCPU: 4}}
- {type: sim.expect, hosts: {train: []}}
- {type: provider.inventory, provider: h5, inventory: {VCPU: 4}}
- {type: sim.expect, hosts: {train: [h3, h4, h5]}}
# A rank that is done leaves the others running, and one that fails ends them all.
- {type: instance.finished, provider: h3, workload: train, instance: 0}
- {type: sim.expect, hosts: {train: [h4, h5]}}
- {type: instance.finished, provider: h4, workload: train, instance: 1, exitCode: 1}
- {type: release, workload: train, expect: {instances: []}}
