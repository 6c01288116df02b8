# The demo's alerts are seen in Alertmanager's own page, and go no further.
route:
  receiver: nobody
  group_by: [alertname, node, property]
receivers:
  - name: nobody
