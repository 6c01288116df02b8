%% locker_ft for Concuerror, which needs runs that end: each client takes the lock once, and one is killed.
-module(locker_round).

-export([three_clients/0]).

three_clients() ->
    {ok, Server} = locker_ft:start_link(),
    [{Victim, _} | _] = Clients = [spawn_monitor(locker_client, use_lock, [Server]) || _ <- [1, 2, 3]],
    exit(Victim, kill),
    [receive {'DOWN', Ref, _, _, _} -> ok end || {_, Ref} <- Clients],
    gen_server:stop(Server).
