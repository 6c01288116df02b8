%% Reduces Core Erlang to what the interpreter knows. Whatever builds or inspects data becomes a call.
%%
%%   expression  {lit, Term} | {var, Name} | {values, Es} | {'fun', Free, Names, E} | {'let', Names, E, E}
%%             | {letrec, Free, [{Name, Names, E}], E} | {'case', Count, E, [{Patterns, Guard, E}]}
%%             | {apply, Line, E, Es} | {call, Line, Module, Function, Es} | {'try', E, Names, E, Names, E}
%%   pattern     {lit, Term} | {var, Name} | {all, Patterns} | {view, Module, Function, Es, Pattern}
%%
%% A view calls its function with the subject as the last argument, and matches the result.
-module(mcn_core).

-export([translate/2, replaced/1]).

-type tree() :: tuple().

-spec translate(cerl:cerl(), boolean()) -> {[cerl:var_name()], tree()}.
translate(Fun, Lines) ->
    {names(cerl:fun_vars(Fun)), expression(cerl:fun_body(Fun), Lines)}.

%% The module that a stand-in takes the place of.
-spec replaced(module()) -> module().
replaced(Module) ->
    case atom_to_list(Module) of
        "mcn_otp_" ++ Name -> list_to_atom(Name);
        _ -> Module
    end.

-spec names([cerl:cerl()]) -> [cerl:var_name()].
names(Variables) -> [cerl:var_name(Variable) || Variable <- Variables].

-spec line(cerl:cerl(), boolean()) -> non_neg_integer().
line(Node, true) ->
    hd([Line || Note <- cerl:get_ann(Node), Line <- [case Note of {L, _} -> L; L -> L end], is_integer(Line)] ++ [0]);
line(_, false) ->
    0.

-spec kernel(atom(), [tree()]) -> tree().
kernel(Function, Arguments) -> {call, 0, mcn_kernel, Function, Arguments}.

-spec expression(cerl:cerl(), boolean()) -> tree().
expression(Node, Lines) ->
    One = fun(Child) -> expression(Child, Lines) end,
    All = fun(Children) -> lists:map(One, Children) end,
    case cerl:type(Node) of
        literal -> {lit, cerl:concrete(Node)};
        var -> {var, cerl:var_name(Node)};
        values -> {values, All(cerl:values_es(Node))};
        cons -> kernel(cons, All([cerl:cons_hd(Node), cerl:cons_tl(Node)]));
        tuple -> kernel(tuple, All(cerl:tuple_es(Node)));
        map ->
            lists:foldl(fun(Pair, Map) -> put_pair(Pair, Map, One) end, One(cerl:map_arg(Node)), cerl:map_es(Node));
        binary ->
            lists:foldl(fun(Segment, Bits) ->
                                kernel(append_segment, segment(Segment) ++ [Bits, One(cerl:bitstr_val(Segment))])
                        end, {lit, <<>>}, cerl:binary_segments(Node));
        'fun' ->
            {Names, Body} = translate(Node, Lines),
            {'fun', free(Names, Body), Names, Body};
        seq -> {'let', [], One(cerl:seq_arg(Node)), One(cerl:seq_body(Node))};
        'let' -> {'let', names(cerl:let_vars(Node)), One(cerl:let_arg(Node)), One(cerl:let_body(Node))};
        letrec ->
            Functions = [{cerl:var_name(Name), Names, Body}
                         || {Name, Fun} <- cerl:letrec_defs(Node), {Names, Body} <- [translate(Fun, Lines)]],
            Free = lists:umerge([free(Names, Body) || {_, Names, Body} <- Functions]),
            {letrec, Free -- [Name || {Name, _, _} <- Functions], Functions, One(cerl:letrec_body(Node))};
        'case' ->
            {'case', cerl:case_arity(Node), One(cerl:case_arg(Node)),
             [{[pattern(P) || P <- cerl:clause_pats(C)], One(cerl:clause_guard(C)), One(cerl:clause_body(C))}
              || C <- cerl:case_clauses(Node)]};
        apply -> {apply, line(Node, Lines), One(cerl:apply_op(Node)), All(cerl:apply_args(Node))};
        call ->
            call(line(Node, Lines), One(cerl:call_module(Node)), One(cerl:call_name(Node)), All(cerl:call_args(Node)));
        primop -> primop(cerl:atom_val(cerl:primop_name(Node)), All(cerl:primop_args(Node)));
        'try' ->
            {'try', One(cerl:try_arg(Node)), names(cerl:try_vars(Node)), One(cerl:try_body(Node)),
             names(cerl:try_evars(Node)), One(cerl:try_handler(Node))};
        'catch' ->
            {'try', One(cerl:catch_body(Node)), [value], {var, value}, [class, reason],
             {call, 0, mcn_runtime, caught, [{var, class}, {var, reason}]}}
    end.

-spec put_pair(cerl:cerl(), tree(), fun((cerl:cerl()) -> tree())) -> tree().
put_pair(Pair, Map, Translate) ->
    Arguments = [Translate(cerl:map_pair_key(Pair)), Translate(cerl:map_pair_val(Pair)), Map],
    case cerl:concrete(cerl:map_pair_op(Pair)) of
        assoc -> kernel(map_put, Arguments);
        exact -> {call, 0, maps, update, Arguments}
    end.

