%% Four three-valued clocks in a row, with arbitrary phases, tick in lock step. A clock whose neighbour is one
%% ahead of it advances by Jump, and otherwise by 1.
-module(clocks).

-export([start/1, pulse/2, phases/1]).

start(Jump) ->
    spawn(?MODULE, pulse, [Jump, [monitor_cnode:choose([0, 1, 2]) || _ <- lists:seq(1, 4)]]).

pulse(Jump, Initial) ->
    Pulse = self(),
    tick([spawn(fun() -> clock(Pulse, Jump, Phase) end) || Phase <- Initial], Initial).

tick(Clocks, Phases) ->
    phases(Phases),
    Neighbours = lists:zip([none | lists:droplast(Phases)], tl(Phases) ++ [none]),
    [Clock ! {tick, Left, Right} || {Clock, {Left, Right}} <- lists:zip(Clocks, Neighbours)],
    tick(Clocks, [receive {Clock, Phase} -> Phase end || Clock <- Clocks]).

clock(Pulse, Jump, Phase) ->
    Ahead = (Phase + 1) rem 3,
    Next = receive
               {tick, Left, Right} when Left =:= Ahead; Right =:= Ahead -> (Phase + Jump) rem 3;
               {tick, _, _} -> Ahead
           end,
    Pulse ! {self(), Next},
    clock(Pulse, Jump, Next).

phases(_) -> ok.
