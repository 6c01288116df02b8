%% An optional parse transform. In a module that is compiled with it, `P ? Msg` means that a receive took
%% Msg, not that it reached the mailbox.
%%
%% Each clause first calls a cheap function of stdlib, which the shim traces. So the module needs nothing of
%% ours when it runs, and reloading it loses no trace pattern.
-module(monitor_cnode_receive).

-export([parse_transform/2]).

-include("monitor_cnode.hrl").

-spec parse_transform([erl_parse:abstract_form()], [term()]) -> [erl_parse:abstract_form()].
parse_transform(Forms, _Options) ->
    case lists:mapfoldl(fun form/2, 0, Forms) of
        {_, 0} -> Forms;
        {Changed, _} -> lists:flatmap(fun add_marker/1, Changed)
    end.

-spec add_marker(tuple()) -> [tuple()].
add_marker({attribute, Anno, module, _} = Module) ->
    [Module, {attribute, Anno, export, [{?TRANSFORM_MARKER, 0}]}];
add_marker({eof, Location} = End) ->
    Anno = erl_anno:set_generated(true, erl_anno:new(Location)),
    Type = {type, Anno, 'fun', [{type, Anno, product, []}, {atom, Anno, true}]},
    [{attribute, Anno, spec, {{?TRANSFORM_MARKER, 0}, [Type]}},
     {function, Anno, ?TRANSFORM_MARKER, 0, [{clause, Anno, [], [], [{atom, Anno, true}]}]},
     End];
add_marker(Form) ->
    [Form].

-spec form(tuple(), non_neg_integer()) -> {tuple(), non_neg_integer()}.
form(Form, Count) when element(1, Form) =:= function -> walk(Form, Count);
form(Form, Count) -> {Form, Count}.

%% Count numbers the new variables.
-spec walk(term(), non_neg_integer()) -> {term(), non_neg_integer()}.
walk({'receive', Anno, Clauses}, Count) ->
    {Reporting, Next} = lists:mapfoldl(fun clause/2, Count, Clauses),
    {{'receive', Anno, Reporting}, Next};
walk({'receive', Anno, Clauses, Timeout, After}, Count) ->
    {[{'receive', _, Reporting}, Body], Next} = walk([{'receive', Anno, Clauses}, After], Count),
    {{'receive', Anno, Reporting, Timeout, [report(Anno, monitor_cnode_expired, {atom, Anno, timeout}) | Body]}, Next};
walk(Node, Count) when is_tuple(Node) ->
    {Parts, Next} = walk(tuple_to_list(Node), Count),
    {list_to_tuple(Parts), Next};
walk(Nodes, Count) when is_list(Nodes) ->
    lists:mapfoldl(fun walk/2, Count, Nodes);
walk(Leaf, Count) ->
    {Leaf, Count}.

-spec clause(tuple(), non_neg_integer()) -> {tuple(), non_neg_integer()}.
clause({clause, Anno, [Pattern], Guard, Body}, Count) ->
    Message = {var, Anno, list_to_atom("Taken@" ++ integer_to_list(Count))},
    {Inner, Next} = walk(Body, Count + 1),
    {{clause, Anno, [{match, Anno, Pattern, Message}], Guard, [report(Anno, monitor_cnode_taken, Message) | Inner]}, Next}.

-spec report(erl_anno:anno(), atom(), tuple()) -> tuple().
report(Anno, What, Message) ->
    {Module, Function, 2} = ?TAKEN_HOOK,
    Call = {call, Anno, {remote, Anno, {atom, Anno, Module}, {atom, Anno, Function}}, [{atom, Anno, What}, Message]},
    {match, Anno, {var, Anno, '_'}, Call}.
