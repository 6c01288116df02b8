%% What a scenario may call.
-module(mcn_otp_monitor_cnode).

-export([choose/1]).

-spec choose([T, ...]) -> T.
choose([_ | _] = Values) -> mcn_kernel:choose(list_to_tuple(Values)).
