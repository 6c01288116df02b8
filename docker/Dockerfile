# From the project's root: docker build -f docker/Dockerfile -t monitor_cnode .
FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages build deb
COPY . .
RUN make deb && mkdir /demo && erlc -o /demo erlang_shim/demo/calc_server.erl

# The node that compose.yaml watches.
FROM debian:12-slim AS demo-node
RUN apt-get update && apt-get install -y --no-install-recommends erlang-base && rm -rf /var/lib/apt/lists/*
COPY --from=build /demo /demo
COPY docker/demo/calc_node.escript /demo/
USER 65534:65534
CMD ["escript", "/demo/calc_node.escript"]

FROM debian:12-slim
COPY --from=build /src/build/*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates /tmp/*.deb \
  && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER 65534:65534
# The default SPEC, ./specs, is the shipped library.
WORKDIR /usr/share/monitor_cnode
ENTRYPOINT ["monitor_cnode"]
