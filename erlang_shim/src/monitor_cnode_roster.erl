%% The processes that are watched, and the records that their trace messages become. It runs in the tracer,
%% whose dictionary has for each such process:
%%
%%   Head               its events are forwarded
%%   {muted, Head}      only its exit is: it was shed, or no property needs it any more
%%   {young, Messages}  it is not selected, but may be about to register a name that is
%%
%% and for each head, the trace flags of its process, unless they are the usual ones.
-module(monitor_cnode_roster).

-export([new/4, replan/3, handle/3, shed/4, announce/1, count/1, stamp/0]).
-export_type([roster/0, stamp/0]).

-include("monitor_cnode.hrl").

-type stamp() :: {Nanoseconds :: integer(), Order :: integer()} | none.
-type head() :: non_neg_integer().

-record(roster, {
    tracing :: monitor_cnode_vm:tracing(),
    selection :: monitor_cnode_selection:selection(),
    scout :: pid(),
    names :: [atom()],
    usual_flags :: [atom()],
    functions :: #{mfa() => []},
    origin :: stamp(),
    most_heads :: pos_integer(),
    next_head = 0 :: head(),
    live = 0 :: non_neg_integer(),
    free = [] :: [{head(), stamp()}],
    needs_sends :: boolean(),
    announces :: boolean(),
    changed = false :: boolean(),
    %% When to trace each again.
    shed = #{} :: #{pid() => integer()},
    backoff = {0, 0} :: {Milliseconds :: non_neg_integer(), Since :: integer()}
}).

-opaque roster() :: #roster{}.
-type result() :: [tuple()] | {[tuple()], roster()}.

%% With the room that garbage collection needs.
-define(BYTES_A_PROCESS, 512).
-define(YOUTH_MS, 20).
-define(MOST_YOUNG_MESSAGES, 64).
-define(MOST_ANNOUNCED, 256).
-define(FIRST_BACKOFF_MS, 500).
-define(LONGEST_BACKOFF_MS, 4000).

-spec new(monitor_cnode_vm:tracing(), monitor_cnode_selection:selection(), monitor_cnode_keeper:plan(), pid()) -> roster().
new(Tracing, Selection, #{functions := Functions, ordered := Ordered, budget := Budget} = Plan, Scout) ->
    #roster{announces = announces(Tracing, Plan), needs_sends = needs_sends(Plan), usual_flags = monitor_cnode_selection:newborn_flags(Selection),
            tracing = Tracing, selection = Selection, scout = Scout, names = monitor_cnode_selection:names(Selection),
            functions = maps:from_keys(Functions, []), origin = case Ordered of true -> stamp(); false -> none end,
            most_heads = Budget div ?BYTES_A_PROCESS * ?KINDS}.

-spec replan(monitor_cnode_selection:selection(), monitor_cnode_keeper:plan(), roster()) -> roster().
replan(Selection, #{functions := Functions} = Plan, #roster{tracing = Tracing} = Roster) ->
    Roster#roster{announces = announces(Tracing, Plan), selection = Selection, names = monitor_cnode_selection:names(Selection),
                  needs_sends = needs_sends(Plan), functions = maps:from_keys(Functions, []), changed = true}.

