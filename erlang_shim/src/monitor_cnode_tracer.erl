%% The process that receives trace messages. It does as little as it can, and never waits for anything but
%% its mailbox: each message becomes a record, and records go to the keeper in batches.
-module(monitor_cnode_tracer).

-export([start_link/2]).
-export([init/2]).

-include("monitor_cnode.hrl").

%% The traffic since the keeper asked to shed load, and until when that is of interest.
-type sample() :: none | {integer(), [monitor_cnode_batch:weight()]}.

-record(tracer, {
    keeper :: pid(),
    pressure :: atomics:atomics_ref(),
    roster :: monitor_cnode_roster:roster(),
    encoder :: monitor_cnode_batch:encoder(),
    heavy_bytes :: pos_integer(),
    heap_words = 0 :: non_neg_integer(),
    sample = none :: sample(),
    %% When batches began to follow each other without a nap, in milliseconds.
    busy_since = none :: integer() | none
}).

-define(WEIGHED_SINGLY, 8).
-define(WEIGHED_TOGETHER, 128).
-define(SHORT_RUN_QUEUE, 64).
%% The VM collects a heap of more than 128k words on a dirty scheduler, and waiting for that builds up a backlog.
-define(HEAP_WORDS, 100000).
-define(ASLEEP_AFTER_MS, 50).
-define(LONGEST_BUSY_MS, 15).
-define(SAMPLE_BYTES, 16384).
-define(LONGEST_SAMPLE_MS, 250).

%% It begins when it is sent {start, Roster}. The keeper sets Pressure to ask it to shed load.
-spec start_link(monitor_cnode_keeper:plan(), atomics:atomics_ref()) -> pid().
start_link(Plan, Pressure) ->
    Options = [link, {priority, high}, {message_queue_data, off_heap}, {min_heap_size, ?HEAP_WORDS}],
    spawn_opt(?MODULE, init, [self(), {Plan, Pressure}], Options).

