# Alert rules for monitor_cnode. MonitorCnodeDown expects the scrape job to be named monitor_cnode.
#
# Violations and gaps are found by their time, because increase() misses those before the first scrape.
groups:
  - name: monitor_cnode
    rules:
      - alert: MonitorCnodeViolation
        expr: max_over_time(monitor_cnode_last_violation_timestamp_seconds[15m]) > time() - 900
        labels: {severity: critical, source: prometheus}
        annotations:
          summary: Property {{ $labels.property }} is violated on {{ $labels.node }}

      - alert: MonitorCnodeBlind
        expr: monitor_cnode_node_connected == 0
        for: 1m
        labels: {severity: warning, source: prometheus, reason: disconnected}
        annotations:
          summary: "{{ $labels.node }} is not being checked"

      - alert: MonitorCnodeBlind
        expr: max_over_time(monitor_cnode_node_last_gap_timestamp_seconds[15m]) > time() - 900
        labels: {severity: warning, source: prometheus, reason: gap}
        annotations:
          summary: Events on {{ $labels.node }} went unchecked

      - alert: MonitorCnodeDown
        expr: >-
          up{job="monitor_cnode"} == 0
          or time() - monitor_cnode_last_status_timestamp_seconds > 120
          or up{job="monitor_cnode"} unless on (job, instance) monitor_cnode_node_connected
        for: 1m
        labels: {severity: warning, source: prometheus}
        annotations:
          summary: The monitor at {{ $labels.instance }} is down, is stuck or has no node

      - alert: MonitorCnodeMatchesNothing
        expr: sum without (node) (monitor_cnode_matched_processes_total) == 0
        for: 10m
        labels: {severity: warning, source: prometheus}
        annotations:
          summary: Property {{ $labels.property }} has matched no process on any node

      - alert: MonitorCnodeNotChecking
        expr: >-
          monitor_cnode_active_instances == monitor_cnode_waiting_instances
          and monitor_cnode_stopped_instances_total + monitor_cnode_waiting_instances > 0
        for: 10m
        labels: {severity: warning, source: prometheus}
        annotations:
          summary: No instance of {{ $labels.property }} is checking on {{ $labels.node }}

      - alert: MonitorCnodeAlertsUndelivered
        expr: >-
          increase(monitor_cnode_alerts_refused_total[15m]) > 0
          or (monitor_cnode_alerts_pending > 0 and increase(monitor_cnode_alert_request_failures_total[2m]) > 0)
        for: 5m
        labels: {severity: warning, source: prometheus}
        annotations:
          summary: "{{ $labels.receiver }} does not take the monitor's alerts"
