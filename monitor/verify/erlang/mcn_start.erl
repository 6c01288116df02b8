%% The front end puts the --start expression in the place of this body.
-module(mcn_start).

-export([run/0]).

-spec run() -> term().
run() -> erlang:nif_error(undef).
