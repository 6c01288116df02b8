%% The borrowers that specs/poolboy selects, and their pool.
-module(pool_client).
-export([run/2, pool/1, start_link/1]).

run(_Pool, Fun) -> Fun().

pool(Size) -> element(2, poolboy:start([{worker_module, ?MODULE}, {size, Size}, {max_overflow, 0}])).

start_link(_) -> gen_server:start_link(subject, [], []).
