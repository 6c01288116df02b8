%% Killing either side, cutting the connection, and attaching many times.
-module(fault_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, watch/2, stop/1, violations/1, gaps/1, start_node/0]).

%% Needs every kind of flag and pattern.
everything() -> ["calc_server.hml", "locker", "gen_server"].

busy_node(Options) ->
    Node = live:start_node(Options),
    on(Node, fun() -> locker_client:module_info(), calc_load:busy(calc_server:start(0), 2, 1) end),
    Node.

clean(Node) -> live:until(fun() -> live:footprint(Node) =:= [] end).
quiet(Node) -> on(Node, fun() -> Server = whereis(calc_server), exit(Server, kill), live:wait_for([Server]) end).

recovers(Node, Monitor, Reason) ->
    live:await(Monitor, #{type => "gap", reason => Reason}),
    quiet(Node),
    ?assertEqual([], violations(live:lines(Monitor))),
    calc_load:catches_a_bug(Node, Monitor).

check_a_killed_monitor_leaves_nothing() ->
    Node = busy_node(#{}),
    Monitor = watch(Node, everything()),
    ?assertNotEqual([], live:footprint(Node)),
    live:kill(Monitor, "KILL"),
    {Microseconds, _} = timer:tc(fun() -> clean(Node) end),
    live:measured("clean after ~b ms", [Microseconds div 1000]).

check_a_killed_shim_is_a_gap_and_comes_back() ->
    [begin
         Node = busy_node(#{}),
         Monitor = watch(Node, everything()),
         on(Node, fun() -> [exit(Pid, kill) || Pid <- [_ | _] = live:shim(Role)] end),
         recovers(Node, Monitor, "shim"),
         stop(Monitor),
         clean(Node)
     end || Role <- ["keeper", "tracer", "scout", "crew"]].

check_a_restarted_node_is_attached_again() ->
    Node = busy_node(#{name => restarted}),
    Monitor = watch(Node, ["calc_server.hml"]),
    live:kill(on(Node, fun os:getpid/0), "KILL"),
    live:await(Monitor, #{type => "gap", reason => "connection"}),
    live:until(fun() -> not lists:keymember("restarted", 1, element(2, erl_epmd:names({127, 0, 0, 1}))) end),
    Again = live:start_node(#{name => restarted}),
    live:await(Monitor, #{type => "attached"}),
    ?assertEqual([], violations(live:lines(Monitor))),
    calc_load:catches_a_bug(Again, Monitor).

check_a_lost_node_makes_the_run_incomplete() ->
    Node = busy_node(#{}),
    Monitor = watch(Node, ["calc_server.hml"]),
    live:kill(on(Node, fun os:getpid/0), "KILL"),
    live:await(Monitor, #{type => "gap", reason => "connection"}),
    ?assertMatch({4, _}, stop(Monitor)).

%% Passes bytes on, and ends the first connection in the middle of a large packet from the node.
proxy(Listener, Port, Budget) ->
    {ok, Monitor} = gen_tcp:accept(Listener),
    {ok, Node} = gen_tcp:connect({127, 0, 0, 1}, Port, [binary, {buffer, 65536}]),
    relay(Monitor, Node, Budget),
    lists:foreach(fun gen_tcp:close/1, [Monitor, Node]),
    proxy(Listener, Port, 1 bsl 50).

relay(Monitor, Node, Budget) ->
    receive
        {tcp, Node, Bytes} when Budget < 0, byte_size(Bytes) > 300 -> gen_tcp:send(Monitor, binary:part(Bytes, 0, byte_size(Bytes) - 7));
        {tcp, Node, Bytes} -> gen_tcp:send(Monitor, Bytes), relay(Monitor, Node, Budget - byte_size(Bytes));
        {tcp, Monitor, Bytes} -> gen_tcp:send(Node, Bytes), relay(Monitor, Node, Budget);
        {tcp_closed, Socket} when Socket =:= Monitor; Socket =:= Node -> ok
    end.

check_a_connection_cut_in_mid_frame() ->
    Node = start_node(),
    {port, Port, _} = erl_epmd:port_please(hd(string:split(live:name(Node), "@")), {127, 0, 0, 1}),
    {ok, Listener} = gen_tcp:listen(0, [binary, {ip, loopback}]),
    spawn(fun() -> catch proxy(Listener, Port, 500000) end),
    Monitor = live:watch(Node, ["calc_server.hml"], ["--port", integer_to_list(element(2, inet:port(Listener)))]),
    on(Node, fun() -> calc_load:busy(calc_server:start(0), 8, 1) end),
    recovers(Node, Monitor, "connection").

check_an_idle_connection_outlives_its_tick_time() ->
    {TickTime, Idle} = live:scaled({"2", 4000}, {"4", 30000}),
    Node = live:start_node(#{args => ["-kernel", "net_ticktime", TickTime]}),
    Monitor = watch(Node, ["calc_server.hml"]),
    [] = on(Node, fun() -> net_kernel:monitor_nodes(true, [{node_type, all}]), receive Down -> [Down] after Idle -> [] end end),
    calc_load:catches_a_bug(Node, Monitor),
    ?assertEqual([], gaps(live:lines(Monitor))).

check_repeated_attaches_leak_nothing() ->
    Node = start_node(),
    on(Node, fun() -> calc_server:start(0) end),
    Cycles = fun(Count) ->
        [{0, _} = stop(watch(Node, everything())) || _ <- lists:seq(1, Count)],
        clean(Node),
        live:until(fun() -> on(Node, fun() -> nodes(connected) end) =:= [] end),
        on(Node, fun() -> {erlang:system_info(atom_count), length(erlang:loaded()), erlang:memory(code), length(processes())} end)
    end,
    Cycles(3),
    {Atoms, Modules, Code, Processes} = Cycles(3),
    After = Cycles(live:scaled(30, 1000)),
    live:measured("atoms, modules, bytes of code and processes: ~w, then ~w", [{Atoms, Modules, Code, Processes}, After]),
    %% The node makes up another name for us if it has not yet taken back the last.
    ?assertMatch({A, Modules, C, P} when A - Atoms < 3 andalso C - Code < 10000 andalso P =< Processes, After).

check_a_blocked_standard_output_holds_nothing_up() ->
    Node = start_node(),
    Pipe = live:scratch(".fifo"),
    os:cmd("mkfifo " ++ Pipe),
    on(Node, fun() -> register(verdicts, spawn(fun() -> receive stop -> ok end end)) end),
    Spec = {text, "with subject:loop(_) monitor never [_ ? bad]."},
    Monitor = live:start(live:arguments(Node, [Spec]) ++ ["--notify", "verdicts"], [], "1<>" ++ Pipe),
    Pid = on(Node, fun subject:start/0),
    Unread = fun() -> on(Node, fun() -> element(2, process_info(whereis(verdicts), message_queue_len)) end) end,
    live:until(fun() -> on(Node, fun() -> subject:tell(list_to_pid(Pid), bad) end), Unread() > 0 end),
    %% Far more than a pipe holds.
    on(Node, fun() -> [list_to_pid(Pid) ! bad || _ <- lists:seq(1, 5000)], ok end),
    live:until(fun() -> Unread() > 5000 end),
    live:kill(Monitor, "TERM"),
    clean(Node),
    ?assertEqual(Unread(), list_to_integer(string:trim(os:cmd("grep -c '\"verdict\":\"no\"' " ++ Pipe)))).
