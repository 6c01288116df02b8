%% Batches on their way to the C node. They are numbered, and only a window of them is in flight, so that the
%% distribution port never fills up: a full port suspends its senders and hangs net_kernel's calls about it.
-module(monitor_cnode_outbox).

-export([new/1, push/2, acknowledge/2, drain/1, bytes/1, send/2]).
-export_type([outbox/0]).

-record(outbox, {
    monitor :: pid(),
    queue = queue:new() :: queue:queue(binary()),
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

-spec push(binary(), outbox()) -> outbox().
push(Batch, #outbox{queue = Queue, queued_bytes = Bytes} = Outbox) ->
    drain(Outbox#outbox{queue = queue:in(Batch, Queue), queued_bytes = Bytes + byte_size(Batch) + ?OVERHEAD_BYTES}).

%% Bytes is the total that the C node has checked.
-spec acknowledge(non_neg_integer(), outbox()) -> outbox().
acknowledge(Bytes, Outbox) -> drain(Outbox#outbox{acknowledged_bytes = Bytes}).

-spec drain(outbox()) -> outbox().
drain(#outbox{queue = Queue, number = Number, sent_bytes = Sent, acknowledged_bytes = Acknowledged} = Outbox) ->
    case Sent - Acknowledged < ?WINDOW_BYTES andalso queue:out(Queue) of
        {{value, Batch}, Rest} ->
            case send({batch, Number, Batch}, Outbox) of
                ok ->
                    Left = Outbox#outbox.queued_bytes - byte_size(Batch) - ?OVERHEAD_BYTES,
                    drain(Outbox#outbox{queue = Rest, queued_bytes = Left, number = Number + 1, sent_bytes = Sent + byte_size(Batch)});
                _ ->
                    Outbox
            end;
        _ ->
            Outbox
    end.

-spec bytes(outbox()) -> non_neg_integer().
bytes(#outbox{queued_bytes = Queued, sent_bytes = Sent, acknowledged_bytes = Acknowledged}) -> Queued + Sent - Acknowledged.

%% Sends at once or not at all.
-spec send(tuple(), outbox()) -> ok | nosuspend | noconnect.
send(Message, #outbox{monitor = Monitor}) -> erlang:send(Monitor, Message, [nosuspend, noconnect]).
