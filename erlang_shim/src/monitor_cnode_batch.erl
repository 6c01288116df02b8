%% Encodes the tracer's records, and weighs them.
-module(monitor_cnode_batch).

-export([encoder/1, limit/1, try_whole/1, prune/2, encode/2, weights/1, heaviest/1]).
-export_type([encoder/0, shape/0, weight/0]).

-include("monitor_cnode.hrl").

%% Which parts of a message some pattern looks at. Atoms, numbers, pids and references always stay.
-type shape() :: all | #{arity() => [shape()], map => [{Key :: term(), shape()}]}.

-type weight() :: {Head :: non_neg_integer(), Bytes :: non_neg_integer()}.

-record(encoder, {
    shapes :: #{atom() => shape()},
    most_bytes :: pos_integer(),
    %% Small messages go whole, so that reports show them. Large ones are cut down for some batches, and then a
    %% short one shows whether that is still needed.
    mode = trial :: trial | whole | {pruning, Batches :: pos_integer()}
}).

-opaque encoder() :: #encoder{}.

-define(RECORDS, 2048).
-define(RECORDS_ON_TRIAL, 128).
-define(LARGE_RECORD_BYTES, 256).
-define(BATCHES_PRUNED, 64).

-spec encoder(monitor_cnode_keeper:plan()) -> encoder().
encoder(#{shapes := Shapes, budget := Budget}) ->
    #encoder{shapes = Shapes, most_bytes = min(Budget div 8, 32 bsl 20)}.

%% How many records a batch may have.
-spec limit(encoder()) -> pos_integer().
limit(#encoder{mode = trial}) -> ?RECORDS_ON_TRIAL;
limit(_) -> ?RECORDS.

-spec try_whole(encoder()) -> encoder().
try_whole(Encoder) -> Encoder#encoder{mode = trial}.

-spec prune(tuple(), encoder()) -> tuple().
prune(Record, #encoder{mode = {pruning, _}, shapes = Shapes}) -> prune_record(Record, Shapes);
prune(Record, _) -> Record.

%% Records come newest first.
-spec encode([tuple()], encoder()) -> {binary(), encoder()}.
encode(Records, #encoder{mode = Mode, shapes = Shapes, most_bytes = Most} = Encoder) ->
    Ordered = lists:reverse(Records),
    Encoded = to_iovec(Ordered),
    Size = iolist_size(Encoded),
    Batch = case Size > Most of
        true -> to_iovec(within([prune_record(Record, Shapes) || Record <- Ordered], Most));
        false -> Encoded
    end,
    Next = case Mode of
        {pruning, 1} -> trial;
        {pruning, Left} -> {pruning, Left - 1};
        _ when Size > ?LARGE_RECORD_BYTES * length(Records) -> {pruning, ?BATCHES_PRUNED};
        trial when length(Records) < ?RECORDS_ON_TRIAL -> trial;
        _ -> whole
    end,
    {iolist_to_binary(Batch), Encoder#encoder{mode = Next}}.

%% Large binaries are not copied until we know that they fit.
-spec to_iovec([tuple()]) -> [binary()].
to_iovec(Records) -> term_to_iovec(Records, [{minor_version, 2}]).

%% Replaces the large records that do not fit by word of their loss.
-spec within([tuple()], integer()) -> [tuple()].
within([], _) ->
    [];
within([Record | Rest], Room) ->
    case erlang:external_size(Record) of
        Size when Size =< Room; Size =< 4 * ?LARGE_RECORD_BYTES -> [Record | within(Rest, Room - Size)];
        _ -> [oversized(Record) | within(Rest, Room)]
    end.

-spec oversized(tuple()) -> tuple().
oversized({?STAMPED, Order, Time, Record}) ->
    {?STAMPED, Order, Time, oversized(Record)};
oversized({Head, Pid, Takes, Parent, Module, Function, Args, Name}) ->
    {Head, Pid, Takes, Parent, Module, Function, monitor_cnode_signature:arity(Args), Name};
oversized({?DELEGATED, Sender, Client, _, Tag}) ->
    {?DELEGATED, Sender, Client, '$elided', Tag};
oversized(Record) ->
    Head = element(1, Record),
    {Head - Head rem ?KINDS + ?OVERSIZED, Head rem ?KINDS}.

-spec prune_record(tuple(), #{atom() => shape()}) -> tuple().
prune_record({?STAMPED, Order, Time, Record}, Shapes) ->
    {?STAMPED, Order, Time, prune_record(Record, Shapes)};
prune_record(Record, Shapes) ->
    case {element(1, Record) band (?KINDS - 1), Record} of
        {?SEND, {Head, To, Message}} -> {Head, To, prune_message(Message, map_get(send, Shapes))};
        {Kind, {Head, Message}} when Kind =:= ?RECV; Kind =:= ?TAKEN -> {Head, prune_message(Message, map_get(recv, Shapes))};
        {?CALL, {Head, Request, Client, Tag}} -> {Head, prune_message(Request, map_get(call, Shapes)), Client, Tag};
        {?REPLY, {Head, Client, Reply, Tag}} -> {Head, Client, prune_message(Reply, map_get(reply, Shapes)), Tag};
        {?CAST, {Head, Message}} -> {Head, prune_message(Message, map_get(cast, Shapes))};
        {?INFO, {Head, Message}} -> {Head, prune_message(Message, map_get(info, Shapes))};
        _ -> Record
    end.

%% The C node must still recognise I/O, code loading and its own verdicts, which are not events.
-spec prune_message(term(), shape()) -> term().
prune_message(Message, Shape) when Shape =:= all; map_get(source, Message) =:= monitor_cnode ->
    Message;
prune_message(Message, Shape) when tuple_size(Message) =< 8, not is_map_key(tuple_size(Message), Shape) ->
    list_to_tuple([prune_term(Element, #{}) || Element <- tuple_to_list(Message)]);
prune_message(Message, Shape) ->
    prune_term(Message, Shape).

-spec prune_term(term(), shape()) -> term().
prune_term(Term, all) ->
    Term;
prune_term(Term, _) when is_atom(Term); is_number(Term); is_pid(Term); is_reference(Term); Term =:= [] ->
    Term;
prune_term({First, Second}, #{2 := [A, B]}) ->
    {prune_term(First, A), prune_term(Second, B)};
prune_term({First, Second, Third}, #{3 := [A, B, C]}) ->
    {prune_term(First, A), prune_term(Second, B), prune_term(Third, C)};
prune_term(Term, Shape) when is_map_key(tuple_size(Term), Shape) ->
    list_to_tuple(prune_elements(Term, 1, map_get(tuple_size(Term), Shape)));
prune_term(Term, #{map := Values}) when is_map(Term) ->
    Kept = [{Key, prune_term(map_get(Key, Term), Shape)} || {Key, Shape} <- Values, is_map_key(Key, Term)],
    maps:from_list([{'$elided', '$elided'} || length(Kept) < map_size(Term)] ++ Kept);
prune_term(_, _) ->
    '$elided'.

-spec prune_elements(tuple(), pos_integer(), [shape()]) -> [term()].
prune_elements(_, _, []) -> [];
prune_elements(Tuple, Index, [Shape | Shapes]) -> [prune_term(element(Index, Tuple), Shape) | prune_elements(Tuple, Index + 1, Shapes)].

%% The head and the bytes in memory of each record that shedding its process would have spared.
-spec weights([tuple()]) -> [weight()].
weights(Records) ->
    [{Head - Head rem ?KINDS, erts_debug:flat_size(Record) * erlang:system_info(wordsize)}
     || Record <- lists:map(fun unstamped/1, Records), Head <- [element(1, Record)],
        Head rem ?KINDS =< ?TIMEOUT orelse Head rem ?KINDS =:= ?TAKEN].

%% The heads that weigh most: enough of them to make up half.
-spec heaviest([weight()]) -> [non_neg_integer()].
heaviest(Weights) ->
    Add = fun({Head, Weight}, Sums) -> Sums#{Head => maps:get(Head, Sums, 0) + Weight} end,
    Ranked = lists:reverse(lists:keysort(2, maps:to_list(lists:foldl(Add, #{}, Weights)))),
    take_until(Ranked, lists:sum([Weight || {_, Weight} <- Ranked]) div 2).

-spec unstamped(tuple()) -> tuple().
unstamped({?STAMPED, _, _, Record}) -> Record;
unstamped(Record) -> Record.

-spec take_until([weight()], integer()) -> [non_neg_integer()].
take_until([{Head, Weight} | Rest], Left) when Left > 0 -> [Head | take_until(Rest, Left - Weight)];
take_until(_, _) -> [].
