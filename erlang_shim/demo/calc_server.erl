%% A calculator process, which can be told to misbehave.
-module(calc_server).

-export([start/1, add/2, mul/2, stp/0, request/2, misbehave/1, behave/0]).
-export([loop/1]).

-type request() :: {add | mul, number(), number()} | stp.
-type bug() :: wrong_sum | wrong_client | double_reply | negative_total.

%% Starts a server whose request count is Total. The first one is registered as calc_server.
-spec start(integer()) -> pid().
start(Total) ->
    Server = spawn(?MODULE, loop, [Total]),
    _ = whereis(?MODULE) =:= undefined andalso register(?MODULE, Server),
    Server.

-spec add(number(), number()) -> {ok, number()} | no_reply.
add(A, B) -> request(?MODULE, {add, A, B}).

-spec mul(number(), number()) -> {ok, number()} | no_reply.
mul(A, B) -> request(?MODULE, {mul, A, B}).

-spec stp() -> {bye, integer()} | no_reply.
stp() -> request(?MODULE, stp).

%% Each request has a process of its own, so that a second reply cannot pass for the next one's.
-spec request(pid() | atom(), request()) -> {ok | bye, number()} | no_reply.
request(Server, Request) ->
    Caller = self(),
    {Client, Monitor} = spawn_monitor(fun() ->
        Server ! {self(), Request},
        Caller ! {self(), receive Reply -> Reply after 1000 -> no_reply end}
    end),
    receive
        {Client, Result} -> demonitor(Monitor, [flush]), Result;
        {'DOWN', Monitor, process, Client, _} -> error(not_running)
    end.

%% Plants a bug in every server. It is not a message, which the properties would see.
-spec misbehave(bug()) -> ok.
misbehave(Bug) when Bug =:= wrong_sum; Bug =:= wrong_client; Bug =:= double_reply; Bug =:= negative_total ->
    persistent_term:put(?MODULE, Bug).

-spec behave() -> ok.
behave() -> persistent_term:put(?MODULE, none).

-spec loop(integer()) -> ok.
loop(Total) ->
    receive
        {Client, {add, A, B}} ->
            reply(Client, {ok, unless(wrong_sum, A + B, A + B + 1)}),
            loop(Total + 1);
        {Client, {mul, A, B}} ->
            reply(Client, {ok, A * B}),
            loop(Total + 1);
        {Client, stp} ->
            reply(Client, {bye, unless(negative_total, Total, -1)})
    end.

-spec reply(pid(), {ok | bye, number()}) -> ok.
reply(Client, Reply) ->
    _ = case persistent_term:get(?MODULE, none) of
        wrong_client -> self() ! Reply;
        double_reply -> Client ! Reply, Client ! Reply;
        _ -> Client ! Reply
    end,
    ok.

-spec unless(bug(), number(), number()) -> number().
unless(Bug, Right, Wrong) ->
    case persistent_term:get(?MODULE, none) of
        Bug -> Wrong;
        _ -> Right
    end.
