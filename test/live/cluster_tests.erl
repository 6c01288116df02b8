%% Several nodes under one monitor.
-module(cluster_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, name/1, stop/1, gaps/1]).

start(Names, Args) ->
    live:start(["--json", "--cookie", "secret", live:spec("calc_server.hml") | Args] ++ lists:append([["--node", Name] || Name <- Names])).

await_attached(Monitor, Names) ->
    live:until(fun() -> Names -- [Name || #{type := "attached", node := Name} <- live:lines(Monitor)] =:= [] end).

catch_bug(Monitor, Node) ->
    Server = on(Node, fun() -> calc_load:run(wrong_sum, 1, 1, 1) end),
    live:await(Monitor, #{verdict => "no", node => name(Node), pid => Server}).

link_to(Node, Other, Function) ->
    Name = list_to_atom(name(Other)),
    true = on(Node, fun() -> case Function of connect -> net_kernel:connect_node(Name); disconnect -> disconnect_node(Name) end end).

check_a_frozen_node_holds_up_no_other_and_a_recording_replays_by_node() ->
    [Quick, Frozen] = Nodes = [live:start_node() || _ <- [1, 2]],
    Path = live:scratch(".rec"),
    Monitor = start([name(Quick), name(Frozen), name(Quick)], ["--record", Path]),
    await_attached(Monitor, [name(Node) || Node <- Nodes]),
    OsPid = on(Frozen, fun os:getpid/0),
    live:kill(OsPid, "STOP"),
    try catch_bug(Monitor, Quick) after live:kill(OsPid, "CONT") end,
    catch_bug(Monitor, Frozen),
    {1, Live} = stop(Monitor),
    ?assertMatch(#{violations := 2, gaps := 0}, lists:last(Live)),
    {1, Replayed} = recording_tests:replay(Path, ["calc_server.hml"]),
    ?assertEqual(recording_tests:findings(Live), recording_tests:findings(Replayed)),
    ?assertMatch({2, _, _}, recording_tests:run(["replay", "--print", "--trace", Path])),
    {0, Text, _} = recording_tests:run(["replay", "--print", "--only", name(Frozen), "--trace", Path]),
    ?assertMatch({1, _}, recording_tests:replay(live:file(".log", Text), ["calc_server.hml"])),
    ?assertNot(recording_tests:has(Text, name(Quick))).

check_a_node_that_is_frozen_from_the_start_holds_up_no_other() ->
    [Frozen, Quick] = [live:start_node() || _ <- [1, 2]],
    OsPid = on(Frozen, fun os:getpid/0),
    live:kill(OsPid, "STOP"),
    Monitor = start([name(Frozen), name(Quick)], []),
    try
        await_attached(Monitor, [name(Quick)]),
        catch_bug(Monitor, Quick)
    after live:kill(OsPid, "CONT")
    end,
    await_attached(Monitor, [name(Frozen)]),
    catch_bug(Monitor, Frozen).

check_a_node_that_is_not_there_is_a_gap_and_is_tried_again() ->
    Node = live:start_node(),
    Late = peer:random_name(late),
    Path = live:scratch(".rec"),
    Monitor = start([Late ++ "@127.0.0.1", name(Node)], ["--record", Path]),
    live:await(Monitor, #{type => "gap", reason => "unreachable", node => Late ++ "@127.0.0.1"}),
    on(Node, fun() -> calc_load:run(none, 1, 1, 1) end),
    await_attached(Monitor, [name(live:start_node(#{name => Late}))]),
    [?assertEqual({4, ["unreachable"]}, {Status, gaps(Lines)})
     || {Status, Lines} <- [stop(Monitor), recording_tests:replay(Path, ["calc_server.hml"])]],
    ?assertEqual({3, []}, live:finish(start(["nobody@127.0.0.1", "neither@127.0.0.1"], []))).

check_cluster_follows_nodes_as_they_come_and_go() ->
    [Target, First, Second] = [live:start_node(#{args => ["-connect_all", "false"]}) || _ <- [1, 2, 3]],
    link_to(Target, First, connect),
    Monitor = start([name(Target)], ["--cluster"]),
    await_attached(Monitor, [name(Target), name(First)]),
    link_to(Target, Second, connect),
    await_attached(Monitor, [name(Second)]),
    catch_bug(Monitor, Second),
    link_to(Target, First, disconnect),
    live:await(Monitor, #{topic => "left"}),
    live:until(fun() -> live:footprint(First) =:= [] end),
    link_to(Target, First, connect),
    live:await(Monitor, #{type => "attached", node => name(First)}),
    catch_bug(Monitor, First),
    ?assertEqual([], gaps(live:lines(Monitor))),
    peer:stop(Second),
    live:await(Monitor, #{topic => "left"}),
    catch_bug(Monitor, Target),
    {1, Lines} = stop(Monitor),
    ?assertMatch({["connection"], #{violations := 3}}, {gaps(Lines), lists:last(Lines)}).

%% With FULL=1, this gives the figures in docs/operation.md.
check_many_nodes_under_load() ->
    [Target | Others] = Nodes = [live:start_node(#{args => ["+S", "1", "-connect_all", "false"]}) || _ <- lists:seq(1, live:scaled(3, 20))],
    [link_to(Target, Node, connect) || Node <- Others],
    Requests = live:scaled(2000, 100000),
    {Attaching, Monitor} = timer:tc(fun() ->
        Started = start([name(Target)], ["--cluster"]),
        await_attached(Started, [name(Node) || Node <- Nodes]),
        Started
    end),
    Attached = cpu_ms(Monitor),
    timer:sleep(live:scaled(0, 10000)),
    Idle = cpu_ms(Monitor),
    Load = fun() -> calc_load:run(none, 1, 1, Requests) end,
    {Running, _} = timer:tc(fun() -> live:wait_for([spawn_link(fun() -> on(Node, Load) end) || Node <- Nodes]) end),
    [catch_bug(Monitor, Node) || Node <- Nodes],
    live:measured("~b nodes: attached in ~b ms; idle ~b ms of CPU; load ~b ms of CPU in ~b ms; peak ~s kB",
                  [length(Nodes), Attaching div 1000, Idle - Attached, cpu_ms(Monitor) - Idle, Running div 1000,
                   string:trim(os:cmd(lists:concat(["awk '/VmHWM/ {print $2}' /proc/", live:os_pid(Monitor), "/status"])))]),
    {1, Lines} = stop(Monitor),
    %% A server's life adds its start, the stop request, the answer and its exit.
    ?assertEqual({length(Nodes) * (2 * Requests + 4 + 6), 0, length(Nodes)},
                 list_to_tuple([map_get(Key, lists:last(Lines)) || Key <- [events, gaps, violations]])).

cpu_ms(Monitor) ->
    Ticks = os:cmd(lists:concat(["awk '{print $14 + $15}' /proc/", live:os_pid(Monitor), "/stat"])),
    10 * list_to_integer(string:trim(Ticks)).

check_a_send_to_another_node_that_the_vm_does_not_trace_is_a_gap() ->
    [Node, Other] = [live:start_node(), live:start_node()],
    Monitor = live:watch(Node, [{text, "with subject:loop(_) monitor every [_ ? ask] expect [_:_ ! {answer, _}]."}]),
    Remote = list_to_atom(live:name(Other)),
    Pid = live:on(Node, fun() ->
        Client = spawn(Remote, subject, loop, [0]),
        Server = subject:run(subject:start(), fun() -> Client ! hello end),
        %% The tracer has dealt with the greeting when it has asked for the flag; a session's flags are not shown.
        live:until(fun() -> lists:any(fun({_, Flags}) -> is_list(Flags) andalso lists:member(running, Flags) end,
                                      element(2, process_info(hd(live:shim("tracer")), dictionary))) end),
        subject:run(subject:tell(Server, ask), fun() -> Client ! {answer, lists:seq(1, 300000)} end),
        Server ! stop,
        live:wait_for([Server]),
        Server
    end),
    {Status, Lines} = live:stop(Monitor),
    ?assertMatch({4, [#{reason := "remote_send", pid := Pid}]}, {Status, lists:usort(live:select(Lines, #{type => "gap"}))}).
