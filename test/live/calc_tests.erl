%% The calculator's properties, as taught and as shipped.
-module(calc_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, watch/2, stop/1, violations/1, gaps/1]).

%% The client waits for each reply, so that requests and replies alternate.
session(Start, Bug) ->
    case Bug of none -> calc_server:behave(); _ -> calc_server:misbehave(Bug) end,
    Server = spawn(calc_server, loop, [Start]),
    Ask = fun(Request) ->
        Server ! {self(), Request},
        live:until(fun() -> lists:member(process_info(Server, status), [{status, waiting}, undefined]) end)
    end,
    lists:foreach(Ask, [{add, 1, 2}, {add, 3, 4}, stp]),
    Server.

check_each_tutorial_property_passes_a_correct_server_and_catches_its_bug() ->
    Node = live:start_node(),
    [begin
         Monitor = watch(Node, ["tutorial/" ++ Property ++ ".hml"]),
         on(Node, fun() -> session(0, none) end),
         Buggy = on(Node, fun() -> session(Start, Bug) end),
         {Status, Lines} = stop(Monitor),
         ?assertEqual({1, [{Property, Buggy}]}, {Status, lists:usort(violations(Lines))})
     end || {Property, Start, Bug} <- [{"p1", 0, negative_total}, {"p1_start", 5, none}, {"p2", 0, wrong_client},
                                       {"p2_refined", 0, wrong_client}, {"p3", 0, wrong_sum}, {"p4", 0, double_reply}]].

check_a_violation_has_its_details_and_goes_back_to_the_node() ->
    Node = live:start_node(),
    Server = on(Node, fun() ->
        register(verdicts, spawn(fun() -> receive stop -> ok end end)),
        register(logged, spawn(fun() -> receive stop -> ok end end)),
        logger:add_primary_filter(copy, {fun(Event, _) -> logged ! Event, stop end, []}),
        calc_server:start(0)
    end),
    Monitor = live:watch(Node, ["tutorial/p3.hml"], ["--notify", "verdicts"]),
    on(Node, fun() -> calc_server:misbehave(wrong_sum), calc_server:add(12345, 2) end),
    Line = live:await(Monitor, #{verdict => "no"}),
    ?assertMatch(#{pid := Server, signature := "calc_server:loop/1", late := true, line := 7,
                   bindings := #{'A' := "12345", 'B' := "2", 'Res' := "12348"}}, Line),
    ?assertMatch({match, _}, re:run(lists:last(map_get(last_events, Line)), "^<0.\\d+.0>:<0.\\d+.0> ! {ok,12348}$")),
    Mail = fun(Name) -> live:until(fun() -> on(Node, fun() ->
        case process_info(whereis(Name), messages) of {_, []} -> false; {_, Messages} -> Messages end end) end) end,
    ?assertMatch([#{verdict := no, pid := Server, line := 7, bindings := #{'A' := 12345, 'Res' := 12348}}], Mail(verdicts)),
    [#{level := error, msg := {Format, Args}}] = Mail(logged),
    Text = lists:flatten(io_lib:format(Format, Args)),
    ?assertMatch({match, _}, re:run(Text, ["property p3 violated by ", Server, " .*p3.hml:7"])),
    ?assertEqual(nomatch, string:find(Text, "12345")),
    ?assertMatch({1, _}, stop(Monitor)),
    ?assertEqual([], live:footprint(Node)).

check_the_shipped_properties_are_right_under_concurrent_clients() ->
    Node = live:start_node(),
    Runs = live:scaled(4, 200),
    [begin
         Monitor = watch(Node, ["calc_server.hml"]),
         Run = fun(Bug) -> on(Node, fun() -> [calc_load:run(Bug, Clients, Depth, 4) || _ <- lists:seq(1, Runs)] end) end,
         Correct = Run(none),
         Planted = [{Property, Server} || {Property, Bug} <- [{"total", negative_total}, {"right_client", wrong_client},
                                                              {"sums", wrong_sum}, {"served_once", double_reply}],
                                          Server <- Run(Bug)],
         live:await(Monitor, #{property => "served_once", pid => element(2, lists:last(Planted))}),
         {1, Lines} = stop(Monitor),
         Found = lists:usort(violations(Lines)),
         ?assertEqual([], Planted -- Found),
         ?assertEqual([], [Server || {_, Server} <- Found, lists:member(Server, Correct)]),
         ?assertEqual([], gaps(Lines) ++ live:select(Lines, #{verdict => "end"}))
     end || Clients <- [2, 8, 50], Depth <- [1, 4]].

check_attaching_to_a_busy_server_raises_no_false_alarm() ->
    [begin
         Node = live:start_node(),
         on(Node, fun() -> calc_load:busy(calc_server:start(0), Clients, Depth) end),
         Waits = lists:sort([join_wait(Node) || _ <- lists:seq(1, live:scaled(2, 34))]),
         live:measured("~b clients, ~b deep: ~b joins; from start to joined: median ~b ms, longest ~b ms",
                       [Clients, Depth, length(Waits), lists:nth(length(Waits) div 2 + 1, Waits), lists:last(Waits)]),
         peer:stop(Node)
     end || Clients <- [2, 8, 50], Depth <- [1, 4]].

join_wait(Node) ->
    {Microseconds, Monitor} = timer:tc(fun() -> M = watch(Node, ["calc_server.hml"]), live:joined(M), M end),
    %% Let thousands of requests pass after the join.
    Reductions = fun() -> on(Node, fun() -> element(2, process_info(whereis(calc_server), reductions)) end) end,
    Joined = Reductions(),
    live:until(fun() -> Reductions() > Joined + 50000 end),
    {_, Lines} = stop(Monitor),
    ?assertEqual([], violations(Lines)),
    ?assertMatch(#{events := Events} when Events > 1000, lists:last(Lines)),
    Microseconds div 1000.

check_with_the_transform_the_tutorial_properties_are_right_under_50_clients() ->
    Node = live:start_node(),
    {ok, Source} = file:read_file(live:root("erlang_shim/demo/calc_server.erl")),
    live:load(Node, Source, [{parse_transform, monitor_cnode_receive}, warnings_as_errors]),
    [begin
         Monitor = watch(Node, ["tutorial/" ++ Property ++ ".hml"]),
         [Correct, Buggy] = [on(Node, fun() -> calc_load:run(Planted, 50, 1, 100) end) || Planted <- [none, Bug]],
         {1, Lines} = stop(Monitor),
         ?assertEqual([{Property, Buggy}], lists:usort(violations(Lines))),
         %% P3 ends at stp; nothing ends before all 5,000 requests and replies were checked.
         ?assertEqual([], [Line || #{verdict := "end", pid := Pid, event := At} = Line <- Lines, Pid =:= Correct, At < 10000])
     end || {Property, Bug} <- [{"p2", wrong_client}, {"p2_refined", wrong_client}, {"p3", wrong_sum}, {"p4", double_reply}]].
