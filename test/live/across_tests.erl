%% The lockers, with clients that are killed at random.
-module(across_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, watch/2, stop/1, start_node/0]).

%% Eight clients, of which six are killed, each after some more rounds of the lock.
run(Server) ->
    Supervisor = demo:lockers(Server, 8),
    [catch begin
         [sys:get_state(Server) || _ <- lists:seq(1, rand:uniform(30))],
         demo:kill_client()
     end || _ <- lists:seq(1, 6)],
    catch sys:get_state(Server),
    Tree = [Pid || Pid <- processes(), process_info(Pid, initial_call) =:= {initial_call, {locker_client, loop, 1}}],
    demo:stop_lockers(),
    live:wait_for([Supervisor | Tree] ++ [Pid || Pid <- [whereis(Server)], is_pid(Pid)]).

violated(Lines) -> lists:usort([Property || {Property, _} <- live:violations(Lines)]).

correct_runs(Node, Runs) ->
    Monitor = watch(Node, ["locker/ft_mutex.hml", "locker/one_grant.hml", "invariants/progress.hml"]),
    [on(Node, fun() -> run(locker_ft) end) || _ <- lists:seq(1, Runs)],
    {_, Lines} = stop(Monitor),
    #{events := Events, gaps := Gaps} = lists:last(Lines),
    live:measured("~b runs, ~b events, ~b gaps", [Runs, Events, Gaps]),
    ?assertEqual([], violated(Lines)),
    ?assert(Events > 100 * Runs).

check_a_correct_locker_raises_no_alarm() ->
    correct_runs(start_node(), live:scaled(40, 200)).

check_nor_when_other_code_draws_from_the_same_counter() ->
    Node = start_node(),
    on(Node, fun() -> spawn(fun Draw() -> erlang:unique_integer([monotonic]), receive after 1 -> Draw() end end) end),
    correct_runs(Node, live:scaled(40, 200)).

check_attaching_to_running_lockers_raises_no_alarm() ->
    Node = start_node(),
    on(Node, fun() -> demo:lockers(locker_ft, 8) end),
    [begin
         {_, Lines} = live:finish(live:watch(Node, ["locker"], ["--duration", "30ms"])),
         ?assertEqual([], violated(Lines))
     end || _ <- lists:seq(1, live:scaled(5, 50))].

catches(Server, Property) ->
    Node = start_node(),
    Monitor = watch(Node, ["locker/" ++ Property ++ ".hml"]),
    live:until(fun() -> on(Node, fun() -> run(Server) end), violated(live:lines(Monitor)) =:= [Property] end),
    stop(Monitor),
    ?assertEqual([], live:footprint(Node)).

check_ft_mutex_catches_the_evicting_locker() -> catches(locker_ft_evict, "ft_mutex").
check_one_grant_catches_the_second_grant() -> catches(locker_ft_bug, "one_grant").
