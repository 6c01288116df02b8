%% Starts nodes and monitors for the tests. Test modules are loaded on the watched node too, which may be OTP 29,
%% so they must not match on binaries: 29 cannot load that as 25 compiles it.
-module(live).
-compile([export_all, nowarn_export_all]).

-define(PATIENCE_MS, 60000).

main(Modules) ->
    Result = eunit:test([tests(string:split(Name, ":")) || Name <- Modules], [verbose]),
    halt(case Result of ok -> 0; _ -> 1 end).

%% Each function named check_*/0 is a test, with a process of its own that takes its nodes with it.
tests([Name]) ->
    tests([Name, ""]);
tests([Name, Part]) ->
    Module = list_to_atom(Name),
    {Name, [{spawn, {timeout, 3600, {{Module, Function, 0}, fun() -> try Module:Function() after clean_up() end end}}}
            || {Function, 0} <- Module:module_info(exports), "check_" ++ Title <- [atom_to_list(Function)],
               string:find(Title, Part) =/= nomatch]}.

clean_up() ->
    [kill(Monitor, "KILL") || {{lines, Monitor}, _} <- get(), erlang:port_info(Monitor) =/= undefined],
    [catch peer:stop(Peer) || {{node, Peer}, _} <- get()].

scaled(Quick, Full) -> case os:getenv("FULL") of "1" -> Full; _ -> Quick end.
root(Path) -> filename:join(os:getenv("ROOT"), Path).
scratch(Suffix) -> filename:join(os:getenv("SCRATCH"), lists:concat([os:getpid(), "0", erlang:unique_integer([positive]), Suffix])).
measured(Format, Args) -> io:format(user, "~n      measured: " ++ Format ++ " ", Args).

file(Suffix, Text) ->
    Path = scratch(Suffix),
    ok = file:write_file(Path, unicode:characters_to_binary(Text)),
    Path.