%% As events of their own, and not just as replies.
-spec needs_sends(monitor_cnode_keeper:plan()) -> boolean().
needs_sends(#{filters := #{send := Filter}}) -> Filter =/= [].

%% As the VM stamps a trace message. The C node waits for each order that is drawn, so each must be sent.
-spec stamp() -> stamp().
stamp() -> {erlang:monotonic_time(nanosecond), erlang:unique_integer([monotonic])}.

-spec add(tuple(), stamp(), [tuple()], roster()) -> [tuple()].
add({?SKIP}, none, Records, _) ->
    Records;
add(Record, {Time, Order}, Records, #roster{origin = {Time0, Order0}}) ->
    [{?STAMPED, Order - Order0, (Time - Time0) div 1000, Record} | Records];
add(Record, _, Records, _) ->
    [Record | Records].

%% A meta trace has the system's time, and no order.
-spec at_time(erlang:timestamp(), tuple(), roster()) -> tuple().
at_time(_, Record, #roster{origin = none}) ->
    Record;
at_time({Mega, Seconds, Micro}, Record, #roster{origin = {Time0, _}}) ->
    Time = ((Mega * 1000000 + Seconds) * 1000000 + Micro) * 1000 - erlang:time_offset(nanosecond),
    {?STAMPED, 0, (min(Time, erlang:monotonic_time(nanosecond)) - Time0) div 1000, Record}.

-spec add_now(tuple(), [tuple()], roster()) -> [tuple()].
add_now(Record, Records, #roster{origin = none}) -> [Record | Records];
add_now(Record, Records, Roster) -> add(Record, stamp(), Records, Roster).

-spec handle(term(), [tuple()], roster()) -> result().
handle(Message, Records, Roster) when element(1, Message) =:= trace ->
    traced(get(element(2, Message)), Message, none, Records, Roster);
handle({trace_ts, Sender, call, {gen, reply, [{Client, Tag}, Reply]}, {_, _, _} = When}, Records, Roster) ->
    [at_time(When, {?DELEGATED, Sender, Client, Reply, Tag}, Roster) | Records];
handle(Message, Records, Roster) when element(1, Message) =:= trace_ts, tuple_size(element(tuple_size(Message), Message)) =:= 2 ->
    Size = tuple_size(Message),
    traced(get(element(2, Message)), erlang:delete_element(Size, Message), element(Size, Message), Records, Roster);
handle({adopt, Found}, Records, Roster) ->
    lists:foldl(fun adopt/2, {Records, Roster}, Found);
handle({widen, Known}, Records, Roster) ->
    lists:foldl(fun widen/2, {Records, Roster}, Known);
handle(ready, Records, Roster) ->
    add_now({?READY}, Records, Roster);
handle({tick, Token, Stamp}, Records, Roster) ->
    add({?TICK, Token}, Stamp, Records, Roster);
handle({mark, Kind, Pid}, Records, _) ->
    [{Head + Kind} || Head <- [get(Pid)], is_integer(Head)] ++ Records;
handle({drop, Pids}, Records, #roster{names = Names} = Roster) ->
    %% The C node may not have heard yet that one of them has taken a selected name.
    _ = [mute(Pid, Head, Roster) || Pid <- Pids -- lists:map(fun whereis/1, Names), Head <- [get(Pid)], is_integer(Head)],
    {Records, Roster#roster{changed = true}};
handle({grown, Pid}, Records, Roster) ->
    case get(Pid) of
        {young, Held} -> dismiss(Pid, Held, Records, Roster);
        _ -> Records
    end;
handle(calm, Records, #roster{shed = Shed} = Roster) ->
    Now = erlang:monotonic_time(millisecond),
    maps:fold(fun readopt/3, {Records, Roster}, maps:filter(fun(_, Due) -> Due =< Now end, Shed));
handle(trimmed, Records, _) ->
    erase(trimming),
    Records;
handle(audit, Records, #roster{scout = Scout} = Roster) ->
    Scout ! {audit, watched(Roster)},
    Records;
handle({suspect, Pid}, Records, #roster{tracing = Tracing} = Roster) ->
    _ = [quit(cleared, Roster) || Head <- [get(Pid)], is_integer(Head), not monitor_cnode_vm:has_flags(Tracing, Pid, flags(Head, Roster))],
    Records;
handle({'EXIT', _Keeper, _}, _, Roster) ->
    quit(normal, Roster);
handle(_, Records, _) ->
    Records.

-spec flags(head(), roster()) -> [atom()].
flags(Head, #roster{usual_flags = Usual}) ->
    case get(Head) of undefined -> Usual; Flags -> Flags end.

-spec note_flags(head(), [atom()], roster()) -> term().
note_flags(Head, Usual, #roster{usual_flags = Usual}) -> erase(Head);
note_flags(Head, Flags, _) -> put(Head, Flags).

-spec quit(atom(), roster()) -> no_return().
quit(Reason, #roster{tracing = Tracing}) ->
    monitor_cnode_vm:close(Tracing),
    exit(Reason).

-spec traced(term(), tuple(), stamp(), [tuple()], roster()) -> result().
traced(undefined, {_, Pid, spawned, Parent, Spawn} = Message, Stamp, Records, #roster{names = Names} = Roster) ->
    {Signature, Name} = monitor_cnode_signature:of_spawn(Spawn),
    case select(Signature, Name, Roster) of
        unselected when Names =/= [], Name =:= [] ->
            put(Pid, {young, [{Message, Stamp}]}),
            erlang:send_after(?YOUTH_MS, self(), {grown, Pid}),
            Records;
        unselected ->
            dismiss(Pid, [{Message, Stamp}], Records, Roster);
        Selected ->
            watch_newborn(Pid, Parent, {Signature, Name}, Selected, Stamp, {Records, Roster})
    end;
traced({young, Held}, Message, Stamp, Records, Roster) ->
    young(element(2, Message), Message, [{Message, Stamp} | Held], Records, Roster);
traced(Head, {_, Pid, exit, Reason}, Stamp, Records, Roster) when is_integer(Head) ->
    {add({Head + ?EXIT, Reason}, Stamp, Records, Roster), release(Pid, Head, Stamp, Roster)};
traced({muted, Head}, {_, Pid, exit, _}, Stamp, Records, Roster) ->
    {add({Head + ?FORGET}, Stamp, Records, Roster), release(Pid, Head, Stamp, Roster)};
traced(Head, {_, Pid, send, Sent, To}, Stamp, Records, #roster{needs_sends = true} = Roster)
  when is_integer(Head), node(To) =/= node(); is_integer(Head), element(2, To) =/= node() ->
    watch_scheduling(Pid, Head, Roster),
    add({Head + ?SEND, To, Sent}, Stamp, Records, Roster);
traced(Head, Message, Stamp, Records, Roster) when is_integer(Head) ->
    add(record(Head, Message, Roster), Stamp, Records, Roster);
traced(_, _, Stamp, Records, Roster) ->
    add({?SKIP}, Stamp, Records, Roster).

%% The VM does not trace a send to another node if it has to pause while encoding it. All that shows is where
%% the sender was scheduled out.
-spec watch_scheduling(pid(), head(), roster()) -> ok.
watch_scheduling(Pid, Head, #roster{tracing = Tracing} = Roster) ->
    Flags = flags(Head, Roster),
    _ = lists:member(running, Flags) orelse begin
        _ = note_flags(Head, [running | Flags], Roster),
        monitor_cnode_vm:enable(Tracing, Pid, [running])
    end,
    ok.

-spec record(head(), tuple(), roster()) -> tuple().
record(Head, {_, _, 'receive', timeout}, _) ->
    {Head + ?TIMEOUT};
record(Head, {_, _, 'receive', Message}, _) ->
    {Head + ?RECV, Message};
record(Head, {_, _, 'receive', timeout, sent}, _) ->
    {Head + ?RECV, timeout};
record(Head, {_, _, Send, Message, To}, _) when Send =:= send; Send =:= send_to_non_existing_process ->
    {Head + ?SEND, To, Message};
record(Head, {_, _, call, {Module, _, _}, Made}, _) when
    is_integer(element(1, Made)),
    Module =:= gen_server orelse Module =:= gen orelse Module =:= gen_statem orelse Module =:= gen_server2
        orelse Module =:= element(1, ?TAKEN_HOOK)
->
    setelement(1, Made, Head + element(1, Made));
record(Head, {_, _, call, {Module, Name, _} = Function, Args}, #roster{functions = Functions, scout = Scout}) when is_list(Args); Args =:= uncopied ->
    case is_map_key(Function, Functions) of
        true when Args =:= uncopied -> {Head + ?UNCOPIED};
        true -> {Head + ?CALLS, Module, Name, Args};
        false -> _ = put(trimming, true) =:= undefined andalso (Scout ! {trim, Module}), {?SKIP}
    end;
record(Head, {_, _, spawn, Child, Spawn}, _) ->
    {{Module, Function, Args}, _} = monitor_cnode_signature:of_spawn(Spawn),
    {Head + ?FORK, Child, Module, Function, Args};
record(Head, {_, _, out, {erts_internal, dsend_continue_trap, _}}, _) ->
    {Head + ?UNTRACED};
record(_, _, _) ->
    {?SKIP}.

-spec select(monitor_cnode_signature:signature(), atom() | [], roster()) -> monitor_cnode_selection:class() | unselected.
select({Module, Function, Args}, Name, #roster{selection = Selection}) ->
    monitor_cnode_selection:flags(Selection, {Module, Function, monitor_cnode_signature:arity(Args)}, Name).

-spec young(pid(), tuple(), [{tuple(), stamp()}], [tuple()], roster()) -> result().
young(Pid, Message, Held, Records, #roster{names = Names} = Roster) ->
    case element(3, Message) =:= register andalso lists:member(element(4, Message), Names) of
        true ->
            [{{_, _, spawned, Parent, Spawn}, Stamp} | Later] = lists:reverse(Held),
            {Signature, _} = monitor_cnode_signature:of_spawn(Spawn),
            Name = element(4, Message),
            erase(Pid),
            {Started, Next} = watch_newborn(Pid, Parent, {Signature, Name}, select(Signature, Name, Roster), Stamp, {Records, Roster}),
            {lists:foldl(fun({Event, At}, Acc) -> traced(get(Pid), Event, At, Acc, Next) end, Started, Later), Next};
        false when element(3, Message) =:= exit; length(Held) > ?MOST_YOUNG_MESSAGES ->
            dismiss(Pid, Held, Records, Roster);
        false ->
            put(Pid, {young, Held}),
            Records
    end.

-spec dismiss(pid(), [{tuple(), stamp()}], [tuple()], roster()) -> [tuple()].
dismiss(Pid, Held, Records, #roster{tracing = Tracing} = Roster) ->
    erase(Pid),
    monitor_cnode_vm:disable(Tracing, Pid, [all]),
    lists:foldr(fun({_, Stamp}, Acc) -> add({?SKIP}, Stamp, Acc, Roster) end, Records, Held).

-spec watch_newborn(pid(), pid(), {monitor_cnode_signature:signature(), atom() | []}, monitor_cnode_selection:class(), stamp(),
                    {[tuple()], roster()}) -> {[tuple()], roster()}.
watch_newborn(Pid, Parent, {{Module, Function, Args}, Name}, {Flags, Spare, Takes}, Stamp, {Records, #roster{tracing = Tracing} = Roster}) ->
    case allocate(Pid, Stamp, Roster) of
        full ->
            {[{?LOSS, capacity} | dismiss(Pid, [{{}, Stamp}], Records, Roster)], Roster};
        {Head, Next} ->
            _ = note_flags(Head, Flags, Roster),
            _ = Spare =:= [] orelse monitor_cnode_vm:disable(Tracing, Pid, Spare),
            {add({Head + ?INIT, Pid, Takes, Parent, Module, Function, Args, Name}, Stamp, Records, Next), Next}
    end.

%% The C node sorts by stamp, so a head is reused only by a process that starts after its last one's exit.
-spec allocate(pid(), stamp(), roster()) -> {head(), roster()} | full.
allocate(Pid, Stamp, #roster{free = Free, next_head = Fresh, most_heads = Most, live = Live} = Roster) ->
    case Free of
        [{Head, Freed} | Rest] when Stamp =:= none; Freed =:= none; element(2, Freed) < element(2, Stamp) ->
            put(Pid, Head),
            {Head, Roster#roster{free = Rest, live = Live + 1, changed = true}};
        _ when Fresh < Most; Free =/= [] ->
            put(Pid, Fresh),
            {Fresh, Roster#roster{next_head = Fresh + ?KINDS, live = Live + 1, changed = true}};
        [] ->
            full
    end.

-spec release(pid(), head(), stamp(), roster()) -> roster().
release(Pid, Head, Stamp, #roster{free = Free, shed = Shed, live = Live} = Roster) ->
    erase(Pid),
    erase(Head),
    Roster#roster{free = [{Head, Stamp} | Free], live = Live - 1, shed = maps:remove(Pid, Shed)}.

-spec adopt({pid(), mfa(), atom() | []}, {[tuple()], roster()}) -> {[tuple()], roster()}.
adopt({Pid, _, Name} = Found, {Records, #roster{shed = Shed} = Roster} = Unchanged) ->
    case get(Pid) of
        {young, Held} -> adopt(Found, {dismiss(Pid, Held, Records, Roster), Roster});
        Known when Known =:= undefined; Name =/= [], not is_map_key(Pid, Shed) -> trace_running(Found, Known, Unchanged);
        _ -> Unchanged
    end.

%% A process that is known already has taken a name that is selected.
-spec trace_running({pid(), mfa(), atom() | []}, term(), {[tuple()], roster()}) -> {[tuple()], roster()}.
trace_running({Pid, {Module, Function, Arity} = Signature, Name}, Known, {Records, #roster{tracing = Tracing} = Roster}) ->
    {Flags, _, Takes} = select(Signature, Name, Roster),
    Outcome = monitor_cnode_vm:enable(Tracing, Pid, Flags),
    Allocated = case Known of
        _ when Outcome =:= gone -> gone;
        undefined -> allocate(Pid, none, Roster);
        {muted, Old} -> put(Pid, Old), {Old, Roster};
        Old -> {Old, Roster}
    end,
    case Allocated of
        gone ->
            {Records, Roster};
        full ->
            {[{?LOSS, capacity} | dismiss(Pid, [], Records, Roster)], Roster};
        {Head, Next} when Outcome =:= ok ->
            _ = note_flags(Head, Flags, Roster),
            {add_now({Head + ?FOUND, Pid, Takes, [], Module, Function, Arity, Name}, Records, Next), Next};
        {Head, Next} ->
            _ = note_flags(Head, Flags, Roster),
            put(Pid, {muted, Head}),
            Found = add_now({Head + ?FOUND, Pid, Takes, [], Module, Function, Arity, Name}, Records, Next),
            {[{Head + ?GAP, conflict} | Found], postpone(Pid, ?FIRST_BACKOFF_MS, Next)}
    end.

%% After a reload, a known process gets the flags that it now needs, even if it had been dropped.
-spec widen({pid(), mfa(), atom() | [], boolean()}, {[tuple()], roster()}) -> {[tuple()], roster()}.
widen({Pid, Signature, Name, Took}, {Records, #roster{tracing = Tracing, shed = Shed} = Roster}) ->
    Head = case get(Pid) of {muted, Muted} -> Muted; Other -> Other end,
    case is_integer(Head) andalso select(Signature, Name, Roster) of
        {Flags, _, Took} ->
            _ = note_flags(Head, lists:usort(Flags ++ flags(Head, Roster)), Roster),
            _ = not is_map_key(Pid, Shed) andalso monitor_cnode_vm:enable(Tracing, Pid, flags(Head, Roster)) =:= ok andalso put(Pid, Head),
            {Records, Roster#roster{changed = true}};
        {_, _, _} ->
            trace_running({Pid, Signature, Name}, get(Pid), {Records, Roster#roster{shed = maps:remove(Pid, Shed)}});
        Neither when Neither =:= false; Neither =:= unselected ->
            {Records, Roster}
    end.

-spec mute(pid(), head(), roster()) -> ok.
mute(Pid, Head, #roster{tracing = Tracing}) ->
    put(Pid, {muted, Head}),
    monitor_cnode_vm:disable(Tracing, Pid, [send, 'receive', call, running]).

%% Stops tracing the processes with these heads, for longer each time that it has to.
-spec shed([head()], atom(), [tuple()], roster()) -> {[tuple()], roster()}.
shed([], _, Records, Roster) ->
    {Records, Roster};
shed(Heads, Reason, Records, #roster{backoff = {Last, Since}} = Roster) ->
    Now = erlang:monotonic_time(millisecond),
    Wait = if
        Last =:= 0; Now - Since > 2 * ?LONGEST_BACKOFF_MS -> ?FIRST_BACKOFF_MS;
        Now - Since >= Last -> min(2 * Last, ?LONGEST_BACKOFF_MS);
        true -> Last
    end,
    Wanted = maps:from_keys(Heads, []),
    Shed = fun({Pid, Head}, {Acc, Current}) ->
        mute(Pid, Head, Current),
        {[{Head + ?GAP, Reason} | Acc], postpone(Pid, Wait, Current)}
    end,
    lists:foldl(Shed, {Records, Roster#roster{backoff = {Wait, Now}}}, [Entry || {_, Head} = Entry <- get(), is_map_key(Head, Wanted)]).

-spec postpone(pid(), non_neg_integer(), roster()) -> roster().
postpone(Pid, Wait, #roster{shed = Shed} = Roster) ->
    Roster#roster{shed = Shed#{Pid => erlang:monotonic_time(millisecond) + Wait}}.

-spec readopt(pid(), integer(), {[tuple()], roster()}) -> {[tuple()], roster()}.
readopt(Pid, _, {Records, #roster{tracing = Tracing, shed = Shed} = Roster}) ->
    {muted, Head} = get(Pid),
    case monitor_cnode_vm:enable(Tracing, Pid, flags(Head, Roster)) of
        ok ->
            put(Pid, Head),
            {add_now({Head + ?REJOIN}, Records, Roster), Roster#roster{shed = maps:remove(Pid, Shed), changed = true}};
        gone ->
            {add_now({Head + ?FORGET}, Records, Roster), release(Pid, Head, none, Roster)};
        {taken, _} ->
            {Records, Roster}
    end.

-spec count(roster()) -> non_neg_integer().
count(#roster{live = Live}) -> Live.

-spec watched(roster()) -> [{pid(), [atom()]}].
watched(Roster) -> [{Pid, flags(Head, Roster)} || {Pid, Head} <- get(), is_pid(Pid), is_integer(Head)].

-spec announces(monitor_cnode_vm:tracing(), monitor_cnode_keeper:plan()) -> boolean().
announces(Tracing, #{ordered := Ordered, filters := #{send := Sends, recv := Receipts}}) ->
    monitor_cnode_vm:is_shared(Tracing) andalso (Ordered orelse Sends =/= all orelse Receipts =/= all).

%% Where tracing is shared, the scout keeps a list of the watched processes while they are few.
-spec announce(roster()) -> roster().
announce(#roster{announces = true, changed = true, live = Live, scout = Scout} = Roster) when Live =< ?MOST_ANNOUNCED ->
    Scout ! {watched, watched(Roster)},
    Roster#roster{changed = false};
announce(Roster) ->
    Roster.
