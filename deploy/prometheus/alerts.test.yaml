# For `promtool test rules`. Each case has a series that must raise its alert, and others that must not.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'berth_machine_conflicts{cell="bad"}', values: 1x30}
      - {series: 'berth_machine_conflicts{cell="renamed"}', values: 1x15 0x15}
    alert_rule_test:
      - alertname: BerthMachineConflict
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, cell: bad}
            exp_annotations: {summary: "The reports of a machine are refused in bad"}

  - interval: 1m
    input_series:
      - {series: 'up{job="berth", cell="bad"}', values: 0x30}
      - {series: 'up{job="berth", cell="good"}', values: 1x30}
      - {series: 'berth_state_active{cell="good", instance="a"}', values: 0x30}
      - {series: 'berth_state_active{cell="good", instance="b"}', values: 1x30}
    alert_rule_test:
      - alertname: BerthNoWriter
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, cell: bad}
            exp_annotations: {summary: "No placement-state is active in bad, so nothing is answered"}

  - interval: 1m
    input_series:
      - {series: 'up{job="berth", cell="bad"}', values: 1x30}
      - {series: 'berth_scheduler_partitions{cell="bad"}', values: 0x30}
      - {series: 'up{job="berth", cell="good"}', values: 1x30}
      - {series: 'berth_scheduler_partitions{cell="good"}', values: 8x30}
    alert_rule_test:
      - alertname: BerthNoScheduler
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, cell: bad}
            exp_annotations: {summary: "No scheduler reads requests in bad"}

  - interval: 1m
    input_series:
      - {series: 'berth_ready{instance="bad"}', values: 0x30}
      - {series: 'berth_ready{instance="restarted"}', values: 1x8 0 0 1x20}
      - {series: 'up{job="other", instance="foreign"}', values: 0x30}
    alert_rule_test:
      - alertname: BerthNotReady
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: "bad is down, or not ready"}

  - interval: 1m
    input_series:
      - {series: 'berth_lag_records{cell="bad", topic="requests"}', values: 5000x30}
      - {series: 'berth_lag_records{cell="burst", topic="requests"}', values: 0x8 9000 9000 0x20}
    alert_rule_test:
      - alertname: BerthLagging
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, cell: bad, topic: requests}
            exp_annotations: {summary: "bad is 5000 records behind on requests"}

  - interval: 1m
    input_series:
      - {series: 'berth_view_stale_seconds{cell="bad"}', values: 0+60x30}
      - {series: 'berth_view_stale_seconds{cell="good"}', values: 1x30}
    alert_rule_test:
      - alertname: BerthViewStale
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, cell: bad}
            exp_annotations: {summary: "The view of bad is stale, so agents don't learn their work"}

  - interval: 1m
    input_series:
      - {series: 'berth_view_too_large{cell="bad"}', values: 1x30}
      - {series: 'berth_view_too_large{cell="good"}', values: 0x30}
    alert_rule_test:
      - alertname: BerthViewTooLarge
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, cell: bad}
            exp_annotations: {summary: "Redis is too small for the view of bad, so agents don't learn their work"}

  - interval: 1m
    input_series:
      - {series: 'berth_failed_timers{cell="bad"}', values: 1x30}
      - {series: 'berth_failed_timers{cell="good"}', values: 0x30}
    alert_rule_test:
      - alertname: BerthTimerFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, cell: bad}
            exp_annotations: {summary: "A timer of placement-state throws in bad, so a timeout is not enforced"}

  - interval: 1m
    input_series:
      - {series: 'berth_request_duration_seconds_bucket{cell="bad", le="2.5"}', values: 0+95x30}
      - {series: 'berth_request_duration_seconds_bucket{cell="bad", le="10"}', values: 0+100x30}
      - {series: 'berth_request_duration_seconds_bucket{cell="bad", le="+Inf"}', values: 0+100x30}
      - {series: 'berth_request_duration_seconds_bucket{cell="good", le="2.5"}', values: 0+999x30}
      - {series: 'berth_request_duration_seconds_bucket{cell="good", le="10"}', values: 0+1000x30}
      - {series: 'berth_request_duration_seconds_bucket{cell="good", le="+Inf"}', values: 0+1000x30}
    alert_rule_test:
      - alertname: BerthSlowRequests
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, cell: bad}
            exp_annotations: {summary: "One request in a hundred takes over 2.5 s in bad"}

  - interval: 1m
    input_series:
      - {series: 'berth_result_reasons_total{cell="bad", code="contention"}', values: 0x5 1x25}
      - {series: 'berth_result_reasons_total{cell="good", code="no-capacity"}', values: 0+9x30}
    alert_rule_test:
      - alertname: BerthContention
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, cell: bad}
            exp_annotations: {summary: "Requests in bad are refused for losing too many races"}

  - interval: 1m
    input_series:
      - {series: 'berth_results_total{cell="bad", status="invalid"}', values: 0+1x30}
      - {series: 'berth_results_total{cell="once", status="invalid"}', values: 0x17 1x12}
    alert_rule_test:
      - alertname: BerthInvalidMessages
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, cell: bad}
            exp_annotations: {summary: "Someone keeps sending invalid messages to bad"}

  - interval: 1m
    input_series:
      - {series: 'berth_http_requests_total{cell="bad", route="/v1/messages", code="504"}', values: 0+1x30}
      - {series: 'berth_http_requests_total{cell="bad", route="/v1/messages", code="200"}', values: 0+9x30}
      - {series: 'berth_http_requests_total{cell="good", route="/v1/messages", code="403"}', values: 0+9x30}
      - {series: 'berth_http_requests_total{cell="good", route="/readyz", code="503"}', values: 0+9x30}
    alert_rule_test:
      - alertname: BerthGatewayErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, cell: bad}
            exp_annotations: {summary: "Over 5% of HTTP requests fail in bad"}

  - interval: 1m
    input_series:
      - {series: 'berth_hosts{cell="bad", state="down"}', values: 2x30}
      - {series: 'berth_hosts{cell="bad", state="ready"}', values: 8x30}
      - {series: 'berth_hosts{cell="good", state="down"}', values: 1x30}
      - {series: 'berth_hosts{cell="good", state="ready"}', values: 99x30}
    alert_rule_test:
      - alertname: BerthHostsDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, cell: bad}
            exp_annotations: {summary: "Over 10% of the hosts of bad are silent"}

  - interval: 1m
    input_series:
      - {series: 'berth_longest_wait_seconds{cell="bad"}', values: 3300+60x30}
      - {series: 'berth_longest_wait_seconds{cell="good"}', values: 0+60x30}
    alert_rule_test:
      - alertname: BerthLongWait
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, cell: bad}
            exp_annotations: {summary: "An instance has waited over an hour for room in bad"}

  - interval: 1m
    input_series:
      - {series: 'berth_resource_used{cell="a", class="VCPU"}', values: 95x30}
      - {series: 'berth_resource_capacity{cell="a", class="VCPU"}', values: 100x30}
      - {series: 'berth_resource_used{cell="a", class="DISK_GB"}', values: 50x30}
      - {series: 'berth_resource_capacity{cell="a", class="DISK_GB"}', values: 100x30}
      - {series: 'berth_resource_used{cell="a", class="VANISHED"}', values: 1x30}
      - {series: 'berth_resource_capacity{cell="a", class="VANISHED"}', values: 0x30}
    alert_rule_test:
      - alertname: BerthNearlyFull
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, cell: a, class: VCPU}
            exp_annotations: {summary: "Over 90% of VCPU is in use in a"}

  - interval: 1m
    input_series:
      - {series: 'berth_solver_batches_total{cell="bad", outcome="overrun"}', values: 0+1x30}
      - {series: 'berth_solver_batches_total{cell="good", outcome="equal"}', values: 0+1x30}
    alert_rule_test:
      - alertname: BerthSolverFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, cell: bad}
            exp_annotations: {summary: "Greedy keeps standing in for the solver in bad"}

  - interval: 1m
    input_series:
      - {series: 'berth_process_heap_bytes{instance="bad"}', values: 90x30}
      - {series: 'berth_process_heap_limit_bytes{instance="bad"}', values: 100x30}
      - {series: 'berth_process_heap_bytes{instance="good"}', values: 50x30}
      - {series: 'berth_process_heap_limit_bytes{instance="good"}', values: 100x30}
    alert_rule_test:
      - alertname: BerthHeapNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: "bad uses over 85% of its heap limit"}

  - interval: 1m
    input_series:
      - {series: 'berth_tenant_used{cell="c", tenant="short", class="VCPU"}', values: 2x70}
      - {series: 'berth_tenant_waiting{cell="c", tenant="short", class="VCPU"}', values: 4x70}
      - {series: 'berth_tenant_quota{cell="c", tenant="short", class="VCPU"}', values: 8x70}
      - {series: 'berth_tenant_limit{cell="c", tenant="short", class="VCPU"}', values: 16x70}
      - {series: 'berth_tenant_used{cell="c", tenant="borrower", class="VCPU"}', values: 2x70}
      - {series: 'berth_tenant_waiting{cell="c", tenant="borrower", class="VCPU"}', values: 4x70}
      - {series: 'berth_tenant_quota{cell="c", tenant="borrower", class="VCPU"}', values: 8x70}
      - {series: 'berth_tenant_used{cell="c", tenant="borrower", class="GPU"}', values: 2x70}
      - {series: 'berth_tenant_waiting{cell="c", tenant="borrower", class="GPU"}', values: 1x70}
      - {series: 'berth_tenant_quota{cell="c", tenant="borrower", class="GPU"}', values: 2x70}
      - {series: 'berth_tenant_used{cell="c", tenant="full", class="VCPU"}', values: 16x70}
      - {series: 'berth_tenant_waiting{cell="c", tenant="full", class="VCPU"}', values: 4x70}
      - {series: 'berth_tenant_quota{cell="c", tenant="full", class="VCPU"}', values: 8x70}
      - {series: 'berth_tenant_limit{cell="c", tenant="full", class="VCPU"}', values: 16x70}
      - {series: 'berth_tenant_used{cell="c", tenant="idle", class="VCPU"}', values: 2x70}
      - {series: 'berth_tenant_waiting{cell="c", tenant="idle", class="VCPU"}', values: 0x70}
      - {series: 'berth_tenant_quota{cell="c", tenant="idle", class="VCPU"}', values: 8x70}
      - {series: 'berth_tenant_limit{cell="c", tenant="idle", class="VCPU"}', values: 1x70}
    alert_rule_test:
      - alertname: BerthQuotaNotMet
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, cell: c, tenant: short, class: VCPU}
            exp_annotations: {summary: "short waits for VCPU within its quota in c"}
      - alertname: BerthTenantAtLimit
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, cell: c, tenant: full, class: VCPU}
            exp_annotations: {summary: "full asks for more VCPU than its limit in c"}
