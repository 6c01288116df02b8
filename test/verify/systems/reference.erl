%% On a real node: prints the result of each exported function of arity 0, each run in a process of its own.
-module(reference).

-export([print/1]).

print([Name]) ->
    Module = list_to_atom(Name),
    logger:set_primary_config(level, none),
    io:format("~w", [[{Case, result(Module, Case)} || {Case, 0} <- Module:module_info(exports), Case =/= module_info]]),
    halt().

result(Module, Case) ->
    {_, Ref} = spawn_monitor(fun() -> exit({result, Module:Case()}) end),
    receive {'DOWN', Ref, _, _, Reason} -> {result, Result} = Reason, Result end.
