%% The library reads some settings here. Nothing can store one.
-module(mcn_otp_persistent_term).

-export([get/2]).

-spec get(term(), Default) -> Default.
get(_Key, Default) -> Default.
