%% A plan's trace patterns: setting them, noticing that they are gone, and removing them. Each
%% carries a mark, so that one of another tool's is never taken for ours.
-module(monitor_cnode_patterns).

-export([new/3, replan/3, install/1, remove/1, check/1, narrow/2, traces_on_load/1, refresh/1, trim/2]).
-export_type([patterns/0]).

-record(patterns, {
    tracing :: monitor_cnode_vm:tracing(),
    plan :: monitor_cnode_keeper:plan(),
    mark :: tuple(),
    wanted :: [wanted()]
}).

-opaque patterns() :: #patterns{}.
-type wanted() :: monitor_cnode_specs:wanted().

-spec new(monitor_cnode_vm:tracing(), monitor_cnode_keeper:plan(), boolean()) -> patterns().
new(Tracing, Plan, UsesTransform) -> new(Tracing, Plan, UsesTransform, {'=/=', monitor_cnode, erlang:unique_integer([positive])}).

-spec new(monitor_cnode_vm:tracing(), monitor_cnode_keeper:plan(), boolean(), tuple()) -> patterns().
new(Tracing, Plan, UsesTransform, Mark) ->
    Filtered = case monitor_cnode_vm:is_shared(Tracing) of true -> []; false -> all end,
    Wanted = monitor_cnode_specs:messages(Plan, Filtered) ++ monitor_cnode_specs:calls(Plan, UsesTransform),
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
narrow(#patterns{plan = #{filters := #{send := all, recv := all}}}, _) ->
    ok;
narrow(#patterns{tracing = Tracing, plan = Plan, mark = Mark} = Patterns, Pids) ->
    _ = [monitor_cnode_vm:set_pattern(Tracing, Subject, Spec, [])
         || {Subject, [], Spec} <- marked(monitor_cnode_specs:messages(Plan, Pids), Mark), state(Patterns, Subject, []) =:= ours],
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
