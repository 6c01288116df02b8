# A node with a faulty calculator, its monitor, Prometheus and Alertmanager. See docs/install.md.
name: monitor-cnode-demo

services:
  node:
    build: {context: .., dockerfile: docker/Dockerfile, target: demo-node}
    hostname: node
    init: true
    environment:
      ERL_FLAGS: -sname calc -setcookie ${DEMO_SECRET:?set DEMO_SECRET to 16 or more random letters and digits}

  monitor:
    build: {context: .., dockerfile: docker/Dockerfile}
    command:
      - --node=calc@node
      - --cookie-file=/run/secrets/demo
      - --listen=0.0.0.0:9568
      - --token-file=/run/secrets/demo
      - --allow-host=monitor
      - --alertmanager=http://alertmanager:9093
    secrets: [demo]
    ports: ["127.0.0.1:9568:9568"]
    depends_on: [node]
    # It exits if the node is not up yet.
    restart: on-failure
    cap_drop: [ALL]

  prometheus:
    image: prom/prometheus:v2.42.0
    volumes: ["./prometheus:/etc/prometheus:ro"]
    secrets: [demo]
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.25.0
    command: [--config.file=/etc/alertmanager/alertmanager.yml, --storage.path=/alertmanager, --cluster.listen-address=]
    volumes: ["./demo/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro"]
    ports: ["127.0.0.1:9093:9093"]

secrets:
  demo:
    environment: DEMO_SECRET
