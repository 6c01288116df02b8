%% io_lib asks this whether an atom needs quotes, and the real one asks the node.
-module(mcn_otp_erl_features).

-export([keywords/0]).

-spec keywords() -> [].
keywords() -> [].
