%% Two processes guard a critical section with a shared flag, which they test and set in two steps.
-module(busy_flag).

-export([start/0, loop/0, enter/0, leave/0]).

start() ->
    ets:insert(ets:new(shared, [named_table, public]), {busy, false}),
    [spawn(?MODULE, loop, []) || _ <- [0, 1]].

loop() ->
    case ets:lookup(shared, busy) of
        [{busy, true}] ->
            ok;
        [{busy, false}] ->
            ets:insert(shared, {busy, true}),
            enter(),
            leave(),
            ets:insert(shared, {busy, false})
    end,
    loop().

enter() -> ok.
leave() -> ok.
