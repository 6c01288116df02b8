%% The parts of the language, and of a process's life, that are shortest in Erlang.
-module(mcn_runtime).

-export([start/0, spawn_as/4, caught/2, exit_reason/2, match_fail/1, wait/1, local/1]).

%% The first process. It outlives what it starts, as a shell would.
-spec start() -> no_return().
start() ->
    _ = process_flag(trap_exit, true),
    try
        mcn_start:run()
    catch
        Class:Reason -> mcn_kernel:start_failed({Class, Reason})
    end,
    discard().

-spec discard() -> no_return().
discard() -> receive _ -> discard() end.

-spec spawn_as(fun(() -> term()), {module(), atom(), [term()]}, atom() | [], [term()]) ->
          pid() | {pid(), reference()}.
spawn_as(Fun, Signature, Name, Options) ->
    Ref = lists:member(monitor, Options) andalso make_ref(),
    [mcn_kernel:unsupported({spawn_opt, Option}) || {monitor, _} = Option <- Options],
    Pid = mcn_kernel:spawn_process(life(Fun), Signature, Name, lists:member(link, Options), Ref),
    case Ref of
        false -> Pid;
        _ -> {Pid, Ref}
    end.

-dialyzer({no_return, life/1}).
-spec life(fun(() -> term())) -> fun(() -> no_return()).
life(Fun) ->
    fun() -> mcn_kernel:exit_process(try Fun() of _ -> normal catch Class:Reason -> exit_reason(Class, Reason) end) end.

-spec exit_reason(error | exit | throw, term()) -> term().
exit_reason(exit, Reason) -> Reason;
exit_reason(error, Reason) -> {Reason, []};
exit_reason(throw, Value) -> {{nocatch, Value}, []}.

-spec caught(error | exit | throw, term()) -> term().
caught(throw, Value) -> Value;
caught(Class, Reason) -> {'EXIT', exit_reason(Class, Reason)}.

-spec match_fail(term()) -> no_return().
match_fail(Reason) when element(1, Reason) =:= function_clause -> error(function_clause);
match_fail(Reason) -> error(Reason).

-spec wait(term()) -> true.
wait(Time) when Time =:= infinity; is_integer(Time), Time >= 0 -> mcn_kernel:expire(Time);
wait(_) -> error(timeout_value).

%% There is one node.
-spec local(term()) -> pid() | atom().
local(Process) when is_pid(Process); is_atom(Process) -> Process;
local({Name, Node}) when is_atom(Name), Node =:= node() -> Name;
local(Other) when is_tuple(Other) -> mcn_kernel:unsupported({process, Other});
local(_) -> error(badarg).
