%% What map iterators and map comprehensions are made of.
-module(mcn_otp_erts_internal).

-export([map_next/3, mc_iterator/1, mc_refill/1]).

-spec map_next(term(), map(), iterator | list()) -> term().
map_next(0, Map, iterator) ->
    lists:foldr(fun({Key, Value}, Next) -> {Key, Value, Next} end, none, mcn_kernel:map_to_list(Map));
map_next(0, Map, Tail) ->
    mcn_kernel:map_to_list(Map) ++ Tail;
map_next(_, _, _) ->
    mcn_kernel:unsupported(ordered_map_iterator).

-spec mc_iterator(term()) -> term().
mc_iterator(Map) when is_map(Map) -> map_next(0, Map, iterator);
mc_iterator([_ | Map] = Iterator) when is_map(Map) -> mc_refill(Iterator);
mc_iterator(Iterator) when tuple_size(Iterator) =:= 3; Iterator =:= none -> Iterator;
mc_iterator(_) -> [].

-spec mc_refill(nonempty_improper_list(term(), map())) -> term().
mc_refill([Path | Map]) -> map_next(Path, Map, iterator).
