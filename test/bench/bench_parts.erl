%% The benchmarks other than the cost of load.
-module(bench_parts).
-compile([export_all, nowarn_export_all]).
-import(live, [on/2]).

milliseconds(Fun) -> element(1, timer:tc(Fun)) / 1000.

%% From the request that gets a wrong sum to the verdict's arrival, beside half of the load that the node can take.
latency() ->
    Node = bench:start_node(),
    Monitor = live:watch(Node, [{text, bench:p3()}], ["--notify", "verdicts"]),
    {Full, Half, Delays} = on(Node, fun() ->
        register(verdicts, self()),
        {Microseconds, Bugs} = timer:tc(fun workload:steady/0),
        [true = workload:verdict() || _ <- lists:seq(1, Bugs)],
        PerMillisecond = 400000 * 1000 div Microseconds,
        Counter = counters:new(1, []),
        Began = erlang:monotonic_time(millisecond),
        Clients = [spawn(fun() -> paced(workload:server(), PerMillisecond / 2 / 8, Began, 0, Counter) end) || _ <- lists:seq(1, 8)],
        Delays = [begin
                      timer:sleep(3),
                      Server = workload:server(),
                      milliseconds(fun() -> workload:ask(Server, workload:wrong_sum()), true = workload:verdict() end)
                  end || _ <- lists:seq(1, 1000)],
        [exit(Client, kill) || Client <- Clients],
        {2 * PerMillisecond, 2 * counters:get(Counter, 1) div (erlang:monotonic_time(millisecond) - Began), lists:sort(Delays)}
    end),
    io:format("~nVerdict latency at ~bk events/s (full load is ~bk), ~b gaps: median ~.2f ms, p99 ~.2f ms, longest ~.2f ms~n",
              [Half, Full, length(live:gaps(element(2, live:stop(Monitor)))) | [lists:nth(N, Delays) || N <- [500, 990, 1000]]]).

paced(Server, Rate, Began, Done, Counter) ->
    Due = round((erlang:monotonic_time(millisecond) - Began) * Rate) - Done,
    workload:repeat(Due, fun(N) -> workload:ask(Server, workload:add(N)) end),
    counters:add(Counter, 1, Due),
    timer:sleep(1),
    paced(Server, Rate, Began, Done + Due, Counter).

%% One node runs the same work of unselected processes with and without a monitor, turn by turn.
unselected() ->
    {_, _, Replies} = lists:keyfind(gen_server, 1, bench:workloads()),
    Calls = "with workload:init(_) monitor never [call(_, {add, -1, _}, _)].",
    Messages = {100000, workload:unselected_pair(100000)},
    Requests = {50000, fun() -> {ok, Server} = gen_server:start(bystander, [], []), workload:repeat(50000, fun(N) -> gen_server:call(Server, N) end), gen_server:stop(Server) end},
    Spawns = {20000, fun() -> workload:repeat(200, fun(_) -> workload:copies(100, fun() -> ok end) end) end},
    io:nl(),
    [unselected(What, Work, Property)
     || {What, Work, Property} <- [{"requests and replies, under P3", Messages, bench:p3()},
                                   {"gen_server calls, under P3", Requests, bench:p3()},
                                   {"gen_server calls, under a property of calls", Requests, Calls},
                                   {"gen_server calls, under a property of replies", Requests, Replies},
                                   {"spawns of processes that do nothing, under P3", Spawns, bench:p3()}]].

