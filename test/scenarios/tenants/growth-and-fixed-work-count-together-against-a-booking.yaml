- {type: provider.inventory, provider: h1, inventory: {VCPU: 4}}
- {type: boot, workload: demo, resources: {VCPU: 3}, startAt: "2026-01-01T01:00:00Z", durationSeconds: 600}
- {type: boot, workload: web, resources: {VCPU: 1}}
# Either change alone would leave the booking its room.
- {type: update, workload: web, count: 2, preemptible: false, expect: {status: refused, reason: {code: no-capacity}}}
- {type: update, workload: web, preemptible: false, expect: {status: placed}}
- {type: sim.advance, seconds: 3601}
- {type: sim.expect, hosts: {demo: [h1], web: [h1]}}
