%% Times a fresh node under each workload and tool, in interleaved rounds, and prints the medians.
-module(bench).
-compile([export_all, nowarn_export_all]).
-import(live, [on/2]).

main([Part]) ->
    case string:split(Part, ":") of
        ["load"] -> load([Name || {Name, _, _} <- workloads()]);
        ["load", Name] -> load([list_to_atom(Name)]);
        [Other] -> bench_parts:(list_to_atom(Other))()
    end,
    halt().

rounds() -> lists:seq(1, list_to_integer(os:getenv("ROUNDS", "7"))).
has_detecter() -> os:getenv("DETECTER") =/= false.
median(Values) -> lists:nth(length(Values) div 2 + 1, lists:sort(Values)).

%% P3, written so that detectEr reads it too.
p3(Request) ->
    "with workload:loop(_) monitor and([_ <- _, workload:loop(_)] max(X. and([_ ? " ++ Request ++ "] and("
    "[_:_ ! {ok, Res} when Res =/= A + B]ff, [_:_ ! {ok, Res} when Res =:= A + B]X)))).".
p3() -> p3("{_, {add, A, B}}").

%% Name, events of the selected processes, property; the first four are detectEr's too.
workloads() ->
    [{steady, 800000, p3()},
     {churn, 280000, p3()},
     {large, 160000, p3("{_, {add, A, B}, _}")},
     {bystanders, 8000, p3()},
     %% The VM is not given this guard, so all of the 1% is forwarded.
     {one_percent, 800000, "with workload:loop(_) monitor never [_ ? {_, {set, Value}} when Value * 2 < 0]."},
     {gen_server, 300000, "with workload:init(_) monitor every [call(_, {add, A, B}, _, Tag)]"
                          " never [reply(_, {ok, R}, _, Tag) when R =/= A + B] until [reply(_, _, _, Tag)]."},
     {deadline, 800000, "with workload:loop(_) monitor every [_ ? {C, {add, A, B}}] expect [_:C ! {ok, _}] within 5s"
                        " and never [_ ? {_, {add, -1, _}}]."},
     {across, 800000, "across workload:loop(_) monitor every [S ? {C, {add, A, B}}] never [S:C ! {ok, R} when R =/= A + B] until [S:C ! _]."}].

load(Names) ->
    io:format("~nMedians, in ms. Added: the node's CPU time above the untraced run. Ran: until the workload was done.~n"
              "Wall: until its last verdict reached the node.~n~n~-12s ~-10s ~8s ~8s ~8s ~8s ~12s ~6s~n",
              ["workload", "tool", "CPU", "added", "ran", "wall", "events/s", "runs"]),
    [workload(Workload) || {Name, _, _} = Workload <- workloads(), lists:member(Name, Names)].

