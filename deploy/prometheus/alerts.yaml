# These rules expect one job, `berth`, whose targets have a `cell` label. docs/guides/monitoring.md says how to respond.
groups:
  - name: berth
    rules:
      - alert: BerthNoWriter
        expr: group by (cell) (up{job="berth"}) unless on (cell) (berth_state_active == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No placement-state is active in {{ $labels.cell }}, so nothing is answered

      - alert: BerthNoScheduler
        expr: group by (cell) (up{job="berth"}) unless on (cell) (berth_scheduler_partitions > 0)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No scheduler reads requests in {{ $labels.cell }}

      - alert: BerthNotReady
        expr: berth_ready == 0 or up{job="berth"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} is down, or not ready'

      - alert: BerthLagging
        expr: max by (cell, topic) (berth_lag_records) > 1000
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.cell }} is {{ $value }} records behind on {{ $labels.topic }}'

      - alert: BerthViewStale
        expr: max by (cell) (berth_view_stale_seconds) > 30
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The view of {{ $labels.cell }} is stale, so agents don't learn their work

      - alert: BerthViewTooLarge
        expr: max by (cell) (berth_view_too_large) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Redis is too small for the view of {{ $labels.cell }}, so agents don't learn their work

      - alert: BerthTimerFailing
        expr: max by (cell) (berth_failed_timers) > 0
        labels: {severity: warning}
        annotations:
          summary: A timer of placement-state throws in {{ $labels.cell }}, so a timeout is not enforced

      - alert: BerthSlowRequests
        expr: histogram_quantile(0.99, sum by (cell, le) (rate(berth_request_duration_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One request in a hundred takes over 2.5 s in {{ $labels.cell }}

      - alert: BerthContention
        expr: sum by (cell) (increase(berth_result_reasons_total{code="contention"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Requests in {{ $labels.cell }} are refused for losing too many races

      - alert: BerthInvalidMessages
        expr: sum by (cell) (increase(berth_results_total{status="invalid"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Someone keeps sending invalid messages to {{ $labels.cell }}

      - alert: BerthGatewayErrors
        expr: |
          sum by (cell) (rate(berth_http_requests_total{code=~"5..", route=~"/v1/.*"}[5m]))
            / sum by (cell) (rate(berth_http_requests_total{route=~"/v1/.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of HTTP requests fail in {{ $labels.cell }}

      - alert: BerthHostsDown
        expr: sum by (cell) (berth_hosts{state="down"}) / sum by (cell) (berth_hosts) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of the hosts of {{ $labels.cell }} are silent

      - alert: BerthLongWait
        expr: max by (cell) (berth_longest_wait_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: An instance has waited over an hour for room in {{ $labels.cell }}

      - alert: BerthNearlyFull
        expr: |
          max by (cell, class) (berth_resource_used) / (max by (cell, class) (berth_resource_capacity) > 0) > 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over 90% of {{ $labels.class }} is in use in {{ $labels.cell }}

      - alert: BerthQuotaNotMet
        expr: |
          max by (cell, tenant, class) (
            (berth_tenant_waiting > 0) + berth_tenant_used <= berth_tenant_quota
              unless on (cell, tenant) berth_tenant_waiting + berth_tenant_used > berth_tenant_quota
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.tenant }} waits for {{ $labels.class }} within its quota in {{ $labels.cell }}'

      - alert: BerthTenantAtLimit
        expr: max by (cell, tenant, class) ((berth_tenant_waiting > 0) + berth_tenant_used > berth_tenant_limit)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.tenant }} asks for more {{ $labels.class }} than its limit in {{ $labels.cell }}'

      - alert: BerthMachineConflict
        expr: max by (cell) (berth_machine_conflicts) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: The reports of a machine are refused in {{ $labels.cell }}

      - alert: BerthSolverFailing
        expr: sum by (cell) (increase(berth_solver_batches_total{outcome=~"crash|overrun|wrong-plan"}[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: Greedy keeps standing in for the solver in {{ $labels.cell }}

      - alert: BerthHeapNearlyFull
        expr: berth_process_heap_bytes / berth_process_heap_limit_bytes > 0.85
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} uses over 85% of its heap limit'