unselected(What, {Count, Work}, Property) ->
    %% With two schedulers, where the processes happen to run matters more than the monitor.
    Node = live:start_node(#{args => ["+S", "1"]}),
    Time = fun() -> on(Node, fun() -> lists:min([milliseconds(Work) || _ <- lists:seq(1, 3)]) end) end,
    Pairs = [begin
                 Alone = Time(),
                 Monitor = live:watch(Node, [{text, Property}]),
                 Watched = Time(),
                 [] = live:gaps(element(2, live:stop(Monitor))),
                 {Alone * 1000 / Count, Watched / Alone}
             end || _ <- bench:rounds(), _ <- lists:seq(1, 3)],
    io:format("Unselected ~s: ~.2f us each alone, ~.3f times that with a monitor~n", [What | [bench:median(Column) || Column <- tuple_to_list(lists:unzip(Pairs))]]),
    peer:stop(Node).

attach() ->
    io:nl(),
    [attach(What, Start) || {What, Start} <- [{"unselected gen_servers", fun() -> gen_server:start(workload, [], []) end},
                                              {"selected processes", fun workload:server/0}]].

attach(What, Start) ->
    Node = bench:start_node(),
    on(Node, fun() -> workload:repeat(100000, fun(_) -> Start() end) end),
    Stall = fun(During) ->
        on(Node, fun() -> register(heartbeat, spawn(fun() -> heartbeat(0) end)) end),
        Result = During(),
        {Result, on(Node, fun() -> heartbeat ! self(), receive Longest -> Longest end end)}
    end,
    Runs = [begin
                {{Microseconds, Monitor}, Longest} = Stall(fun() -> timer:tc(fun() -> live:watch(Node, [{text, bench:p3()}]) end) end),
                [] = live:gaps(element(2, live:stop(Monitor))),
                {Microseconds / 1000, Longest, element(2, Stall(fun() -> timer:sleep(Microseconds div 1000) end))}
            end || _ <- bench:rounds()],
    io:format("Attach with 100,000 ~s: ~.1f ms; a 1 ms timer took at most ~.1f ms, and ~.1f ms with no monitor~n",
              [What | [bench:median(Column) || Column <- tuple_to_list(lists:unzip3(Runs))]]),
    peer:stop(Node).

heartbeat(Longest) ->
    case timer:tc(fun() -> receive From -> From after 1 -> none end end) of
        {Microseconds, none} -> heartbeat(max(Longest, Microseconds / 1000));
        {_, From} -> unregister(heartbeat), From ! Longest
    end.

%% P3 in engine_bench, in turns with its yardstick: the same check in the VM.
engine() ->
    Events = lists:append([[{trace, self(), 'receive', {self(), {add, N, 7}}}, {trace, self(), send, {ok, N + 7}, self()}] || N <- lists:seq(1000, 1255)]),
    Batch = term_to_binary(Events),
    Check = fun() -> workload:repeat(1000, fun(_) -> true = is_function(lists:foldl(fun(Event, State) -> State(Event) end, request(), binary_to_term(Batch))) end) end,
    Ours = fun() ->
        Output = os:cmd(live:root("build/engine_bench") ++ " --benchmark_filter='p3_with_instances/10$' --benchmark_min_time=0.2"),
        {match, [Rate]} = re:run(Output, "items_per_second=([0-9.]+)M", [{capture, all_but_first, list}]),
        list_to_float(Rate)
    end,
    Runs = [{Vm, Engine, Engine / Vm} || _ <- bench:rounds(), _ <- lists:seq(1, 3), Vm <- [512 / milliseconds(Check)], Engine <- [Ours()]],
    io:format("~nP3, decoding and compiled closures in the VM: ~.1fM events/s; the engine: ~.1fM, ~.1f times that~n",
              [bench:median(Column) || Column <- tuple_to_list(lists:unzip3(Runs))]).

request() ->
    fun({trace, _, 'receive', {_, {add, A, B}}}) ->
           fun({trace, _, send, {ok, Sum}, _}) when Sum =/= A + B -> no;
              ({trace, _, send, {ok, Sum}, _}) when Sum =:= A + B -> request();
              (_) -> 'end'
           end;
       (_) -> 'end'
    end.

trace(Requests) ->
    Exchange = fun(A, Sum) -> ["recv(<0.9000.0>,{<0.9001.0>,{add,", integer_to_list(A), ",7}})\nsend(<0.9000.0>,<0.9001.0>,{ok,", integer_to_list(Sum), "})\n"] end,
    live:file(".trace", ["fork(<0.8000.0>,<0.9000.0>,{workload,loop,[0]})\ninit(<0.9000.0>,<0.8000.0>,{workload,loop,[0]})\n",
                         [Exchange(N, N + 7) || N <- lists:seq(1, Requests)], Exchange(1, 1)]).

replay() ->
    [Large, Small, Spec] = [trace(1000000), trace(10000), live:spec({text, bench:p3()})],
    Ours = fun() -> {1, _} = live:finish(live:start(["replay", "--json", "--trace", Large, Spec])) end,
    Runs = [{2000000 / milliseconds(Ours), bench:has_detecter() andalso 20000 / offline(Small)} || _ <- bench:rounds()],
    io:format("~nReplay of a text trace: ~.1fk events/s~n", [bench:median([Rate || {Rate, _} <- Runs])]),
    bench:has_detecter() andalso io:format("detectEr offline: ~.1fk events/s~n", [bench:median([Rate || {_, Rate} <- Runs])]).

offline(Trace) ->
    Node = bench:start_node(),
    Module = bench:detecter_property(Node, bench:p3()),
    Result = on(Node, fun() ->
        register(verdicts, self()),
        milliseconds(fun() -> monitor:start_offline(Trace, list_to_pid("<0.8000.0>"), fun Module:mfa_spec/1, []), receive #{verdict := no} -> ok after 60000 -> error(no_verdict) end end)
    end),
    peer:stop(Node),
    Result.
