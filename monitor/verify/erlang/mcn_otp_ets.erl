%% `ets'. Each call is one atomic step. Rows are in the order of insertion, or of keys in an ordered_set.
-module(mcn_otp_ets).

-export([new/2, delete/1, info/2, insert/2, insert_new/2, lookup/2, lookup_element/3, member/2, delete/2,
         delete_object/2, delete_all_objects/1, take/2, update_counter/3, tab2list/1, match/2, match_object/2,
         match_delete/2, select/2]).

-record(table, {owner :: pid(), access :: atom(), type :: atom(), keypos :: pos_integer(), rows = [] :: [tuple()]}).

-type id() :: atom() | reference().
-type bindings() :: #{integer() => term()}.

-spec new(atom(), [term()]) -> id().
new(Name, Options) ->
    [mcn_kernel:unsupported({ets, heir}) || {heir, _, _} <- Options],
    Last = fun(Choices) -> lists:last([hd(Choices) | [O || O <- Options, lists:member(O, Choices)]]) end,
    Id = case lists:member(named_table, Options) of
             true -> Name;
             false -> make_ref()
         end,
    mcn_kernel:read_table(Id) =:= false orelse error(badarg),
    store(Id, #table{owner = self(), access = Last([protected, public, private]),
                     type = Last([set, ordered_set, bag, duplicate_bag]),
                     keypos = lists:last([1 | [Position || {keypos, Position} <- Options]])}),
    Id.

-spec open(id(), read | write) -> #table{}.
open(Id, Use) ->
    case mcn_kernel:read_table(Id) of
        {_, _, #table{owner = Owner, access = Access} = Table}
          when Owner =:= self(); Access =:= public; Access =:= protected, Use =:= read -> Table;
        _ -> error(badarg)
    end.

%% Others can tell whether a name is taken, so only an unnamed table is nobody else's business.
-spec store(id(), #table{}) -> true.
store(Id, Table) -> mcn_kernel:write_table(Id, {Id, Table#table.access =:= private andalso not is_atom(Id), Table}).

-spec keep(id(), #table{}, fun((tuple()) -> boolean())) -> true.
keep(Id, Table, Stays) -> store(Id, Table#table{rows = [Row || Row <- Table#table.rows, Stays(Row)]}).

-spec has_key(tuple(), term(), #table{}) -> boolean().
has_key(Row, Key, #table{type = ordered_set, keypos = Position}) -> element(Position, Row) == Key;
has_key(Row, Key, #table{keypos = Position}) -> element(Position, Row) =:= Key.

-spec rows(term(), #table{}) -> [tuple()].
rows(Key, Table) -> [Row || Row <- Table#table.rows, has_key(Row, Key, Table)].

-spec add(tuple(), #table{}) -> #table{}.
add(Row, #table{type = Type, keypos = Position, rows = Rows} = Table) ->
    Same = rows(element(Position, Row), Table),
    Table#table{rows = case {Type, Same} of
                           {bag, _} -> Rows ++ ([Row] -- Same);
                           {ordered_set, _} -> lists:keysort(Position, [Row | Rows -- Same]);
                           {set, [Old]} -> [case Other of Old -> Row; _ -> Other end || Other <- Rows];
                           _ -> Rows ++ [Row]
                       end}.

-spec delete(id()) -> true.
delete(Id) ->
    _ = open(Id, write),
    mcn_kernel:write_table(Id, false).

-spec info(id(), atom()) -> term().
info(Id, Item) ->
    case {mcn_kernel:read_table(Id), Item} of
        {false, _} -> undefined;
        {{_, _, #table{owner = Owner}}, owner} -> Owner;
        {{_, true, #table{owner = Owner}}, _} when Owner =/= self() -> mcn_kernel:unsupported({ets, info, private});
        {{_, _, #table{rows = Rows}}, size} -> length(Rows);
        {{_, _, #table{type = Type}}, type} -> Type;
        _ -> mcn_kernel:unsupported({ets, info, Item})
    end.

-spec insert(id(), tuple() | [tuple()]) -> true.
insert(Id, Rows) -> store(Id, lists:foldl(fun add/2, open(Id, write), listed(Rows))).

-spec insert_new(id(), tuple() | [tuple()]) -> boolean().
insert_new(Id, Rows) ->
    Table = open(Id, write),
    [Old || Row <- listed(Rows), Old <- rows(element(Table#table.keypos, Row), Table)] =:= []
        andalso store(Id, lists:foldl(fun add/2, Table, listed(Rows))).

-spec listed(term()) -> list().
listed(Rows) when is_list(Rows) -> Rows;
listed(Row) -> [Row].

-spec lookup(id(), term()) -> [tuple()].
lookup(Id, Key) -> rows(Key, open(Id, read)).

-spec lookup_element(id(), term(), pos_integer()) -> term().
lookup_element(Id, Key, Position) ->
    #table{type = Type} = Table = open(Id, read),
    case [element(Position, Row) || Row <- rows(Key, Table)] of
        [] -> error(badarg);
        [Element] when Type =:= set; Type =:= ordered_set -> Element;
        Elements -> Elements
    end.

-spec member(id(), term()) -> boolean().
member(Id, Key) -> lookup(Id, Key) =/= [].

-spec delete(id(), term()) -> true.
delete(Id, Key) ->
    _ = take(Id, Key),
    true.

-spec take(id(), term()) -> [tuple()].
take(Id, Key) ->
    Table = open(Id, write),
    keep(Id, Table, fun(Row) -> not has_key(Row, Key, Table) end),
    rows(Key, Table).

-spec delete_object(id(), tuple()) -> true.
delete_object(Id, Object) -> keep(Id, open(Id, write), fun(Row) -> Row =/= Object end).

-spec delete_all_objects(id()) -> true.
delete_all_objects(Id) -> match_delete(Id, '_').

-spec match_delete(id(), term()) -> true.
match_delete(Id, Pattern) -> keep(Id, open(Id, write), fun(Row) -> bind(Pattern, Row, #{}) =:= false end).

-spec update_counter(id(), term(), term()) -> integer().
update_counter(Id, Key, Operation) ->
    #table{type = Type} = Table = open(Id, write),
    {Position, Step} = case Operation of
                           {_, _} -> Operation;
                           _ when is_integer(Operation) -> {Table#table.keypos + 1, Operation};
                           _ -> mcn_kernel:unsupported({ets, update_counter, Operation})
                       end,
    case rows(Key, Table) of
        [Row] when is_integer(element(Position, Row)), Position =/= Table#table.keypos, Type =/= bag,
                   Type =/= duplicate_bag ->
            Count = element(Position, Row) + Step,
            store(Id, add(setelement(Position, Row, Count), Table)),
            Count;
        _ ->
            error(badarg)
    end.

-spec tab2list(id()) -> [tuple()].
tab2list(Id) -> (open(Id, read))#table.rows.

-spec match(id(), term()) -> [term()].
match(Id, Pattern) -> select(Id, [{Pattern, [], ['$$']}]).

-spec match_object(id(), term()) -> [term()].
match_object(Id, Pattern) -> select(Id, [{Pattern, [], ['$_']}]).

-spec select(id(), [{term(), [term()], [term()]}]) -> [term()].
select(Id, Clauses) -> [Result || Row <- tab2list(Id), Result <- first_match(Clauses, Row)].

-spec first_match([{term(), [term()], [term()]}], tuple()) -> [term()].
first_match([], _) ->
    [];
first_match([{Pattern, Guards, Body} | Rest], Row) ->
    Bindings = bind(Pattern, Row, #{}),
    Value = fun(Expression) -> try evaluate(Expression, Row, Bindings) catch error:_ -> 'EXIT' end end,
    case Bindings =/= false andalso lists:all(fun(Guard) -> Value(Guard) =:= true end, Guards) of
        true -> [Value(lists:last(Body))];
        false -> first_match(Rest, Row)
    end.

-spec variable(term()) -> non_neg_integer() | false.
variable(Term) ->
    try
        [$$ | Digits] = atom_to_list(Term),
        list_to_integer(Digits)
    catch
        error:_ -> false
    end.

-spec bind(term(), term(), bindings() | false) -> bindings() | false.
bind(_, _, false) -> false;
bind('_', _, Bindings) -> Bindings;
bind([P | Ps], [T | Ts], Bindings) -> bind(Ps, Ts, bind(P, T, Bindings));
bind(Pattern, Term, Bindings) when is_tuple(Pattern), is_tuple(Term) ->
    bind(tuple_to_list(Pattern), tuple_to_list(Term), Bindings);
bind(Pattern, Term, Bindings) when is_map(Pattern), is_map(Term) ->
    maps:fold(fun(Key, P, Sofar) -> is_map_key(Key, Term) andalso bind(P, map_get(Key, Term), Sofar) end,
              Bindings, Pattern);
bind(Pattern, Term, Bindings) ->
    case variable(Pattern) of
        false -> Pattern =:= Term andalso Bindings;
        Number -> maps:get(Number, Bindings, Term) =:= Term andalso Bindings#{Number => Term}
    end.

-spec evaluate(term(), tuple(), bindings()) -> term().
evaluate('$_', Row, _) -> Row;
evaluate('$$', _, Bindings) -> maps:values(Bindings);
evaluate({const, Term}, _, _) -> Term;
evaluate({Tuple}, Row, Bindings) when is_tuple(Tuple) -> list_to_tuple(evaluate(tuple_to_list(Tuple), Row, Bindings));
evaluate({'andalso', A, B}, Row, Bindings) -> evaluate(A, Row, Bindings) andalso evaluate(B, Row, Bindings);
evaluate({'orelse', A, B}, Row, Bindings) -> evaluate(A, Row, Bindings) orelse evaluate(B, Row, Bindings);
evaluate(Call, Row, Bindings) when is_tuple(Call) ->
    [Function | Arguments] = tuple_to_list(Call),
    apply(erlang, Function, evaluate(Arguments, Row, Bindings));
evaluate([First | Rest], Row, Bindings) -> [evaluate(First, Row, Bindings) | evaluate(Rest, Row, Bindings)];
evaluate(Map, Row, Bindings) when is_map(Map) -> maps:map(fun(_, Value) -> evaluate(Value, Row, Bindings) end, Map);
evaluate(Term, _, Bindings) -> maps:get(variable(Term), Bindings, Term).
