%% `gen_server' as of OTP 25, with the same messages, for local names, and without logging or debugging.
-module(mcn_otp_gen_server).

-export([start/3, start/4, start_link/3, start_link/4, stop/1, stop/3, call/2, call/3, cast/2, reply/2]).
-export([start_as/6]).

-type server() :: {Parent :: pid(), module()}.
-type name() :: none | tuple().
-type outcome() :: {ok, term()} | {failed, term()}.

-spec start(module(), term(), [term()]) -> term().
start(Module, Argument, Options) -> start(none, Module, Argument, Options).

-spec start(name(), module(), term(), [term()]) -> term().
start(Name, Module, Argument, Options) ->
    start_as(monitor, Name, Module, Argument, Options, {Module, init, [Argument]}).

-spec start_link(module(), term(), [term()]) -> term().
start_link(Module, Argument, Options) -> start_link(none, Module, Argument, Options).

-spec start_link(name(), module(), term(), [term()]) -> term().
start_link(Name, Module, Argument, Options) ->
    start_as(link, Name, Module, Argument, Options, {Module, init, [Argument]}).

-spec start_as(link | monitor, name(), module(), term(), [term()], {module(), init, [term()]}) -> term().
start_as(Tie, Wanted, Module, Argument, Options, Signature) ->
    Name = case Wanted of
               none -> [];
               {local, Local} -> Local;
               _ -> mcn_kernel:unsupported({name, Wanted})
           end,
    Timeout = hd([Time || {timeout, Time} <- Options] ++ [infinity]),
    Starter = self(),
    case Name =/= [] andalso whereis(Name) of
        Pid when is_pid(Pid) ->
            {error, {already_started, Pid}};
        _ ->
            Run = fun() -> init(Starter, Tie, Name, Module, Argument) end,
            mcn_otp_proc_lib:start_as(Tie, Run, Signature, Name, Timeout)
    end.

-spec stop(term()) -> ok.
stop(Server) -> stop(Server, normal, infinity).

-spec stop(term(), term(), timeout()) -> ok.
stop(Server, Reason, Timeout) ->
    Ref = monitor(process, Server),
    _ = mcn_kernel:send(Server, {system, {self(), Ref}, {terminate, Reason}}),
    receive
        {'DOWN', Ref, _, _, Reason} -> ok;
        {'DOWN', Ref, _, _, Other} -> exit(Other)
    after Timeout ->
        demonitor(Ref, [flush]),
        exit(timeout)
    end.

-spec call(term(), term()) -> term().
call(Server, Request) -> call(Server, Request, 5000, [Server, Request]).

-spec call(term(), term(), timeout()) -> term().
call(Server, Request, Timeout) -> call(Server, Request, Timeout, [Server, Request, Timeout]).

-spec call(term(), term(), timeout(), [term()]) -> term().
call(Server, Request, Timeout, Arguments) ->
    try mcn_otp_gen:call(Server, '$gen_call', Request, Timeout) of
        {ok, Reply} -> Reply
    catch
        exit:Reason -> exit({Reason, {gen_server, call, Arguments}})
    end.

-spec cast(term(), term()) -> ok.
cast(Server, Message) ->
    _ = mcn_runtime:local(Server),
    _ = mcn_kernel:send(Server, {'$gen_cast', Message}),
    ok.

-spec reply({pid(), term()}, term()) -> ok.
reply(From, Reply) -> mcn_otp_gen:reply(From, Reply).

-spec init(pid(), link | monitor, atom() | [], module(), term()) -> term().
init(Starter, Tie, Name, Module, Argument) ->
    Server = {case Tie of link -> Starter; monitor -> self() end, Module},
    case Name =:= [] orelse mcn_kernel:add_name(Name, self()) of
        true ->
            case callback(Module, init, [Argument]) of
                {ok, {ok, State}} -> begin_serving(Starter, Server, State, infinity);
                {ok, {ok, State, Next}} -> begin_serving(Starter, Server, State, Next);
                {ok, ignore} -> refuse(Starter, Name, ignore, normal);
                {ok, {stop, Reason}} -> refuse(Starter, Name, {error, Reason}, Reason);
                {ok, Bad} -> refuse(Starter, Name, {error, {bad_return_value, Bad}}, {bad_return_value, Bad});
                {failed, Reason} -> refuse(Starter, Name, {error, Reason}, Reason)
            end;
        false ->
            proc_lib:init_ack(Starter, {error, {already_started, whereis(Name)}})
    end.

-spec begin_serving(pid(), server(), term(), term()) -> no_return().
begin_serving(Starter, Server, State, Next) ->
    proc_lib:init_ack(Starter, {ok, self()}),
    loop(Server, State, Next).

-spec refuse(pid(), atom() | [], term(), term()) -> no_return().
refuse(Starter, Name, Result, Reason) ->
    _ = Name =:= [] orelse mcn_kernel:remove_name(Name),
    proc_lib:init_ack(Starter, Result),
    exit(Reason).

-spec callback(module(), atom(), [term()]) -> outcome().
callback(Module, Function, Arguments) ->
    try
        {ok, apply(Module, Function, Arguments)}
    catch
        throw:Result -> {ok, Result};
        Class:Reason -> {failed, mcn_runtime:exit_reason(Class, Reason)}
    end.

-spec loop(server(), term(), term()) -> no_return().
loop({_, Module} = Server, State, {continue, Continuation}) ->
    proceed(callback(Module, handle_continue, [Continuation, State]), Server, State);
loop(Server, State, hibernate) ->
    loop(Server, State, infinity);
loop(Server, State, Timeout) ->
    handle(receive Message -> Message after Timeout -> timeout end, Server, State).

-spec handle(term(), server(), term()) -> no_return().
handle({'EXIT', Parent, Reason}, {Parent, _} = Server, State) ->
    exit(terminate(Reason, Server, State));
handle({system, _, {terminate, Reason}}, Server, State) ->
    exit(terminate(Reason, Server, State));
handle({'$gen_call', {Client, Tag} = From, Request}, {_, Module} = Server, State) ->
    mcn_kernel:handles_call(Request, Client, Tag),
    case callback(Module, handle_call, [Request, From, State]) of
        {ok, {reply, Reply, New}} ->
            reply(From, Reply),
            loop(Server, New, infinity);
        {ok, {reply, Reply, New, Next}} ->
            reply(From, Reply),
            loop(Server, New, Next);
        {ok, {stop, Reason, Reply, New}} ->
            Final = terminate(Reason, Server, New),
            reply(From, Reply),
            exit(Final);
        Other ->
            proceed(Other, Server, State)
    end;
handle({'$gen_cast', Message}, {_, Module} = Server, State) ->
    mcn_kernel:handles_cast(Message),
    proceed(callback(Module, handle_cast, [Message, State]), Server, State);
handle(Message, {_, Module} = Server, State) ->
    case erlang:function_exported(Module, handle_info, 2) of
        true ->
            mcn_kernel:handles_info(Message),
            proceed(callback(Module, handle_info, [Message, State]), Server, State);
        false ->
            loop(Server, State, infinity)
    end.

-spec proceed(outcome(), server(), term()) -> no_return().
proceed({ok, {noreply, New}}, Server, _) -> loop(Server, New, infinity);
proceed({ok, {noreply, New, Next}}, Server, _) -> loop(Server, New, Next);
proceed({ok, {stop, Reason, New}}, Server, _) -> exit(terminate(Reason, Server, New));
proceed({ok, Bad}, Server, State) -> exit(terminate({bad_return_value, Bad}, Server, State));
proceed({failed, Reason}, Server, State) -> exit(terminate(Reason, Server, State)).

%% The reason to exit with.
-spec terminate(term(), server(), term()) -> term().
terminate(Reason, {_, Module}, State) ->
    case erlang:function_exported(Module, terminate, 2) andalso callback(Module, terminate, [Reason, State]) of
        {failed, Other} -> Other;
        _ -> Reason
    end.
