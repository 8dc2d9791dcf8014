# berth simulate --plugin examples/power-price.js examples/fleet.yaml examples/power-price.yaml
- {type: policy.set, policy: {costs: {powerPrice: 10}}}
- {type: boot, workload: render, count: 2, resources: {VCPU: 2}}
- {type: sim.expect, hosts: {render: [h2, h2]}}
- type: boot
  workload: miser
  resources: {VCPU: 2}
  hints: {maxPowerPrice: 0.1}
  expect: {status: refused, reason: {message: no host has power at 0.1 a kWh or less}}
- {type: policy.set, policy: {constraints: {powerCeiling: false}}}
- {type: boot, workload: miser, resources: {VCPU: 2}, hints: {maxPowerPrice: 0.1}, expect: {status: placed}}
