%% locker_ft with a faulty handle_info: after any client's death it
%% answers the head of the queue, even if that call was answered before.
-module(locker_ft_bug).
-behaviour(gen_server).

-export([start_link/0]).
-export([init/1, handle_call/3, handle_cast/2, handle_info/2]).

-type queue() :: [gen_server:from()].

-spec start_link() -> gen_server:start_ret().
start_link() ->
    gen_server:start_link({local, ?MODULE}, ?MODULE, [], []).

-spec init([]) -> {ok, queue()}.
init([]) ->
    process_flag(trap_exit, true),
    {ok, []}.

-spec handle_call(request | release, gen_server:from(), queue()) ->
    {reply, ok | done, queue()} | {noreply, queue()}.
handle_call(request, {Pid, _Tag} = From, Queue) ->
    %% If Pid is already dead this queues {'EXIT', Pid, noproc}.
    link(Pid),
    case Queue of
        [] -> {reply, ok, [From]};
        _ -> {noreply, Queue ++ [From]}
    end;
handle_call(release, _From, [_Holder | Waiting]) ->
    grant(Waiting),
    {reply, done, Waiting}.

-spec handle_cast(term(), queue()) -> {noreply, queue()}.
handle_cast(_Msg, Queue) ->
    {noreply, Queue}.

-spec handle_info({'EXIT', pid(), term()}, queue()) -> {noreply, queue()}.
handle_info({'EXIT', Pid, _Reason}, Queue) ->
    Rest = remove(Pid, Queue),
    grant(Rest),
    {noreply, Rest}.

-spec remove(pid(), queue()) -> queue().
remove(Pid, Queue) ->
    [From || {P, _Tag} = From <- Queue, P =/= Pid].

-spec grant(queue()) -> ok.
grant([]) -> ok;
grant([Next | _]) -> gen_server:reply(Next, ok).
