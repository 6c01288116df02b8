%% The part of `timer' that needs no server.
-module(mcn_otp_timer).

-export([sleep/1, seconds/1, minutes/1, hours/1]).

-spec sleep(timeout()) -> ok.
sleep(Time) -> receive after Time -> ok end.

-spec seconds(integer()) -> integer().
seconds(Count) -> 1000 * Count.

-spec minutes(integer()) -> integer().
minutes(Count) -> seconds(60 * Count).

-spec hours(integer()) -> integer().
hours(Count) -> minutes(60 * Count).
