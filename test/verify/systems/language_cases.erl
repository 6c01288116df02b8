%% Sequential code. Each exported function must give the same result in `verify' as on a node.
-module(language_cases).

-export([arithmetic/0, guards/0, closures/0, records/0, map_syntax/0, map_library/0, binaries/0, exceptions/0,
         errors/0, list_library/0, collections/0, conversions/0, dictionary/0, exported_variables/0,
         long_computation/0, dynamic_calls/0, ordered_names/0, formatting/0]).
-export([id/1]).

-record(point, {x = 0, y = 0, tags = []}).

%% Keeps the compiler from folding the cases away.
id(Value) -> Value.

outcome(Fun) ->
    try Fun() catch Class:Reason -> {Class, Reason} end.

each(Fun, Values) -> [outcome(fun() -> Fun(Value) end) || Value <- ?MODULE:id(Values)].

arithmetic() ->
    Numbers = [0, 3, -7, 2.5, 1 bsl 70, a],
    [each(fun(B) -> erlang:Op(A, B) end, Numbers)
     || Op <- ['+', '-', '*', '/', 'div', 'rem', 'band', '<', '==', '=:=', max], A <- Numbers].

guards() ->
    each(fun(X) when is_integer(X), X > 1; X =:= [] -> first;
            (X) when length(X) > 1 orelse hd(X) =:= a -> second;
            (X) when element(2, X) andalso not is_map(X) -> third;
            (#{key := V}) when V + 1 =:= 2 -> fourth;
            ("ab" ++ Rest) -> Rest;
            (_) -> last
         end, [0, 2, [], [a], [b], [1, 2], {1, true}, {1, 2}, #{key => 1}, #{key => a}, [$a, $b | c]]).

closures() ->
    X = ?MODULE:id(10),
    Adder = fun(N) -> fun(M) -> N + M + X end end,
    Factorial = fun Self(0) -> X; Self(N) -> N * Self(N - 1) end,
    Shadow = fun(Y) -> [{Y, Z, fun() -> {X, Z} end} || Z <- [1, 2], Z < Y] end,
    {(Adder(1))(2), Factorial(25), [{A, B, F()} || {A, B, F} <- Shadow(3)], Adder(1) =:= Adder(1), Adder(1) =:= Adder(2),
     lists:map(fun id/1, [1]), lists:foldl(fun erlang:'+'/2, 0, [1, 2]), is_function(Adder, 1), is_function(Adder, 2)}.

records() ->
    P = ?MODULE:id(#point{y = 2}),
    {P#point{x = 5, tags = [a]}, P#point.y, #point.y, record_info(fields, point),
     each(fun(#point{x = X}) -> X; (Other) -> Other#point.x end, [P, {point, 1}])}.

map_syntax() ->
    Key = ?MODULE:id({k, 1}),
    [each(fun(M) -> M#{Key => 1, b => 2} end, [#{}, #{b => 1}, none]),
     each(fun(M) -> M#{b := 2} end, [#{}, #{b => 1}, none]),
     each(fun(#{Key := V, 1.0 := V}) -> V; (#{}) -> other end, [#{Key => 1, 1.0 => 1}, #{Key => 1, 1 => 1}, []])].

map_library() ->
    M = maps:from_list([{3, c}, {1, a}, {2, b}, {1, z}]),
    [maps:to_list(M), maps:keys(M), maps:values(M), maps:fold(fun(K, _, Sum) -> K + Sum end, 0, M),
     maps:map(fun(K, V) -> {K, V} end, M), maps:filter(fun(K, _) -> K > 1 end, M), maps:merge(M, #{1 => y, 4 => d}),
     maps:take(2, M), maps:take(9, M), maps:find(3, M), maps:get(9, M, none), maps:without([1], M), maps:size(M),
     maps:update_with(1, fun(V) -> [V] end, M), each(fun(X) -> maps:get(7, X) end, [M, x]),
     each(fun(X) -> maps:remove(1, X) end, [M, x]), each(fun maps:from_list/1, [[a], x])].

binaries() ->
    Size = ?MODULE:id(4),
    [each(fun(<<High:Size, _/bits>>) -> High end, [<<16#AB>>]),
     each(fun(<<N, Body:N/binary, Rest/bits>>) -> {Body, Rest};
             (<<A:3, B:5/signed>>) -> {A, B};
             (<<"é"/utf8, C/utf8>>) -> C;
             (<<F/float>>) -> F
          end, [<<2, 1, 2, 3:4>>, <<255>>, <<"éß"/utf8>>, <<1.5/float>>, <<1:1>>, none]),
     each(fun(X) -> <<X:16/little, X:3, "s", X/utf16>> end, [513, a]),
     each(fun(X) -> <<X/binary, 1>> end, [<<7>>, <<1:1>>]),
     << <<(X * 2):4>> || <<X>> <= ?MODULE:id(<<1, 2, 3>>) >>, iolist_to_binary(?MODULE:id([1, [<<2>>, "a"] | <<3>>]))].

exceptions() ->
    Nested = fun(Raise) ->
                     try
                         try Raise() of {ok, V} -> V catch throw:inner -> handled after put(cleaned, true) end
                     catch
                         exit:Reason:Stack -> erlang:raise(error, {wrapped, Reason}, Stack)
                     end
             end,
    [each(Nested, [fun() -> {ok, 1} end, fun() -> other end, fun() -> throw(inner) end, fun() -> throw(outer) end,
                   fun() -> exit(gone) end]),
     get(cleaned), catch throw(?MODULE:id(ball)), catch exit(?MODULE:id(why)),
     case catch error(?MODULE:id(bad)) of {'EXIT', {Why, Trace}} -> {Why, is_list(Trace)} end].

errors() ->
    [each(Fun, [{x}]) || Fun <- [fun(X) -> {y} = X end, fun(X) -> case X of 1 -> 1 end end, fun(X) -> if X -> 1 end end,
                                 fun(X) -> X() end, fun(X) -> X andalso true end, fun(X) -> [Y || Y <- X] end,
                                 fun(X) -> element(2, X) end, fun(X) -> setelement(0, X, 1) end, fun(1) -> 1 end,
                                 fun(X) -> receive after X -> 1 end end, fun(X) -> length(X) end,
                                 fun(X) -> lists:reverse([1, 2 | X]) end, fun(X) -> lists:keyfind(1, 1, X) end]].

list_library() ->
    L = ?MODULE:id([3, 1, 2, 1]),
    Pairs = lists:zip(L, "abcd"),
    [lists:sort(L), lists:usort(L), lists:reverse(L), L ++ L -- [1], lists:flatten([L, [[L]]]), lists:member(1.0, L),
     lists:keyfind(1.0, 1, Pairs), lists:keysearch(2, 1, Pairs), lists:keymember(9, 1, Pairs), lists:keysort(1, Pairs),
     lists:keydelete(1, 1, Pairs), lists:partition(fun(X) -> X > 1 end, L), lists:sort(fun erlang:'>='/2, L),
     proplists:get_value(2, Pairs), proplists:get_all_values(1, Pairs)].

collections() ->
    L = ?MODULE:id([3, 1, 2, 1]),
    [queue:out(queue:in(9, queue:from_list(L))), lists:sort(sets:to_list(sets:from_list(L, [{version, 2}]))),
     ordsets:from_list(L), gb_sets:to_list(gb_sets:from_list(L)), orddict:from_list([{X, X} || X <- L]),
     gb_trees:to_list(lists:foldl(fun(X, T) -> gb_trees:enter(X, X, T) end, gb_trees:empty(), L)),
     array:to_list(array:set(2, x, array:from_list(L)))].

conversions() ->
    [each(fun(X) -> erlang:F(X) end, ['ä', "-12", "x", 1 bsl 65, {a, b}, <<"7">>])
     || F <- [atom_to_list, list_to_atom, integer_to_list, list_to_integer, tuple_to_list, list_to_tuple, atom_to_binary,
              binary_to_atom, binary_to_list, list_to_binary, integer_to_binary, binary_to_integer, iolist_size]].

dictionary() ->
    First = put(a, 1),
    Second = put(a, 2),
    Read = get(a),
    Erased = erase(a),
    {First, Second, Read, Erased, get(a)}.

exported_variables() ->
    self() ! skipped,
    self() ! {pair, 1, 2},
    receive {pair, A, B} -> ok end,
    case ?MODULE:id(A) of 1 -> C = x, D = y; _ -> C = D = z end,
    {A, B, C, D, receive Other -> Other end, receive _ -> more after 0 -> empty end}.

long_computation() ->
    Count = fun Loop(0, Sum) -> Sum; Loop(N, Sum) -> Loop(N - 1, Sum + N) end,
    {Count(?MODULE:id(30000), 0), length([X || X <- lists:seq(1, ?MODULE:id(500)), X rem 2 =:= 0])}.

dynamic_calls() ->
    each(fun({M, F, Arguments}) -> apply(M, F, Arguments) end,
         [{lists, last, [[1, 2]]}, {?MODULE, outcome, [1]}, {?MODULE, none, []}, {erlang, apply, [fun id/1, [1]]},
          {erlang, function_exported, [?MODULE, id, 1]}, {erlang, function_exported, [?MODULE, each, 2]}, {1, 2, []}]).

ordered_names() ->
    Refs = [make_ref() || _ <- lists:seq(1, 5)],
    Tree = lists:foldl(fun(Ref, T) -> self() ! turn, gb_trees:insert(Ref, x, T) end, gb_trees:empty(), lists:reverse(Refs)),
    self() ! turn,
    [gb_trees:lookup(Ref, Tree) || Ref <- Refs].

formatting() -> lists:flatten(io_lib:format("~w and ~s", ?MODULE:id([{a, [1]}, "text"]))).
