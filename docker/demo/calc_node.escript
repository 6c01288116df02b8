#!/usr/bin/env escript
%% A calculator with a steady client. One sum is wrong after 30 seconds, and one in every 20 minutes from then on.
-mode(compile).

-spec main([string()]) -> no_return().
main(_) ->
    true = code:add_patha(filename:dirname(escript:script_name())),
    _ = calc_server:start(0),
    ask(1).

-spec ask(pos_integer()) -> no_return().
ask(Count) ->
    case Count rem 12000 of
        300 -> calc_server:misbehave(wrong_sum);
        _ -> calc_server:behave()
    end,
    _ = calc_server:add(Count, rand:uniform(100)),
    timer:sleep(100),
    ask(Count + 1).
