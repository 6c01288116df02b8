%% --record, and replay of recordings and of growing logs.
-module(recording_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-include_lib("kernel/include/file.hrl").
-import(live, [on/2, watch/3, stop/1, violations/1, gaps/1]).

-define(PROMPT, {text, "property prompt with calc_server:loop(_) monitor every [_ ? ignored] expect [_:_ ! _] within 20ms."}).
-define(TOTAL, {text, "property total with calc_server:loop(_) monitor never [_:_ ! {bye, N} when N < 0]."}).

replay(Path, Specs) -> live:finish(live:start(["replay", "--json", "--trace", Path | lists:map(fun live:spec/1, Specs)])).

%% The exit status, standard output and standard error.
run(Args) -> run(Args, []).
run(Args, Env) ->
    Out = live:scratch(".out"),
    Monitor = live:start(Args, Env, ">" ++ Out),
    {Status, []} = live:finish(Monitor),
    {Status, read(Out), live:log(Monitor)}.

read(Path) -> binary_to_list(element(2, file:read_file(Path))).
has(Text, Part) -> string:find(Text, Part) =/= nomatch.
findings(Lines) -> [Line || #{type := Type} = Line <- Lines, Type =:= "verdict" orelse Type =:= "gap" orelse Type =:= "summary"].
fixture() -> live:root("test/live/version1.rec").

%% A late join, a wrong sum, a missed deadline, a gap, and a wrong sum after it.
record_eventful_run(Node, Path, Specs) ->
    on(Node, fun() -> calc_server:start(0) end),
    Monitor = watch(Node, Specs, ["--record", Path]),
    on(Node, fun() -> calc_load:run(none, 2, 2, 10), calc_server:misbehave(wrong_sum), calc_server:add(1, 2) end),
    on(Node, fun() -> calc_server ! ignored end),
    live:await(Monitor, #{cause => "deadline"}),
    on(Node, fun() -> [exit(Pid, kill) || Pid <- live:shim("tracer")] end),
    live:await(Monitor, #{topic => "resumed"}),
    live:joined(Monitor),
    on(Node, fun() -> calc_server:add(3, 4) end),
    stop(Monitor).

check_replay_gives_the_verdicts_deadlines_and_gaps_of_the_live_run() ->
    Path = live:scratch(".rec"),
    Specs = ["calc_server.hml", {path, live:spec(?PROMPT)}],
    {1, Live} = record_eventful_run(live:start_node(), Path, Specs),
    ?assertEqual({["sums", "prompt", "sums"], ["shim"]}, {[Name || {Name, _} <- violations(Live)], gaps(Live)}),
    {1, Replayed} = replay(Path, Specs),
    ?assertEqual(findings(Live), findings(Replayed)),
    {ok, #file_info{mode = Mode}} = file:read_file_info(Path),
    ?assertEqual(8#600, Mode band 8#777),
    {0, Text, _} = run(["replay", "--print", "--trace", Path]),
    ?assertNot(has(Text, "secret")),
    {1, FromText} = replay(live:file(".log", Text), Specs),
    Essence = fun(Lines) -> [maps:without([node, properties], Line) || Line <- findings(Lines)] end,
    ?assertEqual(Essence(Live), Essence(FromText)).

%% With FULL=1, this gives the figures in docs/recordings.md.
check_a_long_run_is_recorded_whole() ->
    Node = live:start_node(),
    Path = live:scratch(".rec"),
    Monitor = watch(Node, ["calc_server.hml"], ["--record", Path]),
    on(Node, fun() -> calc_load:run(none, 1, 1, live:scaled(20000, 500000)) end),
    {0, Live} = stop(Monitor),
    {Replaying, {0, Replayed}} = timer:tc(fun() -> replay(Path, ["calc_server.hml"]) end),
    ?assertEqual(findings(Live), findings(Replayed)),
    live:measured("~b events in ~b bytes, replayed in ~b ms", [map_get(events, lists:last(Live)), filelib:file_size(Path), Replaying div 1000]).

check_a_version_1_file_still_replays() ->
    {1, Lines} = replay(fixture(), ["calc_server.hml", ?PROMPT]),
    ?assertMatch([#{property := "sums", bindings := #{'Result' := "4"}, node := "calc@127.0.0.1"},
                  #{property := "prompt", cause := "deadline"}, #{property := "sums", bindings := #{'Result' := "8"}}],
                 live:select(Lines, #{verdict => "no"})),
    ?assertEqual(["shim"], gaps(Lines)).

check_a_property_that_needs_more_than_was_recorded_is_never_a_pass() ->
    Node = live:start_node(),
    Path = live:scratch(".rec"),
    on(Node, fun() -> calc_server:start(0) end),
    Monitor = watch(Node, [?TOTAL], ["--record", Path]),
    on(Node, fun() -> calc_load:run(wrong_sum, 1, 1, 1) end),
    {0, _} = stop(Monitor),
    ?assertMatch({0, _}, replay(Path, [?TOTAL])),
    %% The live property looked at no sum.
    ?assertMatch({1, _}, replay(Path, [{text, "with calc_server:loop(_) monitor every [_ ? {_, {add, A, B}}] never [_:_ ! {ok, R} when R =/= A + B]."}])),
    [begin
         {Status, Lines} = replay(Path, [?TOTAL, {text, "property more " ++ Property}]),
         [#{reason := "unrecorded", property := "more", message := Message}] = live:select(Lines, #{type => "gap"}),
         ?assertEqual({4, true}, {Status, has(Message, Missing)})
     end || {Property, Missing} <- [
        {"with other:loop() monitor never [_ ? _].", "messages of other:loop/0"},
        {"with _:loop(_) monitor never [_ ? bad].", "messages of _:loop/1"},
        {"with name calc_server monitor never [_ ? bad].", "messages of name calc_server"},
        {"with calc_server:loop(_) monitor never [cast(_, _)].", "OTP events"},
        {"with calc_server:loop(_) monitor never [_ calls calc_server:reply(_, _)].", "calls to calc_server:reply/2"},
        {"with calc_server:loop(_) monitor every [_ ? _] expect [_:_ ! _] within 1ms.", "times and order"},
        {"across calc_server:loop(_) monitor never [_ ? bad].", "times and order"},
        {"resumable with calc_server:loop(_) monitor max(X(N = 0). and([_ ? bad when N > 0]ff, [else]X(N + 1))).", "idle moment"}]].

check_a_cut_or_damaged_file_reads_up_to_its_last_whole_block() ->
    Bytes = read(fixture()),
    Replay = fun(Changed) ->
        Path = live:scratch(".rec"),
        ok = file:write_file(Path, Changed),
        replay(Path, ["calc_server.hml"])
    end,
    {Most, [Last]} = lists:split(length(Bytes) - 1, Bytes),
    [begin
         {1, Lines} = Replay(Changed),
         ?assertMatch({[{"sums", _} | _], "truncated"}, {violations(Lines), lists:last(gaps(Lines))})
     end || Changed <- [Most, Most ++ [Last bxor 1], Bytes ++ Bytes]],
    [begin
         {Status, Lines} = Replay(lists:sublist(Bytes, Size)),
         ?assertMatch({true, "truncated"}, {Status =:= 1 orelse Status =:= 4, lists:last(gaps(Lines))})
     end || Size <- lists:seq(1, length(Bytes) - 1, 97)],
    ?assertEqual({2, []}, Replay(lists:sublist(Bytes, 7) ++ [2 | lists:nthtail(8, Bytes)])).

check_a_killed_monitor_leaves_its_violation_and_is_not_overwritten() ->
    Node = live:start_node(),
    Path = live:scratch(".rec"),
    Monitor = watch(Node, [?TOTAL], ["--record", Path]),
    on(Node, fun() -> calc_load:run(negative_total, 1, 1, 1) end),
    live:until(fun() -> element(1, replay(Path, [?TOTAL])) =:= 1 end),
    live:kill(Monitor, "KILL"),
    live:finish(Monitor),
    Before = read(Path),
    {2, "", Error} = run(live:arguments(Node, [?TOTAL]) ++ ["--record", Path]),
    ?assertEqual({true, Before}, {has(Error, "never overwrites"), read(Path)}),
    {1, Lines} = replay(Path, [?TOTAL]),
    ?assertEqual(["truncated"], gaps(Lines)).

check_a_full_disk_is_a_gap_and_checking_goes_on() ->
    Node = live:start_node(),
    Path = live:scratch(".rec"),
    Monitor = watch(Node, ["calc_server.hml"], ["--record", Path]),
    "" = os:cmd(lists:concat(["prlimit --fsize=4096 --pid ", live:os_pid(Monitor)])),
    on(Node, fun() -> calc_load:run(none, 1, 1, 5000) end),
    live:await(Monitor, #{type => "gap", reason => "recording"}),
    on(Node, fun() -> calc_load:run(wrong_sum, 1, 1, 1) end),
    {1, Live} = stop(Monitor),
    ?assertMatch(#{gaps := 1}, lists:last(Live)),
    {4, Replayed} = replay(Path, ["calc_server.hml"]),
    ?assertEqual(["truncated"], gaps(Replayed)).

check_follow_waits_for_whole_lines_of_a_growing_log() ->
    Log = live:file(".log", "init(<0.9.0>,<0.1.0>,{calc_server,loop,[0]})\nsend(<0.9.0>,c,{bye,-1})\nsend(<0.9.0>,c,{by"),
    Follow = fun() ->
        Monitor = live:start(["replay", "--json", "--follow", "--trace", Log, live:spec(?TOTAL)]),
        live:await(Monitor, #{verdict => "no", event => 2}),
        Monitor
    end,
    First = Follow(),
    ok = file:write_file(Log, "e,-2})\nsend(<0.9", [append]),
    live:await(First, #{verdict => "no", event => 3}),
    {1, Lines} = stop(First),
    ?assertMatch(#{violations := 2, gaps := 0}, lists:last(Lines)),
    Second = Follow(),
    ok = file:write_file(Log, ""),
    {1, Cut} = live:finish(Second),
    ?assertEqual(["truncated"], gaps(Cut)).

check_a_terminal_gets_a_progress_bar() ->
    Command = lists:join(" ", [os:getenv("MONITOR"), "replay --trace", fixture(), live:spec(?TOTAL)]),
    [?assert(has(os:cmd(lists:flatten(["TERM=xterm script -qc '", Command, Redirection, "' /dev/null"])), "#] 100%"))
     || Redirection <- ["", " --json >/dev/null"]],
    ?assertNot(has(os:cmd(lists:flatten(Command)), "100%")).
