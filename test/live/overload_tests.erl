%% More than can be checked. The shim stays within its budget, raises no false alarm, and recovers.
-module(overload_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, watch/2, stop/1, violations/1, gaps/1, start_node/0]).

-define(BUDGET, (64 bsl 20)).

%% Needs every message of the subjects, whole: the VM cannot filter by this guard.
greedy() -> {text, "property greedy with subject:loop(_) | subject:once(_, _) monitor"
                   " never [_ ? M when [bad] -- [M] =:= []] and never [_:_ ! M when [bad] -- [M] =:= []]."}.

%% The shim's heaps and mailboxes, and the batches that wait in the keeper.
shim_bytes(Keeper) ->
    {links, Crew} = process_info(Keeper, links),
    {binary, Batches} = process_info(Keeper, binary),
    lists:sum([Bytes || Pid <- [Keeper | Crew], node(Pid) =:= node(), {memory, Bytes} <- [process_info(Pid, memory)]])
        + lists:sum([Size || {_, Size, _} <- lists:ukeysort(1, Batches)]).

gauge(Keeper, Samples, Longest) ->
    Before = erlang:monotonic_time(millisecond),
    receive
        {peak, From} -> From ! {lists:sort([0 | Samples]), Longest}
    after 5 ->
        Late = erlang:monotonic_time(millisecond) - Before,
        gauge(Keeper, [try shim_bytes(Keeper) catch _:_ -> 0 end | Samples], max(Longest, Late))
    end.

%% Runs Load on this side, and returns the monitor's lines up to its end.
survives(Load) ->
    Node = start_node(),
    Monitor = watch(Node, ["calc_server.hml", greedy()]),
    on(Node, fun() -> [Keeper] = live:shim("keeper"), register(gauge, spawn(fun() -> gauge(Keeper, [], 0) end)) end),
    Load(Node, Monitor),
    {Samples, Longest} = on(Node, fun() -> gauge ! {peak, self()}, receive Result -> Result end end),
    Lines = live:lines(Monitor),
    live:measured("shim at most ~b MB, node's longest stall ~b ms, gaps ~0p", [lists:last(Samples) bsr 20, Longest, count(gaps(Lines))]),
    %% While the operating system keeps a scheduler from running, nothing can hold the budget.
    ?assert(length([Bytes || Bytes <- Samples, Bytes > ?BUDGET]) =< 3 + length(Samples) div 20),
    calc_load:catches_a_bug(Node, Monitor),
    {1, All} = stop(Monitor),
    ?assertEqual(["sums"], lists:usort([Property || {Property, _} <- violations(All)])),
    All.

count(Items) -> [{Item, length([x || Other <- Items, Other =:= Item])} || Item <- lists:usort(Items)].

%% Keeps the processes that Start returns running for a while.
run_for(Node, Milliseconds, Start) ->
    on(Node, fun() -> Pids = Start(), timer:sleep(Milliseconds), [exit(Pid, kill) || Pid <- Pids], live:wait_for(Pids), ok end).

full_load() -> lists:append([[Server | calc_load:busy(Server, 4, 1)] || _ <- lists:seq(1, 4), Server <- [spawn(calc_server, loop, [0])]]).

