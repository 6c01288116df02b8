%% Two clients share one poolboy worker for ever. The first checks it in as often as it is told.
-module(pool_client).
-behaviour(gen_server).

-export([start/2, run/2]).
-export([start_link/1, init/1, handle_call/3, handle_cast/2]).

start(CheckIns, Timeout) ->
    {ok, Pool} = poolboy:start_link([{worker_module, ?MODULE}, {size, 1}, {max_overflow, 0}], []),
    [spawn(?MODULE, run, [Pool, {Count, Timeout}]) || Count <- [CheckIns, 1]].

run(Pool, {CheckIns, Timeout} = Habits) ->
    Worker = poolboy:checkout(Pool, true, Timeout),
    done = gen_server:call(Worker, work, infinity),
    [poolboy:checkin(Pool, Worker) || _ <- lists:seq(1, CheckIns)],
    run(Pool, Habits).

start_link(_) -> gen_server:start_link(?MODULE, [], []).

init([]) -> {ok, idle}.

handle_call(work, _, idle) -> {reply, done, idle}.

handle_cast(_, idle) -> {noreply, idle}.
