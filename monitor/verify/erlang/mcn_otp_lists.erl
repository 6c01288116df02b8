%% The BIFs of `lists'. The rest of it is read from the installed library.
-module(mcn_otp_lists).

-export([member/2, reverse/2, keyfind/3, keymember/3, keysearch/3]).

-spec member(term(), term()) -> boolean().
member(Wanted, [Wanted | _]) -> true;
member(Wanted, [_ | Rest]) -> member(Wanted, Rest);
member(_, []) -> false;
member(_, _) -> error(badarg).

-spec reverse(term(), term()) -> term().
reverse([First | Rest], Tail) -> reverse(Rest, [First | Tail]);
reverse([], Tail) -> Tail;
reverse(_, _) -> error(badarg).

-spec keyfind(term(), term(), term()) -> tuple() | false.
keyfind(Key, Index, [Tuple | _]) when element(Index, Tuple) == Key -> Tuple;
keyfind(Key, Index, [_ | Rest]) -> keyfind(Key, Index, Rest);
keyfind(_, Index, []) when is_integer(Index), Index > 0 -> false;
keyfind(_, _, _) -> error(badarg).

-spec keymember(term(), term(), term()) -> boolean().
keymember(Key, Index, List) -> keyfind(Key, Index, List) =/= false.

-spec keysearch(term(), term(), term()) -> {value, tuple()} | false.
keysearch(Key, Index, List) -> keymember(Key, Index, List) andalso {value, keyfind(Key, Index, List)}.
