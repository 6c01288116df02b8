%% Does the looking around that the tracer has no time for: it finds the processes that already run, waits
%% for idle moments, stamps ticks and checks that our trace flags are still set. It runs at normal priority.
-module(monitor_cnode_scout).

-export([start_link/5]).
-export([init/1]).

-include("monitor_cnode.hrl").

-record(scout, {
    keeper :: pid(),
    tracer :: pid(),
    tracing :: monitor_cnode_vm:tracing(),
    selection :: monitor_cnode_selection:selection(),
    patterns :: monitor_cnode_patterns:patterns(),
    ordered :: boolean(),
    seen = [] :: [pid()],
    named = #{} :: #{atom() => pid() | port() | undefined},
    watched = [] :: [{pid(), [atom()]}],
    auditing = false :: boolean(),
    polling = false :: boolean(),
    narrowing = false :: boolean()
}).

-define(ADOPTED_AT_ONCE, 500).
-define(POLL_MS, 20).
-define(NARROW_AFTER_MS, 10).
-define(SHORTEST_ROUND_MS, 1000).
%% A round of the node takes at most this share of one scheduler's time.
-define(ROUND_TO_REST, 100).
-define(AUDIT_TO_REST, 20).
-define(MOST_SIGNATURES, 2000).
-define(PROBED_BY_ONE, 2500).
-define(SAMPLES, 10).
-define(MOST_SAMPLED, 100).

%% It begins when it is sent start.
-spec start_link(pid(), monitor_cnode_vm:tracing(), monitor_cnode_selection:selection(), monitor_cnode_patterns:patterns(),
                 monitor_cnode_keeper:plan()) -> pid().
start_link(Tracer, Tracing, Selection, Patterns, #{ordered := Ordered}) ->
    spawn_link(?MODULE, init, [#scout{keeper = self(), tracer = Tracer, tracing = Tracing, selection = Selection,
                                      patterns = Patterns, ordered = Ordered}]).

