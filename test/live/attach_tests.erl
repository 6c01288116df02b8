%% Finding a node, the cookie, and what is said when attaching fails.
-module(attach_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, watch/2, stop/1, start_node/0, start_node/1]).

specs() -> live:root("specs").

attaches(Args) -> attaches(Args, []).
attaches(Args, Env) ->
    Monitor = live:start(["--json", specs() | Args], Env, ""),
    #{node := Name} = live:await(Monitor, #{type => "attached"}),
    stop(Monitor),
    Name.

refused(Args, Env, Cause) ->
    Monitor = live:start([specs() | Args], Env, ""),
    ?assertEqual({3, []}, live:finish(Monitor)),
    Log = live:log(Monitor),
    ?assertMatch({{match, _}, _}, {re:run(Log, Cause), Log}),
    ?assertEqual(nomatch, re:run(Log, "secret|hunter2")).

free_port() ->
    {ok, Socket} = gen_tcp:listen(0, [{ip, loopback}]),
    {ok, Port} = inet:port(Socket),
    gen_tcp:close(Socket),
    integer_to_list(Port).

no_nodes() -> live:until(fun() -> erl_epmd:names({127, 0, 0, 1}) =:= {ok, []} end).

check_a_node_is_found_by_any_form_of_its_name() ->
    no_nodes(),
    Long = live:name(start_node()),
    ?assertEqual(Long, attaches(["--cookie", "secret"])),
    Short = live:name(start_node(#{host => "localhost", longnames => false})),
    [?assertEqual(Name, attaches(["--cookie", "secret", "--node", Form]))
     || Name <- [Long, Short], Form <- [Name, hd(string:split(Name, "@")), "'" ++ Name ++ "'"]],
    refused(["--cookie", "secret"], [], ["several nodes are running: .*", hd(string:split(Short, "@")), ".*--node"]).

check_a_node_without_epmd_is_reached_by_port() ->
    Port = free_port(),
    Name = live:name(start_node(#{args => ["-start_epmd", "false", "-erl_epmd_port", Port], env => [{"ERL_EPMD_PORT", free_port()}]})),
    ?assertEqual(Name, attaches(["--cookie", "secret", "--node", Name, "--port", Port])),
    ?assertEqual(Name, attaches(["--cookie", "secret", "--node", Name ++ ":" ++ Port])).

check_the_cookie_comes_from_four_places_and_is_not_shown() ->
    Node = start_node(),
    Name = live:name(Node),
    Home = live:scratch(""),
    ok = filelib:ensure_path(Home),
    ok = file:write_file(filename:join(Home, ".erlang.cookie"), "secret"),
    ?assertEqual(Name, attaches(["--node", Name, "--cookie-file", live:file("", "secret\r\n")])),
    ?assertEqual(Name, attaches(["--node", Name], [{"MONITOR_CNODE_COOKIE", "secret"}])),
    ?assertEqual(Name, attaches(["--node", Name], [{"HOME", Home}])),
    Monitor = watch(Node, ["calc_server.hml"]),
    Shown = os:cmd(lists:concat(["ps -ww -o args= -p ", live:os_pid(Monitor)])),
    ?assertMatch({[_ | _], nomatch}, {string:find(Shown, "--cookie"), string:find(Shown, "secret")}).

check_each_failure_has_its_own_message() ->
    no_nodes(),
    Cookie = ["--cookie", "hunter2"],
    refused(Cookie, [{"ERL_EPMD_PORT", free_port()}], "no epmd answers.*is not distributed: add --sname"),
    refused(Cookie, [], "knows no node.*is not distributed: add --sname"),
    Node = start_node(),
    refused(["--node", "nobody" | Cookie], [], "unknown node.*named nobody, only t-"),
    refused(["--node", live:name(Node), "--port", free_port() | Cookie], [], "is closed"),
    refused(["--node", live:name(Node) | Cookie], [], "refused the handshake: the cookie from --cookie"),
    refused(["--node", live:name(Node)], [{"HOME", live:scratch("")}], "no cookie"),
    on(Node, fun() -> net_kernel:allow([friend@elsewhere]) end),
    refused(["--node", live:name(Node), "--cookie", "secret"], [], "refused the handshake.*net_kernel:allow").

check_ipv6_and_tls_nodes_are_named_as_such() ->
    Tls = start_node(#{args => ["-proto_dist", "inet_tls"]}),
    refused(["--node", live:name(Tls), "--cookie", "secret"], [], "TLS"),
    refused(["--node", "calc@::1", "--cookie", "secret"], [], "IPv6"),
    Six = start_node(#{host => "localhost", longnames => false, args => ["-proto_dist", "inet6_tcp"],
                       listen => ["-kernel", "inet_dist_use_interface", "{0,0,0,0,0,0,0,1}"]}),
    refused(["--node", live:name(Six), "--cookie", "secret"], [], "IPv6").

check_it_answers_a_ping() ->
    Node = start_node(),
    watch(Node, ["calc_server.hml"]),
    ?assertEqual([pong], on(Node, fun() -> [net_adm:ping(Hidden) || Hidden <- nodes(hidden)] end)).

check_an_embedded_node_needs_no_compiler() ->
    Node = start_node(#{args => ["-mode", "embedded"]}),
    [{module, Module} = peer:call(Node, code, load_file, [Module]) || Module <- [live, calc_load, calc_server, ?MODULE]],
    Monitor = watch(Node, ["calc_server.hml", "gen_server"]),
    calc_load:catches_a_bug(Node, Monitor),
    ?assertNot(peer:call(Node, erlang, module_loaded, [compile])),
    ?assertEqual([], live:gaps(element(2, stop(Monitor)))).

check_a_property_that_matches_nothing_is_pointed_out() ->
    Node = start_node(),
    on(Node, fun() -> calc_server:start(0) end),
    {Status, Lines} = live:finish(live:watch(Node, [{text, "with calc_sever:loop(_) monitor never [_ ? x]."}], ["--duration", "10ms"])),
    [#{message := Message}] = live:select(Lines, #{topic => "unmatched"}),
    ?assertMatch({4, {match, _}}, {Status, re:run(Message, "nearest signatures are calc_server:loop/1")}).
