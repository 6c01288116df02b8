%% What the demo shell starts and offers.
-module(demo).

-export([start/0, lockers/2, kill_client/0, stop_lockers/0]).

-spec start() -> ok.
start() ->
    _ = calc_server:start(0),
    io:format(
        "~ncalc_server is running on ~s. In another terminal, at the project's root:~n"
        "    build/monitor_cnode~n"
        "It reads the cookie from ~~/.erlang.cookie; erlang:get_cookie() shows it, for --cookie. Then try:~n"
        "    calc_server:add(1, 2).~n"
        "    calc_server:misbehave(wrong_sum).    % or wrong_client, double_reply, negative_total~n"
        "    calc_server:add(1, 2).~n"
        "For specs/locker: demo:lockers(locker_ft_evict, 8), then demo:kill_client().~n~n",
        [node()]).

%% Starts a lock server and clients that take the lock for ever, as fast as they can.
-spec lockers(module(), pos_integer()) -> pid().
lockers(Server, Clients) ->
    stop_lockers(),
    {ok, Supervisor} = locker_sup:start_link(Server, Clients),
    unlink(Supervisor),
    register(lockers, Supervisor),
    Supervisor.

-spec kill_client() -> pid().
kill_client() ->
    Clients = [Pid || {{client, _}, Pid, _, _} <- supervisor:which_children(lockers), is_pid(Pid)],
    Victim = lists:nth(rand:uniform(length(Clients)), Clients),
    exit(Victim, kill),
    Victim.

-spec stop_lockers() -> ok.
stop_lockers() ->
    try gen_server:stop(lockers)
    catch exit:_ -> ok
    end.