start_node() -> start_node(#{}).
start_node(Options) ->
    Defaults = #{name => peer:random_name(t), host => "127.0.0.1", longnames => true, connection => standard_io,
                 exec => os:getenv("TARGET_ERL", os:find_executable("erl")), wait_boot => ?PATIENCE_MS, peer_down => stop},
    Args = ["-setcookie", "secret", "+sbwt", "none", "-pa", filename:dirname(code:which(?MODULE))]
        ++ maps:get(listen, Options, ["-kernel", "inet_dist_use_interface", "{127,0,0,1}"]) ++ maps:get(args, Options, []),
    {ok, Peer, Name} = peer:start((maps:merge(Defaults, maps:remove(listen, Options)))#{args => Args}),
    put({node, Peer}, Name),
    peer:call(Peer, logger, set_handler_config, [default, level, none]),
    Peer.

name(Node) -> atom_to_list(get({node, Node})).
release(Node) -> list_to_integer(peer:call(Node, erlang, system_info, [otp_release])).

%% Runs Fun on the node. Pids come back as the text that the monitor prints.
on(Node, Fun) -> peer:call(Node, ?MODULE, run, [Fun], infinity).
run(Fun) -> pids_as_text(Fun()).

pids_as_text(Pid) when is_pid(Pid) -> pid_to_list(Pid);
pids_as_text([Head | Tail]) -> [pids_as_text(Head) | pids_as_text(Tail)];
pids_as_text(Tuple) when is_tuple(Tuple) -> list_to_tuple(pids_as_text(tuple_to_list(Tuple)));
pids_as_text(Map) when is_map(Map) -> maps:map(fun(_, Value) -> pids_as_text(Value) end, Map);
pids_as_text(Other) -> Other.

%% Compiles on the node itself, as its own release does.
load(Node, Source, Options) ->
    Path = file(".erl", Source),
    ok = on(Node, fun() ->
        {ok, Module, Beam} = compile:file(Path, [binary, report, no_error_module_mismatch | Options]),
        code:purge(Module),
        {module, Module} = code:load_binary(Module, Path, Beam),
        ok
    end).

until(Condition) -> until(Condition, erlang:monotonic_time(millisecond) + ?PATIENCE_MS).
until(Condition, Deadline) ->
    case Condition() of
        false ->
            erlang:monotonic_time(millisecond) < Deadline orelse error({never_true, Condition}),
            receive after 5 -> until(Condition, Deadline) end;
        Value ->
            Value
    end.

%% Specs are paths under specs/, {path, Path} or {text, Text}.
watch(Node, Specs) -> watch(Node, Specs, []).
watch(Node, Specs, Args) ->
    Monitor = start(arguments(Node, Specs) ++ Args),
    await(Monitor, #{type => "attached"}),
    Monitor.

arguments(Node, Specs) -> ["--json", "--node", name(Node), "--cookie", "secret" | lists:map(fun spec/1, Specs)].

spec({text, Text}) -> file(".hml", Text);
spec({path, Path}) -> Path;
spec(Path) -> root("specs/" ++ Path).

start(Args) -> start(Args, [], "").
start(Args, Env, Redirection) ->
    Log = scratch(".log"),
    Monitor = open_port({spawn_executable, "/bin/sh"},
                        [{args, ["-c", "exec \"$@\" 2>" ++ Log ++ " " ++ Redirection, "sh", os:getenv("MONITOR") | Args]},
                         {env, Env}, {line, 1 bsl 20}, binary, exit_status]),
    put({lines, Monitor}, []),
    put({log, Monitor}, Log),
    put({os_pid, Monitor}, element(2, erlang:port_info(Monitor, os_pid))),
    Monitor.

os_pid(Monitor) -> get({os_pid, Monitor}).
log(Monitor) -> binary_to_list(element(2, file:read_file(get({log, Monitor})))).
kill(Monitor, Signal) when is_port(Monitor) -> kill(os_pid(Monitor), Signal);
kill(OsPid, Signal) -> os:cmd(lists:concat(["kill -", Signal, " ", OsPid])).

matches(Line, Wanted) -> maps:with(maps:keys(Wanted), Line) =:= Wanted.
select(Lines, Wanted) -> [Line || Line <- Lines, matches(Line, Wanted)].
violations(Lines) -> [{Property, Pid} || #{verdict := "no", property := Property, pid := Pid} <- Lines].
gaps(Lines) -> [Reason || #{type := "gap", reason := Reason} <- Lines].

%% The next line with these fields.
await(Monitor, Wanted) -> await(Monitor, Wanted, erlang:monotonic_time(millisecond) + ?PATIENCE_MS).
await(Monitor, Wanted, Deadline) ->
    case next(Monitor, max(0, Deadline - erlang:monotonic_time(millisecond))) of
        #{} = Line ->
            case matches(Line, Wanted) of true -> Line; false -> await(Monitor, Wanted, Deadline) end;
        Other ->
            io:format(user, "~n~ts~p~n", [log(Monitor), lists:sublist(get({lines, Monitor}), 10)]),
            error({Other, waiting_for, Wanted})
    end.

next(Monitor, Timeout) ->
    receive
        {Monitor, {data, {eol, Text}}} ->
            Line = json_line:decode(Text),
            put({lines, Monitor}, [Line | get({lines, Monitor})]),
            Line;
        {Monitor, {exit_status, Status}} ->
            {exited, Status}
    after Timeout -> timeout
    end.

%% All lines so far, without waiting.
lines(Monitor) ->
    case next(Monitor, 0) of
        #{} -> lines(Monitor);
        timeout -> lists:reverse(get({lines, Monitor}))
    end.

%% Waits until no running process is still to be joined.
joined(Monitor) ->
    Topics = [Topic || #{topic := Topic} <- lines(Monitor), Topic =:= "waiting" orelse Topic =:= "joined"],
    lists:last(["joined" | Topics]) =:= "joined" orelse await(Monitor, #{topic => "joined"}).

%% The exit status and all lines.
finish(Monitor) ->
    case next(Monitor, ?PATIENCE_MS) of
        #{} -> finish(Monitor);
        {exited, Status} -> {Status, lists:reverse(get({lines, Monitor}))}
    end.

stop(Monitor) ->
    kill(Monitor, "TERM"),
    finish(Monitor).

%% Everything on a node that tracing could leave behind.
footprint(Node) ->
    on(Node, fun() ->
        Ours = [Pid || Pid <- processes(), {_, {Module, _, _}} <- [process_info(Pid, initial_call)],
                       lists:prefix("monitor_cnode", atom_to_list(Module))],
        Flagged = [Pid || Pid <- [new_processes | processes()], {flags, [_ | _]} <- [erlang:trace_info(Pid, flags)]],
        Patterns = [Kind || Kind <- [send, 'receive'], erlang:trace_info(Kind, match_spec) =/= {match_spec, true}]
            ++ [on_load || erlang:trace_info(on_load, traced) =/= {traced, false}]
            ++ [{Module, Function, Arity} || Module <- [gen, gen_server, gen_statem, proplists, locker_client, lately], erlang:module_loaded(Module),
                                             {Function, Arity} <- Module:module_info(functions),
                                             erlang:trace_info({Module, Function, Arity}, all) =/= {all, false}],
        Sessions = [Session || code:which(trace) =/= non_existing, {monitor_cnode, _} = Session <- trace:session_info(all)],
        Ours ++ Flagged ++ Patterns ++ Sessions
    end).

shim(Role) ->
    [Pid || Pid <- processes(), {_, {Module, _, _}} <- [process_info(Pid, initial_call)],
            lists:prefix("monitor_cnode_" ++ Role, atom_to_list(Module))].

wait_for(Pids) -> [receive {'DOWN', Monitor, process, _, _} -> ok end || Monitor <- [monitor(process, Pid) || Pid <- Pids]].
