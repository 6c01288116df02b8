%% `proc_lib' without crash reports or ancestors.
-module(mcn_otp_proc_lib).

-compile({no_auto_import, [spawn/1, spawn/3, spawn_link/1, spawn_link/3]}).

-export([spawn/1, spawn/3, spawn_link/1, spawn_link/3, start/3, start_link/3, init_ack/2, init_ack/1]).
-export([start_as/5]).

-spec spawn(function()) -> pid().
spawn(Fun) -> erlang:spawn(Fun).

-spec spawn(module(), atom(), [term()]) -> pid().
spawn(Module, Function, Arguments) -> erlang:spawn(Module, Function, Arguments).

-spec spawn_link(function()) -> pid().
spawn_link(Fun) -> erlang:spawn_link(Fun).

-spec spawn_link(module(), atom(), [term()]) -> pid().
spawn_link(Module, Function, Arguments) -> erlang:spawn_link(Module, Function, Arguments).

-spec start(module(), atom(), [term()]) -> term().
start(Module, Function, Arguments) -> start_function(monitor, Module, Function, Arguments).

-spec start_link(module(), atom(), [term()]) -> term().
start_link(Module, Function, Arguments) -> start_function(link, Module, Function, Arguments).

-spec start_function(link | monitor, module(), atom(), [term()]) -> term().
start_function(Tie, Module, Function, Arguments) ->
    Parent = self(),
    Run = fun() -> put('$ancestors', [Parent]), apply(Module, Function, Arguments) end,
    start_as(Tie, Run, {Module, Function, Arguments}, [], infinity).

-spec start_as(link | monitor, fun(() -> term()), {module(), atom(), [term()]}, atom() | [], timeout()) -> term().
start_as(link, Fun, Signature, Name, Timeout) ->
    await(mcn_runtime:spawn_as(Fun, Signature, Name, [link]), none, Timeout);
start_as(monitor, Fun, Signature, Name, Timeout) ->
    {Pid, Ref} = mcn_runtime:spawn_as(Fun, Signature, Name, [monitor]),
    Result = await(Pid, Ref, Timeout),
    demonitor(Ref, [flush]),
    Result.

-spec await(pid(), reference() | none, timeout()) -> term().
await(Pid, Ref, Timeout) ->
    receive
        {ack, Pid, Result} -> Result;
        {'EXIT', Pid, Reason} when Ref =:= none -> {error, Reason};
        {'DOWN', Ref, process, Pid, Reason} -> {error, Reason}
    after Timeout ->
        unlink(Pid),
        exit(Pid, kill),
        receive {'EXIT', Pid, _} -> ok after 0 -> ok end,
        {error, timeout}
    end.

-spec init_ack(term()) -> ok.
init_ack(Result) -> init_ack(hd(get('$ancestors')), Result).

-spec init_ack(pid(), term()) -> ok.
init_ack(Parent, Result) ->
    Parent ! {ack, self(), Result},
    ok.
