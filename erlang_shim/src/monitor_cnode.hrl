%% The protocol between the shim and the C node. cnode/session/protocol.h is its other side.
%%
%% A batch is term_to_binary of a list of records. A record is {Slot * ?KINDS + Kind, Fields...}, where the
%% slot stands for a watched process. Where order or time matters, it is wrapped: {?STAMPED, Order, Time, Record}.
-define(PROTOCOL, 1).
-define(KINDS, 32).

-define(FORK, 0).
-define(INIT, 1).
-define(EXIT, 2).
-define(SEND, 3).
-define(RECV, 4).
-define(CALLS, 5).
-define(CALL, 6).
-define(REPLY, 7).
-define(CAST, 8).
-define(INFO, 9).
-define(TIMEOUT, 10).
-define(FOUND, 11).
-define(IDLE, 12).
-define(GAP, 14).
-define(FORGET, 15).
-define(TICK, 16).
-define(RESET, 17).
-define(READY, 18).
-define(LOSS, 19).
-define(SKIP, 20).
-define(TAKEN, 21).
-define(EXPIRED, 22).
-define(DELEGATED, 23).
-define(PROBE, 24).
-define(REJOIN, 25).
-define(OVERSIZED, 26).
-define(UNCOPIED, 28).
-define(UNTRACED, 29).
-define(STAMPED, 31).

%% What monitor_cnode_receive puts into a module.
-define(TRANSFORM_MARKER, '$monitor_cnode_receive').
-define(TAKEN_HOOK, {proplists, property, 2}).
