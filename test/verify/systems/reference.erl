%% On a real node: prints the result of each exported function of arity 0, each run in a process of its own.
-module(reference).

-export([print/1]).

print([Name]) ->
    Module = list_to_atom(Name),
    logger:set_primary_config(level, none),
    io:format("~w", [[{Case, result(Module, Case)} || {Case, 0} <- Module:module_info(exports), Case =/= module_info]]),
    halt().

result(Module, Case) ->
    {_, Ref} = spawn_monitor(fun() -> put(await_rest, fun await_rest/0), exit({result, Module:Case()}) end),
    receive {'DOWN', Ref, _, _, Reason} -> {result, Result} = Reason, Result end.

%% Until no other process has run, or could run, between two looks.
await_rest() -> await_rest(none).

await_rest(Before) ->
    Now = [process_info(Pid, [status, reductions]) || Pid <- processes() -- [self()]],
    Busy = [Info || Info <- Now, not is_list(Info) orelse hd(Info) =/= {status, waiting}],
    erlang:yield(),
    Now =:= Before andalso Busy =:= [] orelse await_rest(Now).
