%% Other tracing tools on the same node. From OTP 27 each has its own session; before that they share.
-module(neighbour_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, watch/2, stop/1, violations/1, gaps/1, start_node/0]).

spec() -> {text, "with subject:loop(_) monitor never [_ ? bad] and never [_:_ ! bad]."}.
shared(Node) -> live:release(Node) < 27.
other_tool() -> Pid = spawn(timer, sleep, [infinity]), register(other_tool, Pid), Pid.
its_events() -> length(element(2, process_info(whereis(other_tool), messages))).

refused(Node, Cause) ->
    Monitor = live:start(live:arguments(Node, [spec()])),
    ?assertEqual({3, []}, live:finish(Monitor)),
    ?assertMatch({match, _}, re:run(live:log(Monitor), Cause)).

catches(Node, Monitor, Pid) ->
    Seen = length(violations(live:lines(Monitor))),
    live:until(fun() -> on(Node, fun() -> subject:tell(list_to_pid(Pid), bad) end), length(violations(live:lines(Monitor))) > Seen end).

check_a_second_monitor() ->
    Node = start_node(),
    Pid = on(Node, fun subject:start/0),
    First = watch(Node, [spec()]),
    case shared(Node) of
        true -> refused(Node, "another monitor_cnode is tracing new processes");
        false -> Second = watch(Node, [spec()]), catches(Node, Second, Pid), stop(Second)
    end,
    catches(Node, First, Pid),
    ?assertEqual([], gaps(live:lines(First))).

check_a_tool_that_traces_new_processes_or_has_a_pattern_keeps_them() ->
    Node = start_node(),
    Try = fun(Cause) -> case shared(Node) of true -> refused(Node, Cause); false -> stop(watch(Node, [spec()])) end end,
    Tool = on(Node, fun() -> erlang:trace(new_processes, true, [procs, {tracer, other_tool()}]), whereis(other_tool) end),
    Try("another tool .* is tracing new processes"),
    ?assertEqual({tracer, Tool}, on(Node, fun() -> erlang:trace_info(new_processes, tracer) end)),
    Pattern = [{['_', x], [], []}],
    on(Node, fun() -> erlang:trace(all, false, [all]), erlang:trace_pattern(send, Pattern, []) end),
    Try("another tool has a trace pattern on send"),
    ?assertEqual({match_spec, Pattern}, on(Node, fun() -> erlang:trace_info(send, match_spec) end)).

check_a_process_that_another_tool_traces_is_left_to_it() ->
    Node = start_node(),
    [Theirs, Ours] = on(Node, fun() -> Pid = subject:start(), erlang:trace(Pid, true, [send, {tracer, other_tool()}]), [Pid, subject:start()] end),
    Monitor = watch(Node, [spec()]),
    catches(Node, Monitor, Ours),
    ?assertEqual([Theirs || shared(Node)], [Pid || #{reason := "conflict", pid := Pid} <- live:lines(Monitor)]),
    %% Our filters would let none of these sends through.
    on(Node, fun() -> [subject:tell(list_to_pid(Theirs), hello) || _ <- lists:seq(1, 100)], live:until(fun() -> its_events() =:= 100 end) end),
    stop(Monitor),
    ?assertEqual({flags, [send]}, on(Node, fun() -> erlang:trace_info(list_to_pid(Theirs), flags) end)),
    Again = watch(Node, [spec()]),
    on(Node, fun() -> exit(whereis(other_tool), kill) end),
    catches(Node, Again, Theirs).

check_tracing_that_is_cleared_is_a_gap_and_comes_back() ->
    [begin
         Node = start_node(),
         Spec = "with subject:loop(_) monitor never [_ ? bad] and every [_ ? ping] expect [_ calls lists:seq(_, _)] within 500ms.",
         Pid = on(Node, fun subject:start/0),
         Monitor = watch(Node, [{text, Spec}]),
         on(Node, fun() -> Clear(list_to_pid(Pid)), list_to_pid(Pid) ! ping, subject:run(list_to_pid(Pid), fun() -> lists:seq(1, 2) end) end),
         {Microseconds, _} = timer:tc(fun() -> shared(Node) andalso live:await(Monitor, #{reason => "cleared"}), catches(Node, Monitor, Pid) end),
         live:measured("checking again after ~b ms", [Microseconds div 1000]),
         {_, Lines} = stop(Monitor),
         ?assertEqual({[], shared(Node)}, {live:select(Lines, #{cause => "deadline"}), gaps(Lines) =/= []})
     end || Clear <- [fun(_) -> erlang:trace(all, false, [all]) end, fun(Pid) -> erlang:trace(Pid, false, [all]) end,
                      fun(Pid) -> erlang:trace(Pid, false, [call]) end,
                      fun(_) -> erlang:trace_pattern({'_', '_', '_'}, false, [local]) end]].
