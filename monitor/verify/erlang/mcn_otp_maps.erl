%% The BIFs of `maps'. The rest of it is read from the installed library.
-module(mcn_otp_maps).

-export([get/2, find/2, is_key/2, put/3, update/3, remove/2, take/2, keys/1, values/1, merge/2, from_list/1,
         from_keys/2]).

-spec get(term(), map()) -> term().
get(Key, Map) -> map_get(Key, Map).

-spec find(term(), map()) -> {ok, term()} | error.
find(Key, Map) ->
    case is_map_key(Key, Map) of
        true -> {ok, map_get(Key, Map)};
        false -> error
    end.

-spec is_key(term(), map()) -> boolean().
is_key(Key, Map) -> is_map_key(Key, Map).

-spec put(term(), term(), map()) -> map().
put(Key, Value, Map) -> mcn_kernel:map_put(Key, Value, Map).

-spec update(term(), term(), map()) -> map().
update(Key, Value, Map) ->
    _ = map_get(Key, Map),
    put(Key, Value, Map).

-spec remove(term(), map()) -> map().
remove(Key, Map) -> mcn_kernel:map_remove(Key, Map).

-spec take(term(), map()) -> {term(), map()} | error.
take(Key, Map) ->
    case find(Key, Map) of
        {ok, Value} -> {Value, remove(Key, Map)};
        error -> error
    end.

-spec keys(map()) -> [term()].
keys(Map) -> [Key || {Key, _} <- mcn_kernel:map_to_list(Map)].

-spec values(map()) -> [term()].
values(Map) -> [Value || {_, Value} <- mcn_kernel:map_to_list(Map)].

-spec merge(map(), map()) -> map().
merge(First, Second) ->
    _ = map_size(First),
    lists:foldl(fun({Key, Value}, Map) -> put(Key, Value, Map) end, First, mcn_kernel:map_to_list(Second)).

-spec from_list(term()) -> map().
from_list(Pairs) ->
    try
        lists:foldl(fun({Key, Value}, Map) -> put(Key, Value, Map) end, #{}, Pairs)
    catch
        error:_ -> error(badarg)
    end.

-spec from_keys([term()], term()) -> map().
from_keys(Keys, Value) -> from_list([{Key, Value} || Key <- Keys]).
