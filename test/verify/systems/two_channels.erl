%% Two peers start with five tokens each. Either may send a token that it has, or take one from its channel.
-module(two_channels).

-export([start/0, peer/1, took/0]).

start() ->
    [T, R] = [spawn(?MODULE, peer, [5]) || _ <- [t, r]],
    T ! {peer, R},
    R ! {peer, T}.

peer(Tokens) ->
    receive {peer, Other} -> loop(Other, Tokens) end.

loop(Other, Tokens) ->
    case monitor_cnode:choose([take | [give || Tokens > 0]]) of
        give ->
            Other ! token,
            loop(Other, Tokens - 1);
        take ->
            receive
                token ->
                    took(),
                    loop(Other, Tokens + 1)
            after 0 ->
                loop(Other, Tokens)
            end
    end.

took() -> ok.