-spec call(non_neg_integer(), tree(), tree(), [tree()]) -> tree().
call(Line, {lit, Module}, {lit, Function}, Arguments) when is_atom(Module), is_atom(Function) ->
    {call, Line, replaced(Module), Function, Arguments};
call(Line, Module, Function, Arguments) ->
    {apply, Line, {call, Line, erlang, make_fun, [Module, Function, {lit, length(Arguments)}]}, Arguments}.

%% The checker offers a receive one message at a time, so the loop over the mailbox never goes round.
%% The raw stack trace that a handler gets is only the exception's class.
-spec primop(atom(), [tree()]) -> tree().
primop(recv_peek_message, []) ->
    {'let', [message], kernel(peek, []),
     {values, [{call, 0, erlang, '=/=', [{var, message}, {lit, '$mcn_no_message'}]}, {var, message}]}};
primop(recv_next, []) -> kernel(reject, []);
primop(remove_message, []) -> {lit, ok};
primop(recv_wait_timeout, [Time]) -> {call, 0, mcn_runtime, wait, [Time]};
primop(match_fail, [Reason]) -> {call, 0, mcn_runtime, match_fail, [Reason]};
primop(raise, [Class, Reason]) -> kernel(raise, [Class, Reason]);
primop(build_stacktrace, [_]) -> {lit, []};
primop(bs_init_writable, [_]) -> {lit, <<>>};
primop(nif_start, []) -> {lit, ok}.

-spec segment(cerl:cerl()) -> [tree()].
segment(Segment) ->
    Flags = cerl:concrete(cerl:bitstr_flags(Segment)),
    Little = lists:member(little, Flags) orelse (lists:member(native, Flags) andalso <<1:16/native>> =:= <<1, 0>>),
    Type = {cerl:concrete(cerl:bitstr_type(Segment)), cerl:concrete(cerl:bitstr_unit(Segment)),
            lists:member(signed, Flags), Little},
    [{lit, Type}, expression(cerl:bitstr_size(Segment), false)].

-spec pattern(cerl:cerl()) -> tree().
pattern(Node) ->
    case cerl:type(Node) of
        literal -> {lit, cerl:concrete(Node)};
        var -> {var, cerl:var_name(Node)};
        alias -> {all, [pattern(cerl:alias_var(Node)), pattern(cerl:alias_pat(Node))]};
        cons ->
            {all, [{view, erlang, hd, [], pattern(cerl:cons_hd(Node))},
                   {view, erlang, tl, [], pattern(cerl:cons_tl(Node))}]};
        tuple -> tuple_pattern([pattern(Element) || Element <- cerl:tuple_es(Node)]);
        map ->
            {all, [{view, erlang, is_map, [], {lit, true}}
                   | [{view, erlang, map_get, [expression(cerl:map_pair_key(Pair), false)],
                       pattern(cerl:map_pair_val(Pair))} || Pair <- cerl:map_es(Node)]]};
        binary ->
            lists:foldr(fun(Segment, Rest) ->
                                {view, mcn_kernel, take_segment, segment(Segment),
                                 tuple_pattern([pattern(cerl:bitstr_val(Segment)), Rest])}
                        end, {lit, <<>>}, cerl:binary_segments(Node))
    end.

-spec tuple_pattern([tree()]) -> tree().
tuple_pattern(Elements) ->
    Size = length(Elements),
    {all, [{view, erlang, tuple_size, [], {lit, Size}}
           | [{view, erlang, element, [{lit, I}], P} || {I, P} <- lists:zip(lists:seq(1, Size), Elements)]]}.

%% cerl_trees:free_variables/1 misses the map keys and segment sizes of patterns.
-spec free([cerl:var_name()], tree() | [tree()]) -> [cerl:var_name()].
free(Bound, Trees) -> free(Trees) -- Bound.

-spec free(tree() | [tree()]) -> [cerl:var_name()].
free(Trees) when is_list(Trees) -> lists:umerge([free(Tree) || Tree <- Trees]);
free({lit, _}) -> [];
free({var, Name}) -> [Name];
free({values, Es}) -> free(Es);
free({'fun', Free, _, _}) -> Free;
free({'let', Names, E, Body}) -> lists:umerge(free(E), free(Names, Body));
free({letrec, Free, Functions, Body}) -> lists:umerge(Free, free([Name || {Name, _, _} <- Functions], Body));
free({'case', _, E, Clauses}) ->
    lists:umerge([free(E) | [lists:foldr(fun free_before/2, free([Guard, Body]), Patterns)
                             || {Patterns, Guard, Body} <- Clauses]]);
free({apply, _, E, Es}) -> free([E | Es]);
free({call, _, _, _, Es}) -> free(Es);
free({'try', E, Names, Body, Caught, Handler}) -> lists:umerge([free(E), free(Names, Body), free(Caught, Handler)]).

%% What is free before a pattern, given what is free after it.
-spec free_before(tree(), [cerl:var_name()]) -> [cerl:var_name()].
free_before({lit, _}, After) -> After;
free_before({var, Name}, After) -> After -- [Name];
free_before({all, Patterns}, After) -> lists:foldr(fun free_before/2, After, Patterns);
free_before({view, _, _, Es, Pattern}, After) -> lists:umerge(free(Es), free_before(Pattern, After)).
