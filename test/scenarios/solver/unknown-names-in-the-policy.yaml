- type: policy.set
  policy: {solver: mlip}
  expect:
    status: invalid
    reason: {message: "policy.solver: mlip is not built in, nor in a --plugin of placement-state (did you mean milp?)"}
- {type: policy.set, policy: {costs: {nera: 1}}, expect: {status: invalid}}
- {type: policy.set, policy: {constraints: {status: false}}, expect: {status: invalid}}
- {type: policy.set, policy: {solverBudgetMs: 0}, expect: {status: invalid}}
- {type: policy.set, policy: {costs: {gone: null}, constraints: {gone: null}, solver: null}, expect: {status: applied}}