check_the_monitor_stopped_under_full_load() ->
    Lines = survives(fun(Node, Monitor) ->
        live:kill(Monitor, "STOP"),
        run_for(Node, live:scaled(1000, 60000), fun full_load/0),
        %% However slow this machine is, more than the budget comes.
        on(Node, fun() -> Pid = subject:start(), [subject:tell(Pid, lists:seq(1000, 1200)) || _ <- lists:seq(1, 80000)], ok end),
        %% After half a minute of silence the shim leaves.
        live:scaled(true, false) orelse ?assertEqual([], live:footprint(Node)),
        live:kill(Monitor, "CONT"),
        live:await(Monitor, #{type => "gap"})
    end),
    ?assertNotEqual([], gaps(Lines)).

talk_to_itself() ->
    Pid = subject:start(),
    Pid ! {run, self(), fun Loop() -> self() ! lists:seq(1, 20), receive _ -> Loop() end end},
    [Pid].

check_a_process_that_messages_itself() ->
    survives(fun(Node, _) -> run_for(Node, live:scaled(1500, 10000), fun talk_to_itself/0) end).

check_the_noisiest_is_shed_first_and_adopted_again() ->
    Node = start_node(),
    Monitor = live:watch(Node, [greedy()], ["--node-memory", "16MB"]),
    [Quiet, Noisy] = on(Node, fun() -> [subject:start(), subject:start()] end),
    live:kill(Monitor, "STOP"),
    on(Node, fun() ->
        [begin subject:tell(list_to_pid(Noisy), lists:seq(1000, 1200)), N rem 50 =:= 0 andalso begin list_to_pid(Quiet) ! hello, timer:sleep(1) end end
         || N <- lists:seq(1, 10000)],
        subject:tell(list_to_pid(Quiet), bad)
    end),
    live:kill(Monitor, "CONT"),
    live:await(Monitor, #{verdict => "no", pid => Quiet, late => false}),
    ?assertEqual([{"overload", Noisy}], [{Reason, Pid} || #{type := "gap", reason := Reason, pid := Pid} <- live:lines(Monitor)]),
    neighbour_tests:catches(Node, Monitor, Noisy).

huge(Make) ->
    fun(Node, _) ->
        on(Node, fun() -> Pid = subject:start(), [subject:tell(Pid, Make(N)) || N <- lists:seq(1, live:scaled(15, 200))], ok end)
    end.

check_50_mb_binaries() ->
    ?assert(lists:member("oversized", gaps(survives(huge(fun(N) -> binary:copy(binary:copy(<<N>>, 1000), 50000) end))))).

check_million_element_lists() ->
    ?assertNotEqual([], gaps(survives(huge(fun(N) -> lists:duplicate(1000000, N) end)))).

check_a_huge_part_that_no_pattern_looks_at_is_no_gap() ->
    Node = start_node(),
    Monitor = watch(Node, [{text, "with subject:loop(_) monitor never [_ ? {bad, _}]."}]),
    on(Node, fun() -> subject:tell(subject:start(), {bad, binary:copy(<<"x">>, 50000000)}) end),
    {1, Lines} = stop(Monitor),
    ?assertEqual([], gaps(Lines)).

check_a_term_that_is_too_deep_is_a_gap_of_its_process_alone() ->
    Node = start_node(),
    Monitor = watch(Node, [greedy()]),
    Pid = on(Node, fun() -> subject:tell(subject:tell(subject:start(), lists:foldl(fun(_, Inner) -> {Inner} end, x, lists:seq(1, 100000))), bad) end),
    {1, Lines} = stop(Monitor),
    ?assertMatch([#{reason := "undecodable", pid := Pid}], live:select(Lines, #{type => "gap"})).

spawn_many(Node, Count, Spawn) ->
    on(Node, fun() -> [live:wait_for([Spawn() || _ <- lists:seq(1, 1000)]) || _ <- lists:seq(1, Count div 1000)], ok end).

check_short_lived_watched_workers() ->
    survives(fun(Node, _) -> spawn_many(Node, live:scaled(100000, 500000), fun() -> spawn(subject, once, [make_ref(), hello]) end) end).

check_unrelated_spawns() ->
    survives(fun(Node, _) -> spawn_many(Node, 100000, fun() -> spawn(fun() -> ok end) end) end).

check_joining_as_many_processes_as_the_budget_has_room_for_is_no_gap() ->
    Node = live:start_node(#{args => ["+P", "262144"]}),
    Last = on(Node, fun() -> lists:last([spawn(calc_server, loop, [0]) || _ <- lists:seq(1, 125000)]) end),
    Monitor = watch(Node, [{text, "with calc_server:loop(_) monitor [_ <- _, calc_server:loop(_)] max(X. and([_ ? bad] ff, [else] X))."}]),
    on(Node, fun() -> list_to_pid(Last) ! bad, ok end),
    live:await(Monitor, #{verdict => "no", pid => Last}),
    ?assertEqual([], gaps(element(2, stop(Monitor)))).

%% The tracer naps at low priority while the node is quiet, which is just when this comes.
check_a_burst_of_busy_processes_does_not_starve_the_tracer() ->
    Node = start_node(),
    Monitor = watch(Node, [greedy()]),
    on(Node, fun() ->
        Subject = subject:start(),
        Spin = fun Spin(0) -> ok; Spin(N) -> Spin(N - 1) end,
        Burst = fun() -> receive go -> [begin Subject ! {hello, N}, Spin(20000) end || N <- lists:seq(1, 10)] end end,
        [begin
             Pids = [spawn(Burst) || _ <- lists:seq(1, 3000)],
             subject:tell(Subject, hello),
             [Pid ! go || Pid <- Pids],
             live:wait_for(Pids)
         end || _ <- lists:seq(1, 3)],
        subject:tell(Subject, bad)
    end),
    {1, Lines} = stop(Monitor),
    ?assertEqual([], gaps(Lines)).

check_detaching_under_a_backlog() ->
    Node = start_node(),
    Monitor = watch(Node, ["calc_server.hml", greedy()]),
    live:kill(Monitor, "STOP"),
    on(Node, fun() -> full_load(), talk_to_itself(), [Keeper] = live:shim("keeper"), live:until(fun() -> shim_bytes(Keeper) > 16 bsl 20 end) end),
    live:kill(Monitor, "TERM"),
    live:kill(Monitor, "CONT"),
    {Microseconds, {_, Lines}} = timer:tc(fun() -> live:finish(Monitor) end),
    live:measured("exited after ~b ms", [Microseconds div 1000]),
    ?assertEqual([], violations(Lines)),
    fault_tests:clean(Node).
