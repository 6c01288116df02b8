%% The VM's tracing calls. From OTP 27 they act on a session of our own; before that there is one set of
%% flags and patterns for all tools, and a process is touched only if it is free or ours.
-module(monitor_cnode_vm).

-export([open/1, close/1, is_shared/1, enable/3, disable/3, set_pattern/4, info/3, has_flags/3]).
-export_type([tracing/0, subject/0]).

-opaque tracing() :: {shared, pid()} | {session, term()}.
-type subject() :: send | 'receive' | on_load | {module(), atom(), arity() | '_'}.

-spec open(pid()) -> tracing().
open(Tracer) ->
    case list_to_integer(erlang:system_info(otp_release)) >= 27 of
        true -> {session, in_session(session_create, [monitor_cnode, Tracer, []])};
        false -> {shared, Tracer}
    end.

%% Call this before the tracer exits: OTP 25 can crash if a tracer dies while a process is taking in traced
%% messages. Shared patterns are the caller's to remove.
-spec close(tracing()) -> ok.
close({session, Session}) ->
    _ = in_session(session_destroy, [Session]),
    ok;
close(Shared) ->
    disable(Shared, new_processes, [all]),
    %% With our tracer named, this passes over the processes that have another.
    _ = set_flags(Shared, existing_processes, false, [all]),
    ok.

-spec is_shared(tracing()) -> boolean().
is_shared({Kind, _}) -> Kind =:= shared.

-spec enable(tracing(), pid() | new_processes, [atom()]) -> ok | gone | {taken, term()}.
enable(Tracing, Who, Flags) ->
    %% On the two releases that share tracing, this says ten times faster than trace_info that nobody has the process.
    Free = is_pid(Who) andalso is_shared(Tracing) andalso process_info(Who, trace) =:= {trace, 0},
    case Free orelse owner(Tracing, Who) of
        gone -> gone;
        {other, Tracer} -> {taken, Tracer};
        _ -> set_flags(Tracing, Who, true, Flags)
    end.

-spec disable(tracing(), pid() | new_processes, [atom()]) -> ok.
disable(Tracing, Who, Flags) ->
    _ = owner(Tracing, Who) =:= us andalso set_flags(Tracing, Who, false, Flags),
    ok.

%% False if another tool has cleared one of these flags of ours. In a session none can.
-spec has_flags(tracing(), pid() | new_processes, [atom()]) -> boolean().
has_flags({session, _}, _, _) ->
    true;
has_flags(Shared, Who, Wanted) ->
    case owner(Shared, Who) =:= us andalso info(Shared, Who, flags) of
        Flags when is_list(Flags) -> Wanted -- Flags =:= [];
        _ -> is_pid(Who) andalso not is_process_alive(Who)
    end.

-spec owner(tracing(), pid() | new_processes) -> us | nobody | gone | {other, term()}.
owner({session, _}, Who) ->
    case Who =:= new_processes orelse is_process_alive(Who) of
        true -> us;
        false -> gone
    end;
owner({shared, Tracer}, Who) ->
    case erlang:trace_info(Who, tracer) of
        {tracer, Tracer} -> us;
        {tracer, []} -> nobody;
        {tracer, Other} -> {other, Other};
        undefined -> gone
    end.

-spec set_flags(tracing(), pid() | new_processes | existing_processes, boolean(), [atom()]) -> ok | gone.
set_flags(Tracing, Who, On, Flags) ->
    try
        _ = case Tracing of
            {session, Session} when Who =:= new_processes -> in_session(process, [Session, new, On, Flags]);
            {session, Session} -> in_session(process, [Session, Who, On, Flags]);
            {shared, Tracer} -> erlang:trace(Who, On, [{tracer, Tracer} | Flags])
        end,
        ok
    catch error:badarg -> gone
    end.

%% Returns the number of functions matched.
-spec set_pattern(tracing(), subject(), boolean() | [tuple()], [local | meta]) -> non_neg_integer().
set_pattern({session, Session}, send, Spec, []) -> in_session(send, [Session, Spec, []]);
set_pattern({session, Session}, 'receive', Spec, []) -> in_session(recv, [Session, Spec, []]);
set_pattern({session, Session}, Subject, Spec, Flags) -> in_session(function, [Session, Subject, Spec, Flags]);
set_pattern({shared, Tracer}, Subject, [_ | _] = Spec, [meta]) -> erlang:trace_pattern(Subject, Spec, [{meta, Tracer}]);
set_pattern({shared, _}, Subject, Spec, Flags) -> erlang:trace_pattern(Subject, Spec, Flags).

-spec info(tracing(), pid() | subject(), atom()) -> term().
info(Tracing, Subject, Item) ->
    Answer = case Tracing of
        {session, Session} -> in_session(info, [Session, Subject, Item]);
        {shared, _} -> erlang:trace_info(Subject, Item)
    end,
    case Answer of
        {Item, Value} -> Value;
        undefined -> undefined
    end.

%% The module is missing from OTP 25, which compiles this.
-spec in_session(atom(), [term()]) -> term().
in_session(Function, Args) -> apply(trace, Function, Args).
