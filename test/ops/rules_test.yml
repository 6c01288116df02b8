rule_files: [../../docker/prometheus/monitor_cnode.rules.yml]
tests:
  - name: a healthy monitor is silent
    interval: 1m
    input_series:
      - {series: 'up{job="monitor_cnode"}', values: 1x60}
      - {series: 'monitor_cnode_last_status_timestamp_seconds{job="monitor_cnode"}', values: 0+60x60}
      - {series: 'monitor_cnode_node_connected{job="monitor_cnode",node="a"}', values: 1x60}
      - {series: 'monitor_cnode_last_violation_timestamp_seconds{node="a",property="p"}', values: 0x60}
      - {series: 'monitor_cnode_node_last_gap_timestamp_seconds{node="a"}', values: 0x60}
      - {series: 'monitor_cnode_matched_processes_total{node="a",property="p"}', values: 1x60}
      - {series: 'monitor_cnode_matched_processes_total{node="b",property="p"}', values: 0x60}
      - {series: 'monitor_cnode_active_instances{node="a",property="p"}', values: 1x60}
      - {series: 'monitor_cnode_waiting_instances{node="a",property="p"}', values: 0x60}
      - {series: 'monitor_cnode_stopped_instances_total{node="a",property="p"}', values: 3x60}
      - {series: 'monitor_cnode_alerts_pending{receiver="webhook-1"}', values: 5x60}
      - {series: 'monitor_cnode_alert_request_failures_total{receiver="webhook-1"}', values: 2x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: a violation before the first scrape fires for 15 minutes, even if the monitor then dies
    interval: 1m
    input_series:
      - {series: 'monitor_cnode_last_violation_timestamp_seconds{node="a",property="p"}', values: _x20 1190 stale}
    alert_rule_test:
      - alertname: MonitorCnodeViolation
        eval_time: 34m
        exp_alerts:
          - exp_labels: {node: a, property: p, severity: critical, source: prometheus}
            exp_annotations: {summary: Property p is violated on a}
      - {alertname: MonitorCnodeViolation, eval_time: 36m, exp_alerts: []}

  - name: each way of not checking has its alert
    interval: 1m
    input_series:
      - {series: 'up{job="monitor_cnode",instance="down"}', values: 0x30}
      - {series: 'up{job="monitor_cnode",instance="nodeless"}', values: 1x30}
      - {series: 'monitor_cnode_last_status_timestamp_seconds{instance="stuck"}', values: 60x30}
      - {series: 'monitor_cnode_node_connected{node="a"}', values: 0x30}
      - {series: 'monitor_cnode_node_last_gap_timestamp_seconds{node="b"}', values: 0x20 1250x10}
      - {series: 'monitor_cnode_matched_processes_total{node="a",property="typo"}', values: 0x30}
      - {series: 'monitor_cnode_active_instances{node="a",property="p"}', values: 0x30}
      - {series: 'monitor_cnode_waiting_instances{node="a",property="p"}', values: 0x30}
      - {series: 'monitor_cnode_stopped_instances_total{node="a",property="p"}', values: 1x30}
      - {series: 'monitor_cnode_alerts_pending{receiver="webhook-1"}', values: 1x30}
      - {series: 'monitor_cnode_alert_request_failures_total{receiver="webhook-1"}', values: 0+6x30}
      - {series: 'monitor_cnode_alerts_refused_total{receiver="webhook-2"}', values: 0x20 1x10}
    promql_expr_test:
      - expr: sum without (alertstate, severity, source, job) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: '{alertname="MonitorCnodeDown",instance="down"}'}
          - {value: 1, labels: '{alertname="MonitorCnodeDown",instance="nodeless"}'}
          - {value: 1, labels: '{alertname="MonitorCnodeDown",instance="stuck"}'}
          - {value: 1, labels: '{alertname="MonitorCnodeBlind",node="a",reason="disconnected"}'}
          - {value: 1, labels: '{alertname="MonitorCnodeBlind",node="b",reason="gap"}'}
          - {value: 1, labels: '{alertname="MonitorCnodeMatchesNothing",property="typo"}'}
          - {value: 1, labels: '{alertname="MonitorCnodeNotChecking",node="a",property="p"}'}
          - {value: 1, labels: '{alertname="MonitorCnodeAlertsUndelivered",receiver="webhook-1"}'}
          - {value: 1, labels: '{alertname="MonitorCnodeAlertsUndelivered",receiver="webhook-2"}'}