-spec init(pid(), {monitor_cnode_keeper:plan(), atomics:atomics_ref()}) -> no_return().
init(Keeper, {#{budget := Budget} = Plan, Pressure}) ->
    Roster = receive {start, Given} -> Given end,
    process_flag(trap_exit, true),
    Encoder = monitor_cnode_batch:encoder(Plan),
    loop([], 0, #tracer{keeper = Keeper, pressure = Pressure, roster = Roster, encoder = Encoder, heavy_bytes = Budget div 16}).

-spec loop([tuple()], non_neg_integer(), #tracer{}) -> no_return().
loop(Records, Count, Tracer) when Count > ?WEIGHED_SINGLY, Count band (?WEIGHED_TOGETHER - 1) =/= 0; Count =:= 0 ->
    next(Records, Count, Tracer);
loop(Records, Count, #tracer{encoder = Encoder} = Tracer) ->
    %% Huge messages come few at a time, and a second one on the heap would double it again.
    case {has_grown(Tracer), Count >= monitor_cnode_batch:limit(Encoder)} of
        {true, _} -> loop([], 0, flush(Records, Tracer));
        {_, true} -> loop([], 0, give_way(flush(Records, Tracer)));
        _ -> next(Records, Count, Tracer)
    end.

%% While we have work, no process of normal priority runs on our scheduler.
-spec give_way(#tracer{}) -> #tracer{}.
give_way(#tracer{busy_since = Since} = Tracer) ->
    case erlang:monotonic_time(millisecond) of
        Now when Since =:= none -> Tracer#tracer{busy_since = Now};
        Now when Now - Since >= ?LONGEST_BUSY_MS -> nap(), Tracer#tracer{busy_since = none};
        _ -> Tracer
    end.

-spec next([tuple()], non_neg_integer(), #tracer{}) -> no_return().
next(Records, Count, Tracer) ->
    receive
        Message -> take(Message, Records, Count, Tracer)
    after 0 ->
        rest((flush(Records, Tracer))#tracer{busy_since = none})
    end.

-spec rest(#tracer{}) -> no_return().
rest(#tracer{keeper = Keeper} = Tracer) ->
    nap(),
    receive
        Message -> take(Message, [], 0, Tracer)
    after ?ASLEEP_AFTER_MS ->
        Keeper ! {self(), asleep},
        %% Dead records would keep the application's binaries alive.
        _ = process_info(self(), binary) =:= {binary, []} orelse garbage_collect(),
        receive
            Message ->
                Keeper ! {self(), awake},
                take(Message, [], 0, Tracer)
        end
    end.

%% Letting messages gather for a moment halves the cost of each. Every one still wakes us in vain, unless we are in
%% the run queue already, which low priority sees to. Behind a long queue we would oversleep; if one builds up
%% during the nap, the keeper's next look gets us to its front.
-spec nap() -> ok.
nap() ->
    Short = erlang:statistics(total_run_queue_lengths) =< ?SHORT_RUN_QUEUE * erlang:system_info(schedulers_online),
    _ = Short andalso process_flag(priority, low),
    receive after 1 -> ok end,
    _ = process_flag(priority, high),
    ok.

%% The common cases are here, and all others in the roster, which keeps each watched process's head in this
%% process's dictionary.
-spec take(term(), [tuple()], non_neg_integer(), #tracer{}) -> no_return().
take({trace, Pid, 'receive', Received} = Message, Records, Count, Tracer) when Received =/= timeout ->
    case get(Pid) of
        Head when is_integer(Head) -> keep({Head + ?RECV, Received}, Records, Count, Tracer);
        _ -> take_rare(Message, Records, Count, Tracer)
    end;
take({trace, Pid, send, Sent, To} = Message, Records, Count, Tracer) when node(To) =:= node(); is_atom(To) ->
    case get(Pid) of
        Head when is_integer(Head) -> keep({Head + ?SEND, To, Sent}, Records, Count, Tracer);
        _ -> take_rare(Message, Records, Count, Tracer)
    end;
take(Message, Records, Count, Tracer) ->
    take_rare(Message, Records, Count, Tracer).

-spec take_rare(term(), [tuple()], non_neg_integer(), #tracer{}) -> no_return().
take_rare({replan, Selection, Plan}, Records, Count, #tracer{roster = Roster} = Tracer) ->
    loop(Records, Count, Tracer#tracer{roster = monitor_cnode_roster:replan(Selection, Plan, Roster), encoder = monitor_cnode_batch:encoder(Plan)});
take_rare(Message, Records, Count, #tracer{roster = Roster} = Tracer) ->
    case monitor_cnode_roster:handle(Message, Records, Roster) of
        {More, Changed} -> loop(More, Count + 1, Tracer#tracer{roster = Changed});
        %% If nothing was added, this prunes the record before again, which changes nothing.
        [Record | Older] -> keep(Record, Older, Count, Tracer);
        [] -> loop([], Count + 1, Tracer)
    end.

%% What is pruned now is never copied by a garbage collection.
-spec keep(tuple(), [tuple()], non_neg_integer(), #tracer{}) -> no_return().
keep(Record, Records, Count, #tracer{encoder = Encoder} = Tracer) ->
    loop([monitor_cnode_batch:prune(Record, Encoder) | Records], Count + 1, Tracer).

-spec flush([tuple()], #tracer{}) -> #tracer{}.
flush([], Tracer) ->
    Tracer;
flush(Records, #tracer{keeper = Keeper, encoder = Encoder, roster = Roster} = Tracer) ->
    {Reason, Noisy, Sample} = noisy(Records, Tracer),
    {All, Shed} = monitor_cnode_roster:shed(Noisy, Reason, Records, Roster),
    {Batch, Used} = monitor_cnode_batch:encode(All, Encoder),
    Keeper ! {self(), batch, Batch},
    _ = case Reason =:= oversized andalso Noisy =/= [] of
        true -> garbage_collect();
        %% Now no record would be copied, and the messages are freed while they are in the cache. But each collection
        %% also scans the roster.
        false -> length(Records) >= max(?WEIGHED_TOGETHER, monitor_cnode_roster:count(Roster)) andalso garbage_collect(self(), [{type, minor}])
    end,
    %% A sample must weigh what the mailbox held.
    Next = case Sample of none -> Used; _ -> monitor_cnode_batch:try_whole(Used) end,
    Tracer#tracer{encoder = Next, roster = monitor_cnode_roster:announce(Shed), heap_words = heap_words(), sample = Sample}.

%% A few huge messages can use up the budget between two looks of the keeper, so the first one is enough.
-spec noisy([tuple()], #tracer{}) -> {atom(), [non_neg_integer()], sample()}.
noisy(Records, #tracer{pressure = Pressure, heavy_bytes = Heavy, sample = Sample} = Tracer) ->
    case {atomics:exchange(Pressure, 1, 0), Sample} of
        {_, {_, _}} ->
            sample(Records, Sample);
        {Pressed, none} ->
            Huge = [Head || has_grown(Tracer), {Head, Bytes} <- monitor_cnode_batch:weights(Records), Bytes > Heavy],
            {oversized, Huge, case Pressed of 1 -> {erlang:monotonic_time(millisecond) + ?LONGEST_SAMPLE_MS, []}; 0 -> none end}
    end.

%% One small batch may hold nothing but a quiet process's event.
-spec sample([tuple()], {integer(), [monitor_cnode_batch:weight()]}) -> {atom(), [non_neg_integer()], sample()}.
sample(Records, {Expires, Earlier}) ->
    Weights = monitor_cnode_batch:weights(Records) ++ Earlier,
    case lists:sum([Bytes || {_, Bytes} <- Weights]) >= ?SAMPLE_BYTES of
        true -> {overload, monitor_cnode_batch:heaviest(Weights), none};
        false -> {overload, [], case erlang:monotonic_time(millisecond) < Expires of true -> {Expires, Weights}; false -> none end}
    end.

-spec has_grown(#tracer{}) -> boolean().
has_grown(#tracer{heavy_bytes = Heavy, heap_words = Before}) -> (heap_words() - Before) * erlang:system_info(wordsize) > Heavy.

-spec heap_words() -> non_neg_integer().
heap_words() ->
    {total_heap_size, Words} = process_info(self(), total_heap_size),
    Words.
