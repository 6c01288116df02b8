# For compose.yaml.
global: {scrape_interval: 5s, evaluation_interval: 5s}
rule_files: [monitor_cnode.rules.yml]
alerting:
  alertmanagers:
    - static_configs: [{targets: ["alertmanager:9093"]}]
scrape_configs:
  - job_name: monitor_cnode
    authorization: {credentials_file: /run/secrets/demo}
    static_configs: [{targets: ["monitor:9568"]}]
