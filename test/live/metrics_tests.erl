%% /metrics, the probes, and who may read what at --listen.
-module(metrics_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(ops, [metric/2, await_metric/3, status/3]).

-define(TOKEN, "0123456789abcdefghij").

check_series_start_at_zero_and_follow_the_node() ->
    Node = ops:calculator(),
    Odd = {text, "property 'a\"b\\\\c' with nobody:loop(_) monitor never [_ ? stop]."},
    {Monitor, Port} = ops:serve(Node, ["calc_server.hml", "tutorial/p3.hml", Odd], []),
    OfNode = fun(Name) -> [Name, "{node=\"", live:name(Node), "\"}"] end,
    Of = fun(Name, Property) -> [Name, "{node=\"", live:name(Node), "\",property=\"", Property, "\"}"] end,
    [?assertEqual(0, metric(Port, Of(Name, "sums")))
     || Name <- ["events_total", "violations_total", "stopped_instances_total", "gaps_total"]],
    ?assertEqual({1, 200, 200}, {metric(Port, OfNode("node_connected")), status(Port, "/-/ready", []), status(Port, "/-/healthy", [])}),
    ops:wrong_sum(Node, 987654, 1),
    await_metric(Port, Of("violations_total", "sums"), 1),
    ?assertEqual([1, 0, 0, 1, 0],
                 [metric(Port, Of(Name, Property))
                  || {Name, Property} <- [{"active_instances", "sums"}, {"violations_total", "total"},
                                          {"active_instances", "p3"}, {"stopped_instances_total", "p3"},
                                          {"matched_processes_total", "a\\\"b\\\\c"}]]),
    {200, Text} = ops:fetch(Port, "/metrics"),
    ?assertEqual(nomatch, re:run(Text, "{.*(<0\\.|987654).*}")),
    ?assertEqual({0, ""}, ops:run("sh", ["-c", "promtool check metrics <$0", live:file(".txt", Text)])),
    peer:stop(Node),
    await_metric(Port, OfNode("node_connected"), 0),
    ?assertEqual([1, 1], [metric(Port, OfNode("node_gaps_total")), metric(Port, Of("gaps_total", "total"))]),
    ?assertEqual({503, 200}, {status(Port, "/-/ready", []), status(Port, "/-/healthy", [])}),
    Events = metric(Port, Of("events_total", "sums")),
    {1, Lines} = live:stop(Monitor),
    ?assertMatch([#{events := Events}] when Events >= 2, live:select(map_get(properties, lists:last(Lines)), #{property => "sums"})).

check_series_follow_a_reload_and_a_node_that_leaves() ->
    [Node, Peer] = [ops:calculator(), ops:calculator()],
    PeerName = list_to_atom(live:name(Peer)),
    true = live:on(Node, fun() -> net_kernel:connect_node(PeerName) end),
    Property = fun(Name) -> ["property ", Name, " with calc_server:loop(_) monitor never [_:_ ! {ok, 4}].\n"] end,
    Spec = live:file(".hml", [Property("kept"), Property("removed")]),
    % Options from the environment, as the systemd unit gives them.
    Monitor = live:start(live:arguments(Node, []) ++ ["--cluster", Spec], [{"MONITOR_CNODE_LISTEN", "127.0.0.1:0"}], ""),
    live:await(Monitor, #{type => "attached", node => live:name(Peer)}),
    Port = ops:port_of(Monitor),
    Violations = fun(Name) -> lists:flatten(["violations_total{node=\"", live:name(Peer), "\",property=\"", Name, "\"}"]) end,
    ok = file:write_file(Spec, [Property("added"), Property("kept")]),
    live:kill(Monitor, "HUP"),
    await_metric(Port, Violations("added"), 0),
    ?assertNot(is_map_key(Violations("removed"), ops:metrics(Port))),
    ops:wrong_sum(Peer, 1, 2),
    live:await(Monitor, #{verdict => "no", property => "kept"}),
    live:on(Node, fun() -> disconnect_node(PeerName) end),
    live:until(fun() -> not is_map_key("node_connected{node=\"" ++ live:name(Peer) ++ "\"}", ops:metrics(Port)) end),
    ?assertEqual({1, 200}, {metric(Port, Violations("kept")), status(Port, "/-/ready", [])}).

check_the_rules_fire_when_they_should() ->
    ?assertMatch({0, _}, ops:run("promtool", ["check", "rules", "--lint-fatal", live:root("docker/prometheus/monitor_cnode.rules.yml")])),
    ?assertMatch({0, _}, ops:run("promtool", ["test", "rules", live:root("test/ops/rules_test.yml")])).

check_the_server_is_read_only_and_answers_to_its_own_names() ->
    {_, Port} = ops:serve(ops:calculator(), ["calc_server.hml"], ["--allow-host", "monitor.test"]),
    [?assertEqual({Host, Path, Status}, {Host, Path, status(Port, Path, ["-H", "Host:" ++ Host])})
     || {Host, Status} <- [{"localhost:1", 200}, {"[::1]:80", 200}, {"Monitor.Test", 200}, {"other.test", 403}, {"", 403},
                           {"127.0.0.1.other.test", 403}, {"localhost.other.test:80", 403}],
        Path <- ["/", "/metrics", "/api/state"]],
    ?assertEqual([405, 405, 405], [status(Port, "/api/state", ["-X", Method, "-d", "x"]) || Method <- ["POST", "PUT", "DELETE"]]),
    ?assertEqual([404, 404, 404], [status(Port, Path, []) || Path <- ["/nothing", "/api/violations/1", "/api/violations/-x"]]).

check_a_token_guards_all_but_the_probes() ->
    Node = ops:calculator(),
    {_, Port} = ops:serve(Node, ["calc_server.hml"], ["--token-file", live:file(".token", ?TOKEN "\n")]),
    [?assertEqual({Args, Path, Status}, {Args, Path, status(Port, Path, Args)})
     || {Args, Status} <- [{[], 401}, {["--oauth2-bearer", ?TOKEN], 200}, {["-u", "anyone:" ?TOKEN], 200}, {["-u", ?TOKEN ":"], 401},
                           {["--oauth2-bearer", ?TOKEN ?TOKEN], 401}, {["--oauth2-bearer", lists:droplast(?TOKEN)], 401}],
        Path <- ["/", "/metrics", "/api/state"]],
    ?assertEqual(200, status(Port, "/-/ready", [])).

check_bad_options_are_refused_with_their_cause() ->
    Node = live:start_node(),
    Taken = integer_to_list(ops:receiver([200])),
    [begin
         {Status, Output} = ops:run(os:getenv("MONITOR"), live:arguments(Node, ["calc_server.hml"]) ++ ["--duration", "1ms" | Args]),
         ?assertMatch({2, true, _}, {Status, ops:contains(Output, Cause), Output})
     end || {Args, Cause} <- [{["--listen", "0.0.0.0:" ++ Taken], "off loopback a token is needed"},
                              {["--listen", Taken], "Address already in use"},
                              {["--listen", "127.0.0.1:65536"], "expected PORT, HOST:PORT"},
                              {["--listen", "localhost"], "expected PORT, HOST:PORT"},
                              {["--listen", "0", "--token-file", live:file(".token", "")], "a token has 16 to"},
                              {["--listen", "0", "--token-file", live:scratch(".token")], "cannot read"},
                              {["--webhook", "file://" ++ live:scratch(".json")], "--webhook: expected a URL"},
                              {["--alertmanager", "127.0.0.1:" ++ Taken], "--alertmanager: expected a URL"},
                              {["--alert-hold", "soon"], "--alert-hold: expected a time"}]].
