%% Clients for calc_server. They run on the watched node.
-module(calc_load).
-compile([export_all, nowarn_export_all]).

%% One server's whole life, with Clients that each keep Depth requests open.
run(Bug, Clients, Depth, Requests) ->
    case Bug of none -> calc_server:behave(); _ -> calc_server:misbehave(Bug) end,
    Server = spawn(calc_server, loop, [0]),
    %% A server that answers the wrong client is not waited for.
    Patient = Bug =/= wrong_client,
    live:wait_for([spawn(fun() -> rounds(Server, Depth, Requests div Depth, Patient) end) || _ <- lists:seq(1, Clients)]),
    live:wait_for([Server, spawn(fun() -> Server ! {self(), stp} end)]),
    Server.

rounds(_, _, 0, _) ->
    ok;
rounds(Server, Depth, Left, Patient) ->
    [Server ! {self(), {add, rand:uniform(1000), rand:uniform(1000)}} || _ <- lists:seq(1, Depth)],
    [receive {ok, _} -> ok end || Patient, _ <- lists:seq(1, Depth)],
    rounds(Server, Depth, Left - 1, Patient).

%% Clients that go on until they are killed.
busy(Server, Clients, Depth) -> [spawn(fun() -> rounds(Server, Depth, -1, true) end) || _ <- lists:seq(1, Clients)].

%% Plants a wrong sum in fresh servers until the monitor reports one. Runs on the test's node.
catches_a_bug(Node, Monitor) ->
    Seen = length(live:violations(live:lines(Monitor))),
    live:until(fun() ->
        live:on(Node, fun() ->
            Server = spawn(calc_server, loop, [0]),
            calc_server:misbehave(wrong_sum),
            calc_server:request(Server, {add, 1, 2}),
            calc_server:behave(),
            calc_server:request(Server, stp)
        end),
        length(live:violations(live:lines(Monitor))) > Seen
    end).
