%% One spell of tracing: a tracer, a scout, the flags and patterns, and a janitor that removes those if the
%% keeper is killed. After a loss that touches every process, the keeper starts a new crew.
-module(monitor_cnode_crew).

-export([start/1, widen/2, stop/1, check/1, role/2, tracer/1, scout/1, press/1, transformed/1]).
-export([janitor/3]).
-export_type([crew/0]).

-record(crew, {
    tracer :: pid(),
    scout :: pid(),
    janitor :: pid(),
    tracing :: monitor_cnode_vm:tracing(),
    selection :: monitor_cnode_selection:selection(),
    patterns :: monitor_cnode_patterns:patterns(),
    pressure :: atomics:atomics_ref()
}).

-opaque crew() :: #crew{}.

%% All three processes are linked to the caller, which traps exits.
-spec start(monitor_cnode_keeper:plan()) -> {ok, crew()} | {error, iodata()}.
start(Plan) ->
    Selection = monitor_cnode_selection:new(Plan),
    Pressure = atomics:new(1, []),
    Tracer = monitor_cnode_tracer:start_link(Plan, Pressure),
    Tracing = monitor_cnode_vm:open(Tracer),
    Patterns = monitor_cnode_patterns:new(Tracing, Plan, monitor_cnode_selection:uses_transform(Selection) =/= []),
    Janitor = spawn_opt(?MODULE, janitor, [self(), Tracer, Patterns], [link, {priority, high}]),
    receive {Janitor, ready} -> ok end,
    Scout = monitor_cnode_scout:start_link(Tracer, Tracing, Selection, Patterns, Plan),
    Crew = #crew{tracer = Tracer, scout = Scout, janitor = Janitor, tracing = Tracing, selection = Selection,
                 patterns = Patterns, pressure = Pressure},
    Tracer ! {start, monitor_cnode_roster:new(Tracing, Selection, Plan, Scout)},
    case trace(Tracing, Patterns, monitor_cnode_selection:newborn_flags(Selection)) of
        ok ->
            Scout ! start,
            {ok, Crew};
        Error ->
            stop(Crew),
            Error
    end.

%% Takes a plan that needs all that the present one does, without a moment in which anything is not traced.
-spec widen(monitor_cnode_keeper:plan(), crew()) -> {ok, crew()} | {error, iodata()}.
widen(Plan, #crew{tracer = Tracer, scout = Scout, janitor = Janitor, tracing = Tracing, patterns = Old} = Crew) ->
    Selection = monitor_cnode_selection:new(Plan),
    Patterns = monitor_cnode_patterns:replan(Old, Plan, monitor_cnode_selection:uses_transform(Selection) =/= []),
    Janitor ! {patterns, Patterns},
    case monitor_cnode_patterns:install(Patterns) of
        ok ->
            Tracer ! {replan, Selection, Plan},
            _ = monitor_cnode_vm:enable(Tracing, new_processes, monitor_cnode_selection:newborn_flags(Selection)),
            Scout ! {replan, Selection, Patterns},
            {ok, Crew#crew{selection = Selection, patterns = Patterns}};
        Error ->
            Error
    end.

%% Claiming new processes with no flag of any cost comes first: that is what keeps two monitors apart.
-spec trace(monitor_cnode_vm:tracing(), monitor_cnode_patterns:patterns(), [atom()]) -> ok | {error, iodata()}.
trace(Tracing, Patterns, Flags) ->
    case monitor_cnode_vm:enable(Tracing, new_processes, [arity]) of
        {taken, Other} ->
            {error, [describe(Other), " is tracing new processes. Before OTP 27 only one tool can; stop that one first"]};
        _ ->
            case monitor_cnode_patterns:install(Patterns) of
                ok -> _ = monitor_cnode_vm:enable(Tracing, new_processes, Flags), ok;
                Error -> Error
            end
    end.

-spec describe(term()) -> iodata().
describe(Tracer) when is_pid(Tracer), node(Tracer) =:= node() ->
    case monitor_cnode_signature:of_running(Tracer) of
        [{monitor_cnode_tracer, _, _} | _] -> "another monitor_cnode";
        [{Module, _, _} | _] -> io_lib:format("another tool (~w, in module ~tw)", [Tracer, Module]);
        [] -> "another tool"
    end;
describe(Tracer) ->
    io_lib:format("another tool (~0P)", [Tracer, 5]).

-spec stop(crew()) -> ok.
stop(#crew{tracer = Tracer, scout = Scout, janitor = Janitor, patterns = Patterns}) ->
    kill(Scout),
    monitor_cnode_patterns:remove(Patterns),
    kill(Tracer),
    kill(Janitor).

-spec kill(pid()) -> ok.
kill(Pid) ->
    Monitor = monitor(process, Pid),
    unlink(Pid),
    exit(Pid, kill),
    receive {'DOWN', Monitor, process, Pid, _} -> ok end.

-spec janitor(pid(), pid(), monitor_cnode_patterns:patterns()) -> ok.
janitor(Keeper, Tracer, Patterns) ->
    process_flag(trap_exit, true),
    Keeper ! {self(), ready},
    outlive(Keeper, Patterns),
    kill(Tracer).

-spec outlive(pid(), monitor_cnode_patterns:patterns()) -> ok.
outlive(Keeper, Patterns) ->
    receive
        {patterns, Wider} -> outlive(Keeper, Wider);
        {'EXIT', Keeper, _} -> monitor_cnode_patterns:remove(Patterns)
    end.

%% Whether everything that was traced until now was traced completely.
-spec check(crew()) -> ok | cleared | reload.
check(#crew{selection = Selection, patterns = Patterns}) ->
    case monitor_cnode_selection:is_current(Selection) of
        true -> monitor_cnode_patterns:check(Patterns);
        false -> reload
    end.

-spec role(term(), crew() | paused) -> tracer | helper | none.
role(Pid, #crew{tracer = Pid}) -> tracer;
role(Pid, #crew{scout = Scout, janitor = Janitor}) when Pid =:= Scout; Pid =:= Janitor -> helper;
role(_, _) -> none.

-spec tracer(crew()) -> pid().
tracer(#crew{tracer = Tracer}) -> Tracer.

-spec scout(crew()) -> pid().
scout(#crew{scout = Scout}) -> Scout.

%% Not a message, which would wait behind the very backlog that it is about.
-spec press(crew()) -> ok.
press(#crew{pressure = Pressure}) -> atomics:put(Pressure, 1, 1).

-spec transformed(crew()) -> [module()].
transformed(#crew{selection = Selection}) -> monitor_cnode_selection:uses_transform(Selection).