-spec init(#scout{}) -> no_return().
init(#scout{keeper = Keeper, tracer = Tracer} = Scout) ->
    receive start -> ok end,
    Named = poll(Scout),
    {Census, Scanned} = scan(Named),
    Keeper ! {Tracer, census, lists:sublist(maps:to_list(Census), ?MOST_SIGNATURES)},
    Tracer ! ready,
    erlang:send_after(?SHORTEST_ROUND_MS, self(), round),
    loop(Scanned).

-spec loop(#scout{}) -> no_return().
loop(Scout) ->
    receive Message -> loop(handle(Message, Scout)) end.

-spec handle(term(), #scout{}) -> #scout{}.
handle({tick, Token}, #scout{tracer = Tracer, tracing = Tracing, ordered = Ordered, watched = Watched} = Scout) ->
    Stamp = case Ordered of true -> monitor_cnode_roster:stamp(); false -> none end,
    Delivery = erlang:trace_delivered(all),
    receive {trace_delivered, all, Delivery} -> ok end,
    %% Silence must not pass for a missed deadline.
    audit(Watched, Tracer, Tracing),
    Tracer ! {tick, Token, Stamp},
    Scout;
handle({probe, Pids}, #scout{keeper = Keeper, tracer = Tracer} = Scout) ->
    Busy = probe_all(Pids, Tracer),
    _ = length(Busy) =< ?MOST_SAMPLED andalso sample(Busy, Tracer),
    Keeper ! {Tracer, probed},
    Scout;
handle(poll, Scout) ->
    poll(Scout#scout{polling = false});
handle(round, #scout{tracer = Tracer, tracing = Tracing, auditing = Auditing} = Scout) ->
    {Microseconds, {_, Scanned}} = timer:tc(fun() -> scan(Scout) end),
    trim(erlang:loaded(), Scout),
    _ = monitor_cnode_vm:is_shared(Tracing) andalso not Auditing andalso (Tracer ! audit),
    erlang:send_after(max(?SHORTEST_ROUND_MS, Microseconds * ?ROUND_TO_REST div 1000), self(), round),
    Scanned;
handle({replan, Selection, Patterns}, Scout) ->
    %% This process may have narrowed them by the old plan since the keeper set them.
    _ = monitor_cnode_patterns:install(Patterns),
    Wider = Scout#scout{selection = Selection, patterns = Patterns, seen = []},
    {_, Scanned} = scan(poll(Wider)),
    Scanned;
handle({audit, Watched}, #scout{tracer = Tracer, tracing = Tracing} = Scout) ->
    %% With many processes this takes a while, and ticks must not wait behind it.
    Self = self(),
    _ = spawn_link(fun() ->
        {Microseconds, ok} = timer:tc(fun() -> audit(Watched, Tracer, Tracing) end),
        erlang:send_after(Microseconds * ?AUDIT_TO_REST div 1000, Self, audited)
    end),
    Scout#scout{auditing = true};
handle(audited, Scout) ->
    Scout#scout{auditing = false};
handle({trim, Module}, Scout) ->
    trim([Module], Scout),
    Scout;
handle({watched, Watched}, #scout{narrowing = Narrowing} = Scout) ->
    _ = Narrowing orelse erlang:send_after(?NARROW_AFTER_MS, self(), narrow),
    Scout#scout{watched = Watched, narrowing = true};
handle(narrow, #scout{patterns = Patterns, watched = Watched} = Scout) ->
    monitor_cnode_patterns:narrow(Patterns, [Pid || {Pid, _} <- Watched]),
    Scout#scout{narrowing = false}.

%% Each pattern that is taken off waits for every scheduler, and ticks must not wait behind that.
-spec trim([module()], #scout{}) -> ok.
trim(Modules, #scout{tracer = Tracer, patterns = Patterns}) ->
    Trim = fun() -> monitor_cnode_patterns:trim(Patterns, Modules), Tracer ! trimmed end,
    _ = monitor_cnode_patterns:traces_on_load(Patterns) andalso spawn_link(Trim),
    ok.

%% The tracer may have changed a process's flags since it listed them, so it has the last word.
-spec audit([{pid(), [atom()]}], pid(), monitor_cnode_vm:tracing()) -> ok.
audit(Watched, Tracer, Tracing) ->
    _ = [Tracer ! {suspect, Pid} || {Pid, Flags} <- Watched, not monitor_cnode_vm:has_flags(Tracing, Pid, Flags)],
    ok.

%% Later rounds look only at new processes, and at those that began as a fun. They find those whose start told us nothing: a fun that has
%% since entered a selected function, or the child of a process that another tool traces.
-spec scan(#scout{}) -> {#{mfa() => pos_integer()}, #scout{}}.
scan(#scout{seen = Seen} = Scout) ->
    All = lists:sort(processes()),
    New = ordsets:subtract(All, Seen),
    Census = scan(New, [], 0, #{}, Scout),
    {Census, Scout#scout{seen = ordsets:subtract(All, lists:filter(fun monitor_cnode_signature:may_change/1, New))}}.

-spec scan([pid()], [tuple()], non_neg_integer(), #{mfa() => pos_integer()}, #scout{}) -> #{mfa() => pos_integer()}.
scan([], Found, _, Census, #scout{tracer = Tracer}) ->
    _ = Found =:= [] orelse (Tracer ! {adopt, Found}),
    Census;
scan(Pids, Found, ?ADOPTED_AT_ONCE, Census, Scout) ->
    scan(Pids, [], 0, scan([], Found, 0, Census, Scout), Scout);
scan([Pid | Pids], Found, Count, Census, #scout{selection = Selection} = Scout) ->
    case [Signature || not is_own(Pid, Scout), Signature <- monitor_cnode_signature:of_running(Pid)] of
        [] ->
            scan(Pids, Found, Count, Census, Scout);
        [Best | _] = Signatures ->
            Counted = Census#{Best => maps:get(Best, Census, 0) + 1},
            case [Signature || Signature <- Signatures, monitor_cnode_selection:flags(Selection, Signature, []) =/= unselected] of
                [] -> scan(Pids, Found, Count, Counted, Scout);
                [Selected | _] -> scan(Pids, [{Pid, Selected, []} | Found], Count + 1, Counted, Scout)
            end
    end.

-spec is_own(pid(), #scout{}) -> boolean().
is_own(Pid, #scout{keeper = Keeper, tracer = Tracer}) -> Pid =:= self() orelse Pid =:= Keeper orelse Pid =:= Tracer.

%% Nothing tells us that a module was loaded, or that a process which has run for a while took a name.
-spec poll(#scout{}) -> #scout{}.
poll(#scout{selection = Selection, patterns = Patterns, polling = Polling} = Scout) ->
    Needed = monitor_cnode_selection:names(Selection) =/= [] orelse monitor_cnode_patterns:traces_on_load(Patterns),
    _ = Needed andalso not Polling andalso erlang:send_after(?POLL_MS, self(), poll),
    monitor_cnode_patterns:refresh(Patterns),
    adopt_names(Scout#scout{polling = Needed orelse Polling}).

-spec adopt_names(#scout{}) -> #scout{}.
adopt_names(#scout{tracer = Tracer, selection = Selection, named = Before} = Scout) ->
    Named = maps:from_list([{Name, whereis(Name)} || Name <- monitor_cnode_selection:names(Selection)]),
    _ = [Tracer ! {adopt, [{Pid, Signature, Name}]}
         || {Name, Pid} <- maps:to_list(Named), is_pid(Pid), maps:get(Name, Before, undefined) =/= Pid,
            Signature <- lists:sublist(monitor_cnode_signature:of_running(Pid), 1)],
    Scout#scout{named = Named}.

%% In the normal run queue we would always come after the clients that wake a busy server. At high priority,
%% a timer shows us the server at any moment.
-spec sample([pid()], pid()) -> ok.
sample(Busy, Tracer) ->
    process_flag(priority, high),
    Look = fun
        (_, []) -> [];
        (_, Left) -> receive after 1 -> [Pid || Pid <- Left, not probe(Pid, Tracer)] end
    end,
    _ = lists:foldl(Look, Busy, lists:seq(1, ?SAMPLES)),
    process_flag(priority, normal),
    ok.

%% Returns those that were busy. Each look waits for its process to answer, so a few go on at a time.
-spec probe_all([pid()], pid()) -> [pid()].
probe_all(Pids, Tracer) when length(Pids) > ?PROBED_BY_ONE ->
    {Share, Rest} = lists:split(?PROBED_BY_ONE, Pids),
    Scout = self(),
    Helper = spawn_link(fun() -> Scout ! {self(), probe_all(Share, Tracer)} end),
    Busy = probe_all(Rest, Tracer),
    receive {Helper, Theirs} -> Theirs ++ Busy end;
probe_all(Pids, Tracer) ->
    [Pid || Pid <- Pids, not probe(Pid, Tracer)].

%% A process counts as waiting only once the VM has delivered all of its trace messages. So if none of its
%% events falls between the two marks, it was idle at just that point of its trace.
-spec probe(pid(), pid()) -> boolean().
probe(Pid, Tracer) ->
    Idle = process_info(Pid, status) =:= {status, waiting} andalso begin
        Tracer ! {mark, ?PROBE, Pid},
        is_idle(process_info(Pid, [status, current_stacktrace]))
    end,
    _ = Idle andalso (Tracer ! {mark, ?IDLE, Pid}),
    Idle.

-spec is_idle([tuple()] | undefined) -> boolean().
is_idle([{status, waiting}, {current_stacktrace, Stack}]) ->
    Functions = [{Module, Function} || {Module, Function, _, _} <- Stack],
    not lists:any(fun is_call_or_sleep/1, lists:sublist(Functions, 1)) andalso not lists:any(fun is_in_callback/1, Functions);
is_idle(_) ->
    false.

-spec is_call_or_sleep({module(), atom()}) -> boolean().
is_call_or_sleep({proc_lib, Function}) ->
    lists:member(Function, [sync_start, sync_start_link, sync_start_monitor, stop, await_DOWN]);
is_call_or_sleep({Module, _}) ->
    lists:member(Module, [gen, timer, io, file, code_server, erl_prim_loader, erpc, rpc, erts_internal, prim_inet,
                          socket, 'Elixir.Process', 'Elixir.Task']).

-spec is_in_callback({module(), atom()}) -> boolean().
is_in_callback({gen_server, Function}) ->
    lists:member(Function, [init_it, try_dispatch, try_handle_call, try_handle_cast, try_handle_info, try_handle_continue, try_terminate]);
is_in_callback({gen_statem, Function}) ->
    lists:member(Function, [init_it, loop_state_callback]);
is_in_callback(_) ->
    false.
