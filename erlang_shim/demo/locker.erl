%% A FIFO lock server with no fault handling, after "Verifying Fault-Tolerant Erlang Programs"
%% by Benac Earle, Fredlund and Derrick.
%% The state is the queue of callers; its head holds the lock.
-module(locker).
-behaviour(gen_server).

-export([start_link/0]).
-export([init/1, handle_call/3, handle_cast/2]).

-type queue() :: [gen_server:from()].

-spec start_link() -> gen_server:start_ret().
start_link() ->
    gen_server:start_link({local, ?MODULE}, ?MODULE, [], []).

-spec init([]) -> {ok, queue()}.
init([]) ->
    {ok, []}.

-spec handle_call(request | release, gen_server:from(), queue()) ->
    {reply, ok | done, queue()} | {noreply, queue()}.
handle_call(request, From, []) ->
    {reply, ok, [From]};
handle_call(request, From, Queue) ->
    {noreply, Queue ++ [From]};
handle_call(release, _From, [_Holder | Waiting]) ->
    grant(Waiting),
    {reply, done, Waiting}.

-spec handle_cast(term(), queue()) -> {noreply, queue()}.
handle_cast(_Msg, Queue) ->
    {noreply, Queue}.

-spec grant(queue()) -> ok.
grant([]) -> ok;
grant([Next | _]) -> gen_server:reply(Next, ok).
