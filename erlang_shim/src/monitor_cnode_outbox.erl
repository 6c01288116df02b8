%% Batches on their way to the C node. They are numbered, and only a window of them is in flight, so that the
%% distribution port never fills up: a full port suspends its senders and hangs net_kernel's calls about it.
-module(monitor_cnode_outbox).

-export([new/1, push/2, acknowledge/2, drain/1, bytes/1]).
-export_type([outbox/0]).

-record(outbox, {
    monitor :: pid(),
    queue = queue:new() :: queue:queue(binary() | tuple()),
    queued_bytes = 0 :: non_neg_integer(),
    number = 0 :: non_neg_integer(),
    sent_bytes = 0 :: non_neg_integer(),
    acknowledged_bytes = 0 :: non_neg_integer()
}).

-opaque outbox() :: #outbox{}.

-define(WINDOW_BYTES, (768 bsl 10)).
%% The queue's cell and the binary's header.
-define(OVERHEAD_BYTES, 128).

-spec new(pid()) -> outbox().
new(Monitor) -> #outbox{monitor = Monitor}.

%% Takes a batch, or another message that must not be lost.
-spec push(binary() | tuple(), outbox()) -> outbox().
push(Item, #outbox{queue = Queue, queued_bytes = Bytes} = Outbox) ->
    drain(Outbox#outbox{queue = queue:in(Item, Queue), queued_bytes = Bytes + weight(Item)}).

-spec weight(binary() | tuple()) -> pos_integer().
weight(Batch) when is_binary(Batch) -> byte_size(Batch) + ?OVERHEAD_BYTES;
weight(_) -> ?OVERHEAD_BYTES.

%% Bytes is the total that the C node has checked.
-spec acknowledge(non_neg_integer(), outbox()) -> outbox().
acknowledge(Bytes, Outbox) -> drain(Outbox#outbox{acknowledged_bytes = Bytes}).

-spec drain(outbox()) -> outbox().
drain(#outbox{queue = Queue, number = Number, sent_bytes = Sent, acknowledged_bytes = Acknowledged} = Outbox) ->
    case Sent - Acknowledged < ?WINDOW_BYTES andalso queue:out(Queue) of
        {{value, Batch}, Rest} when is_binary(Batch) ->
            Next = Outbox#outbox{queue = Rest, number = Number + 1, sent_bytes = Sent + byte_size(Batch)},
            try_to_send({batch, Number, Batch}, weight(Batch), Next, Outbox);
        {{value, Message}, Rest} ->
            try_to_send(Message, weight(Message), Outbox#outbox{queue = Rest}, Outbox);
        _ ->
            Outbox
    end.

-spec try_to_send(tuple(), pos_integer(), outbox(), outbox()) -> outbox().
try_to_send(Message, Weight, #outbox{monitor = Monitor, queued_bytes = Bytes} = IfSent, IfNot) ->
    case erlang:send(Monitor, Message, [nosuspend, noconnect]) of
        ok -> drain(IfSent#outbox{queued_bytes = Bytes - Weight});
        _ -> IfNot
    end.

-spec bytes(outbox()) -> non_neg_integer().
bytes(#outbox{queued_bytes = Queued, sent_bytes = Sent, acknowledged_bytes = Acknowledged}) -> Queued + Sent - Acknowledged.
