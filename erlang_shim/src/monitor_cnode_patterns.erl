%% The trace patterns that a plan needs: setting them, noticing that they are gone, and removing them. Each
%% carries a mark, so that one of another tool's is never taken for ours.
-module(monitor_cnode_patterns).

-export([new/3, replan/3, install/1, remove/1, check/1, narrow/2, traces_on_load/1, refresh/1, trim/2]).
-export_type([patterns/0]).

-include("monitor_cnode.hrl").

-record(patterns, {
    tracing :: monitor_cnode_vm:tracing(),
    plan :: monitor_cnode_keeper:plan(),
    mark :: tuple(),
    wanted :: [wanted()]
}).

-opaque patterns() :: #patterns{}.
-type wanted() :: {monitor_cnode_vm:subject(), [local | meta], [tuple()] | true}.

-spec new(monitor_cnode_vm:tracing(), monitor_cnode_keeper:plan(), boolean()) -> patterns().
new(Tracing, Plan, UsesTransform) -> new(Tracing, Plan, UsesTransform, {'=/=', monitor_cnode, erlang:unique_integer([positive])}).

-spec new(monitor_cnode_vm:tracing(), monitor_cnode_keeper:plan(), boolean(), tuple()) -> patterns().
new(Tracing, #{functions := Functions} = Plan, UsesTransform, Mark) ->
    Unknown = case monitor_cnode_vm:is_shared(Tracing) of true -> []; false -> all end,
    Wanted = messages(Plan, Unknown)
        ++ [{on_load, [local], just_loaded(Functions)} || Functions =/= []]
        ++ [{Function, [local], [{'_', [], [{message, '$_'}]}]} || Function <- Functions]
        ++ [Pattern || map_get(otp, Plan), Pattern <- behaviours()]
        ++ [delegated_replies() || map_get(replies, Plan)]
        ++ [{?TAKEN_HOOK, [local], [clause([monitor_cnode_taken, '$1'], {?TAKEN, '$1'}),
                                    clause([monitor_cnode_expired, '_'], {?EXPIRED})]} || UsesTransform],
    #patterns{tracing = Tracing, plan = Plan, mark = Mark, wanted = marked(Wanted, Mark)}.

%% The mark stays, so that installing these replaces the old ones in place.
-spec replan(patterns(), monitor_cnode_keeper:plan(), boolean()) -> patterns().
replan(#patterns{tracing = Tracing, mark = Mark}, Plan, UsesTransform) -> new(Tracing, Plan, UsesTransform, Mark).

-spec marked([wanted()], tuple()) -> [wanted()].
marked(Wanted, Mark) ->
    Marked = fun
        (true) -> true;
        ([{Head, Guard, Body} | Rest]) -> [{Head, [Mark | Guard], Body} | Rest]
    end,
    [{Subject, Flags, Marked(Spec)} || {Subject, Flags, Spec} <- Wanted].

%% on_load lets no call of a reloaded module slip by, but it holds for every function of every module that is
%% loaded, and their arguments can be of any size. So it copies only those that cost nothing.
-spec just_loaded([mfa()]) -> [tuple()].
just_loaded(Functions) ->
    Clauses = fun(Arity) ->
        Args = [list_to_atom([$$ | integer_to_list(N)]) || N <- lists:seq(1, Arity)],
        Flat = [{'not', {'orelse', {is_tuple, Arg}, {is_map, Arg}, {is_function, Arg}, {'andalso', {is_list, Arg}, {'=/=', Arg, []}}}}
                || Arg <- Args],
        [{Args, Flat, [{message, '$_'}]}, {Args, [], [{message, uncopied}]}]
    end,
    lists:flatmap(Clauses, lists:usort([Arity || {_, _, Arity} <- Functions])).

-spec clause([term()], tuple()) -> tuple().
clause(Head, Record) -> {Head, [], [{message, {Record}}]}.

%% Where patterns are shared, a filter holds only for the processes listed, so that other tools miss nothing.
-spec messages(monitor_cnode_keeper:plan(), all | [pid()]) -> [wanted()].
messages(#{send := Sends, recv := Receipts, otp := Otp, flags := Flags}, Filtered) ->
    Pass = fun
        (all) -> [{'_', [], []}];
        (Heads) when Filtered =:= all -> [{Head, [], []} || Head <- Heads];
        (Heads) ->
            Others = {'not', {is_map_key, {self}, {const, maps:from_keys(Filtered, [])}}},
            [{'_', [Others], []} | [{Head, [], []} || Head <- Heads]]
    end,
    %% A server may reply with a plain send, too.
    Replies = [Clause || Otp, Clause <- [{['_', {'$1', '_'}], [{Test, '$1'}], []} || Test <- [is_list, is_reference]]],
    %% This tells the atom timeout that a process sent from the clock's.
    Timeout = {['$1', '_', timeout], [{'=/=', '$1', clock_service}], [{message, sent}]},
    [{send, [], Sends =:= all orelse Pass(Sends) ++ Replies} || lists:member(send, Flags)]
        ++ [{'receive', [], [Timeout | Pass(Receipts)]} || lists:member('receive', Flags)].

%% The behaviours' own functions, not the callbacks: those can be reloaded, missing, or call each other.
-spec behaviours() -> [wanted()].
behaviours() ->
    Call = {?CALL, '$1', '$2', '$3'},
    From = {'$2', '$3'},
    Server = case list_to_integer(erlang:system_info(otp_release)) >= 28 of
        true ->
            [{{gen_server, try_handle_call, 4}, [clause(['_', '_', '$1', From], Call)]},
             {{gen_server, try_handle_cast, 3}, [clause(['_', '_', '$1'], {?CAST, '$1'})]},
             {{gen_server, try_handle_info, 3}, [clause(['_', '_', '$1'], {?INFO, '$1'})]}];
        false ->
            [{{gen_server, try_handle_call, 4}, [clause(['_', '$1', From, '_'], Call)]},
             {{gen_server, try_dispatch, 3}, [clause([{'$gen_cast', '$1'}, '_', '_'], {?CAST, '$1'}),
                                              clause(['$1', '_', '_'], {?INFO, '$1'})]}]
    end,
    {Entry, Rest} = case lists:member({loop_msg_event, 5}, gen_statem:module_info(functions)) of
        true -> {{gen_statem, loop_msg_event, 5}, ['_']};
        false -> {{gen_statem, loop_receive_result, 4}, []}
    end,
    Machine = {Entry, [clause(['_', '_', '_', Event | Rest], Record)
                       || {Event, Record} <- [{{{call, From}, '$1'}, Call}, {{cast, '$1'}, {?CAST, '$1'}}, {{info, '$1'}, {?INFO, '$1'}}]]},
    %% RabbitMQ's variant.
    Server2 = [{{gen_server2, handle_msg, 2}, [clause([{'$gen_call', From, '$1'}, '_'], Call),
                                               clause([{'$gen_cast', '$1'}, '_'], {?CAST, '$1'}),
                                               clause(['$1', '_'], {?INFO, '$1'})]}],
    %% What sys answers is no reply to a call. The message false sends nothing.
    Choice = {map_get, {'=:=', {element, 1, {caller}}, sys}, {const, #{true => 1, false => 2}}},
    Reply = {{gen, reply, 2}, [{[From, '$1'], [], [{message, {element, Choice, {{false, {{?REPLY, '$2', '$1', '$3'}}}}}}]}]},
    [{Function, [local], Spec} || {Function, Spec} <- [Reply, Machine | Server ++ Server2]].

%% A server can hand a call to a process that we do not watch. The behaviours' own replies are left out.
-spec delegated_replies() -> wanted().
delegated_replies() ->
    Elsewhere = [{'=/=', {element, 1, {caller}}, Behaviour} || Behaviour <- [gen_server, gen_statem, sys]],
    {{gen, reply, 2}, [meta], [{'_', [], [{message, list_to_tuple(['andalso' | Elsewhere])}]}]}.

-spec install(patterns()) -> ok | {error, iodata()}.
install(#patterns{tracing = Tracing, wanted = Wanted, plan = #{functions := Functions}} = Patterns) ->
    _ = [code:ensure_loaded(Module) || {{Module, _, _}, _, _} <- Wanted, not erlang:module_loaded(Module)],
    Conflicts = [Subject || {Subject, Flags, _} <- Wanted, state(Patterns, Subject, Flags) =:= foreign],
    Missing = [Subject || {{_, _, _} = Subject, Flags, _} <- Wanted, state(Patterns, Subject, Flags) =:= absent]
        -- [{gen_server2, handle_msg, 2} | Functions],
    Subjects = [{Subject, Flags} || {Subject, Flags, _} <- Wanted],
    case {Conflicts, Missing, Subjects -- lists:usort(Subjects)} of
        {[], [], []} ->
            lists:foreach(fun({Subject, Flags, Spec}) -> monitor_cnode_vm:set_pattern(Tracing, Subject, Spec, Flags) end, Wanted);
        {[Subject | _], _, _} ->
            {error, ["another tool has a trace pattern on ", describe(Subject),
                     ". Before OTP 27 tools share one; stop that tool first, for example with dbg:stop_clear()"]};
        {_, [Subject | _], _} ->
            {error, ["this OTP release has no ", describe(Subject), ", so call, reply, cast and info cannot be traced"]};
        {_, _, [{Subject, _} | _]} ->
            {error, ["a property names ", describe(Subject), ", which the monitor traces for its own purposes"]}
    end.

-spec describe(monitor_cnode_vm:subject()) -> iodata().
describe({Module, Function, Arity}) -> io_lib:format("~tw:~tw/~w", [Module, Function, Arity]);
describe(Subject) -> atom_to_list(Subject).

%% stale: left by a monitor whose processes were all killed at once.
-spec state(patterns(), monitor_cnode_vm:subject(), [local | meta]) -> ours | stale | foreign | free | absent.
state(#patterns{tracing = Tracing, mark = Mark}, Subject, Flags) ->
    case monitor_cnode_vm:info(Tracing, Subject, case Flags of [meta] -> meta_match_spec; _ -> match_spec end) of
        [{_, [Mark | _], _} | _] -> ours;
        [{_, [{'=/=', monitor_cnode, _} | _], _} | _] -> stale;
        undefined -> absent;
        Default when Default =:= (Flags =:= []) -> free;
        _ -> foreign
    end.

-spec check(patterns()) -> ok | cleared | reload.
check(#patterns{tracing = Tracing, wanted = Wanted, plan = #{flags := Needed}} = Patterns) ->
    Shared = monitor_cnode_vm:is_shared(Tracing),
    Holds = fun({Subject, Flags, Spec}) ->
        (not Shared andalso is_atom(Subject))
            orelse lists:member(state(Patterns, Subject, Flags), [ours, absent | [free || Spec =:= true]])
    end,
    case monitor_cnode_vm:has_flags(Tracing, new_processes, [procs | Needed]) andalso lists:dropwhile(Holds, Wanted) of
        [] -> ok;
        [{{Module, _, _}, _, _} | _] when not Shared; Module =:= gen_server2 -> reload;
        _ -> cleared
    end.

%% Where patterns are shared: applies the plan's filters to these processes.
-spec narrow(patterns(), [pid()]) -> ok.
narrow(#patterns{plan = #{send := all, recv := all}}, _) ->
    ok;
narrow(#patterns{tracing = Tracing, plan = Plan, mark = Mark} = Patterns, Pids) ->
    _ = [monitor_cnode_vm:set_pattern(Tracing, Subject, Spec, [])
         || {Subject, [], Spec} <- marked(messages(Plan, Pids), Mark), state(Patterns, Subject, []) =:= ours],
    ok.

-spec traces_on_load(patterns()) -> boolean().
traces_on_load(#patterns{plan = #{functions := Functions}}) -> Functions =/= [].

%% Gives the functions of a module that was just loaded their own patterns back.
-spec refresh(patterns()) -> ok.
refresh(#patterns{tracing = Tracing, wanted = Wanted} = Patterns) ->
    _ = [monitor_cnode_vm:set_pattern(Tracing, Function, Spec, [local])
         || {{_, _, _} = Function, [local], [{'_', _, _}] = Spec} <- Wanted,
            monitor_cnode_vm:info(Tracing, Function, match_spec) =/= Spec, state(Patterns, Function, [local]) =:= ours],
    ok.

%% Takes on_load's pattern off the functions that are not wanted.
-spec trim(patterns(), [module()]) -> ok.
trim(#patterns{tracing = Tracing, wanted = Wanted} = Patterns, Modules) ->
    Functions = [Subject || {Subject, [local], _} <- Wanted],
    IsOurs = fun(Function) -> state(Patterns, Function, [local]) =:= ours end,
    Trim = fun(Module) ->
        All = [{Module, Name, Arity} || {Name, Arity} <- erlang:get_module_info(Module, functions)],
        Unwanted = lists:filter(IsOurs, All -- Functions),
        [monitor_cnode_vm:set_pattern(Tracing, Subject, false, [local])
         || Subject <- case Unwanted of All -> [{Module, '_', '_'}]; _ -> Unwanted end]
    end,
    _ = [Trim(Module) || Module <- Modules, IsOurs({Module, module_info, 0})],
    ok.

-spec remove(patterns()) -> ok.
remove(#patterns{tracing = Tracing, wanted = Wanted} = Patterns) ->
    monitor_cnode_vm:close(Tracing),
    case monitor_cnode_vm:is_shared(Tracing) of
        true ->
            _ = [monitor_cnode_vm:set_pattern(Tracing, Subject, Flags =:= [], Flags)
                 || {Subject, Flags, _} <- Wanted, state(Patterns, Subject, Flags) =:= ours],
            trim(Patterns, [Module || traces_on_load(Patterns), Module <- erlang:loaded()]);
        false ->
            ok
    end.