workload({Name, Events, Property}) ->
    Peers = [Mode || has_detecter(), lists:member(Name, [steady, churn, large, bystanders]), Mode <- [outline, inline]],
    Tools = [untraced, floor, monitor | Peers],
    Rounds = [maps:filter(fun(_, Run) -> map_get(caught, Run) end, maps:from_list([{Tool, run(Tool, Name, Property)} || Tool <- Tools]))
              || _ <- rounds()],
    %% A shared machine changes its pace, so each figure compares runs of one round.
    Median = fun(Needed, Figure) ->
        case [Figure(Round) || Round <- Rounds, Needed -- maps:keys(Round) =:= []] of [] -> 0.0; Values -> median(Values) end
    end,
    Added = fun(Tool, Round) -> (map_get(cpu, map_get(Tool, Round)) - map_get(cpu, map_get(untraced, Round))) / 1000 end,
    Time = fun(Tool, Key) -> Median([Tool], fun(Round) -> map_get(Key, map_get(Tool, Round)) / 1000 end) end,
    [io:format("~-12s ~-10s ~8.1f ~8.1f ~8.1f ~8.1f ~12b ~4b/~b~n",
               [Name, Tool, Time(Tool, cpu), Median([Tool], fun(Round) -> Added(Tool, Round) end), Time(Tool, ran), Time(Tool, wall),
                round(Events * 1000 / max(Time(Tool, wall), 1)), length([Round || Round <- Rounds, is_map_key(Tool, Round)]), length(Rounds)])
     || Tool <- Tools],
    [io:format("~-12s monitor against ~s: ~.2f times the added CPU, ~.2f times the events/s~n",
               [Name, Other, Median([monitor, Other], fun(Round) -> Added(monitor, Round) / max(Added(Other, Round), 1) end),
                Median([monitor, Other], fun(#{monitor := #{wall := Ours}} = Round) -> map_get(wall, map_get(Other, Round)) / Ours end)])
     || Other <- Tools, Other =:= floor orelse Other =:= outline].

start_node() -> live:start_node(#{args => ["+P", "1048576" | [Arg || has_detecter(), Arg <- ["-pa", os:getenv("DETECTER")]]]}).

run(Tool, Name, Property) ->
    Node = start_node(),
    Result = run(Tool, Node, Name, Property),
    peer:stop(Node),
    Result.

run(untraced, Node, Name, _) ->
    on(Node, fun() -> workload:measure(fun workload:Name/0, fun() -> true end) end);
run(floor, Node, Name, _) ->
    %% Each server asks to be traced as it starts, so no other process pays anything.
    {ok, Source} = file:read_file(live:root("test/bench/workload.erl")),
    Trace = "erlang:trace(Started, true, [send, 'receive', procs, {tracer, whereis(floor)}])",
    Traced = [{"server() -> spawn(workload, loop, [0]).", "server() -> Started = spawn(workload, loop, [0]), " ++ Trace ++ ", Started."},
              {"init([]) -> ", "init([]) -> Started = self(), " ++ Trace ++ ", "}],
    live:load(Node, lists:foldl(fun({Old, New}, Text) -> string:replace(Text, Old, New) end, Source, Traced), []),
    on(Node, fun() ->
        register(floor, spawn_opt(workload, discard, [], [{message_queue_data, off_heap}])),
        workload:measure(fun workload:Name/0, fun() -> floor ! {drained, self()}, receive drained -> true end end)
    end);
run(monitor, Node, Name, Property) ->
    %% Reading the output during the run would take a core from the node.
    Output = live:scratch(".json"),
    Monitor = live:start(live:arguments(Node, [{text, Property}]) ++ ["--notify", "verdicts"], [], ">" ++ Output),
    Says = fun(Type) -> [json_line:decode(Line) || {ok, Text} <- [file:read_file(Output)], Line <- string:split(Text, "\n", all),
                                                   string:prefix(Line, ["{\"type\":\"", Type]) =/= nomatch] end,
    live:until(fun() -> Says("attached") =/= [] end),
    Result = on(Node, fun() -> workload:measure(fun workload:Name/0, fun workload:verdict/0) end),
    live:stop(Monitor),
    Lines = Says("gap"),
    live:gaps(Lines) =:= [] orelse io:format("~s: a run does not count, for gaps: ~0p~n", [Name, lists:usort(live:gaps(Lines))]),
    Result#{caught := map_get(caught, Result) andalso live:gaps(Lines) =:= []};
run(Mode, Node, Name, Property) ->
    Module = detecter_property(Node, Property),
    Folder = os:getenv("SCRATCH"),
    Source = live:root("test/bench/workload.erl"),
    on(Node, fun() ->
        Mode =:= inline andalso begin
            {ok, workload, _} = weaver:weave_file(Source, fun Module:mfa_spec/1, [{outdir, filename:join(Folder, "woven")}]),
            {module, workload} = code:load_abs(filename:join([Folder, "woven", "workload"]))
        end,
        Start = case Mode of
            inline -> fun workload:Name/0;
            outline -> fun() -> element(3, monitor:start_online({workload, Name, []}, fun Module:mfa_spec/1, [])) end
        end,
        workload:measure(Start, fun workload:verdict/0)
    end).

%% With its logging off, detectEr tells nobody of a verdict. So the monitor that it generates is made to send one.
detecter_property(Node, Property) ->
    Folder = live:scratch(""),
    ok = filelib:ensure_path(Folder),
    ok = file:write_file(filename:join(Folder, "prop.hml"), Property),
    hml_eval:compile(filename:join(Folder, "prop.hml"), [{outdir, Folder}, erl]),
    {ok, Generated} = file:read_file(filename:join(Folder, "prop.erl")),
    Telling = re:replace(Generated, "(->\\s+)no\\b", "\\1begin erlang:send(verdicts, #{verdict => no}), no end", [global]),
    live:load(Node, Telling, []),
    prop.
