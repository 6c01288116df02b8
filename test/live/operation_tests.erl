%% Reloading, settings, JUnit reports and running a command.
-module(operation_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, stop/1, violations/1, gaps/1]).
-import(recording_tests, [run/1, run/2, read/1, has/2]).

-define(TOTAL, "property total with calc_server:loop(_) monitor never [_:_ ! {bye, N} when N < 0].\n").
-define(ONCE, "property once with calc_server:loop(_) monitor every [_ ? {key, K}] never [_ ? {key, K}].\n").

calc_properties() -> read(live:spec("calc_server.hml")).

watch(Node, Text) -> watch(Node, Text, []).
watch(Node, Text, Args) ->
    Spec = live:file(".hml", Text),
    {live:watch(Node, [{path, Spec}], Args), Spec}.

reload(Watch, Text) -> reload(Watch, Text, "reloaded").
reload({Monitor, Spec}, Text, Topic) ->
    ok = file:write_file(Spec, Text),
    live:kill(Monitor, "HUP"),
    live:await(Monitor, #{topic => Topic}).

names(Lines) -> [Name || {Name, _} <- violations(Lines)].

check_reload_keeps_unchanged_instances_and_a_bad_file_changes_nothing() ->
    Node = live:start_node(),
    {Monitor, _} = Watch = watch(Node, [?TOTAL, ?ONCE]),
    Server = on(Node, fun() -> calc_server:start(0) ! {key, 1}, calc_load:run(negative_total, 1, 1, 1), whereis(calc_server) end),
    live:await(Monitor, #{property => "total", verdict => "no"}),
    reload(Watch, "with oops", "reload_failed"),
    ?assertMatch({match, _}, live:until(fun() -> Found = re:run(live:log(Monitor), "hml:1:\\d+: error"), Found =/= nomatch andalso Found end)),
    reload(Watch, ["property mul with calc_server:loop(_) monitor never [_:_ ! {ok, 6}].\n",
                   string:replace(?ONCE, " monitor ", "  % a comment\n monitor ")]),
    on(Node, fun() -> calc_server ! {key, 1}, calc_server:mul(2, 3), calc_load:run(negative_total, 1, 1, 1) end),
    {1, Lines} = stop(Monitor),
    ?assertMatch([#{property := "total"}, #{property := "once", pid := Server, late := false}, #{property := "mul", pid := Server, late := true}],
                 live:select(Lines, #{verdict => "no"})),
    ?assertMatch(#{violations := 3, gaps := 0}, lists:last(Lines)).

%% These properties count, so one event lost or repeated would be a false alarm.
check_reloads_under_load_lose_no_event() ->
    Node = live:start_node(),
    {Monitor, _} = Watch = watch(Node, calc_properties()),
    on(Node, fun() ->
        Server = calc_server:start(0),
        register(load, spawn(fun Load() ->
            receive stop -> ok after 1 -> calc_load:rounds(Server, 4, 10, true), Load() end
        end))
    end),
    Extras = ["with calc_server:loop(_) monitor never [_ ? {other, _}].",
              "with calc_server:loop(_) monitor never [_ calls calc_server:reply(_, nothing)].",
              "with calc_server:loop(_) monitor never [reply(_, _, _)].",
              "with name load monitor never [_ ? nothing].",
              "with calc_server:loop(_) monitor max(X. [_]X)."],
    [reload(Watch, [calc_properties(), "property extra ", Extra]) || _ <- lists:seq(1, live:scaled(2, 40)), Extra <- Extras],
    %% gen_statem was loaded while function calls were traced. Trimming it must spare our own pattern.
    live:release(Node) >= 27 orelse live:until(fun() -> on(Node, fun() -> erlang:trace_info({gen_statem, module_info, 0}, traced) end) =:= {traced, false} end),
    {bye, Served} = on(Node, fun() -> Load = whereis(load), Load ! stop, live:wait_for([Load]), calc_server:stp() end),
    {Status, Lines} = stop(Monitor),
    ?assertEqual({0, [], []}, {Status, gaps(Lines), live:select(Lines, #{type => "verdict"})}),
    [#{events := Events}] = live:select(map_get(properties, lists:last(Lines)), #{property => "sums"}),
    ?assertEqual(2 * Served + 4, Events),
    live:until(fun() -> live:footprint(Node) =:= [] end).

check_reload_traces_dropped_and_unselected_processes_in_new_ways() ->
    Node = live:start_node(),
    on(Node, fun() -> discover_tests:start_server() end),
    {Monitor, _} = Watch = watch(Node, "property brief with calc_server:loop(_) monitor [_ <- _, calc_server:loop(_)][_ ? bad]ff."),
    Server = on(Node, fun() -> calc_server:start(0), calc_server:add(1, 1), whereis(calc_server) end),
    live:await(Monitor, #{property => "brief", verdict => "end"}),
    reload(Watch, [calc_properties(),
                   "property function with calc_server:loop(_) monitor never [_ calls calc_server:reply(_, {ok, 4})].\n",
                   "property otp with discover_tests:init(_) monitor never [call(_, ping, _)].\n",
                   "property named with name echo monitor never [info(_, hello)]."]),
    live:joined(Monitor),
    on(Node, fun() -> calc_server:misbehave(wrong_sum), calc_server:add(1, 2), gen_server:call(echo, ping), echo ! hello end),
    live:await(Monitor, #{property => "named", verdict => "no"}),
    {1, Lines} = stop(Monitor),
    ?assertMatch({[{"function", Server}, {"named", _}, {"otp", _}, {"sums", Server}], []}, {lists:sort(violations(Lines)), gaps(Lines)}).

check_reload_keeps_deadlines_and_across_and_the_first_of_them_is_a_gap() ->
    Node = live:start_node(),
    Prompt = "property prompt with calc_server:loop(_) monitor every [_ ? ignored] expect [_:_ ! _] within 700ms.\n",
    Shared = "property shared across calc_server:loop(0) monitor every [_ ? {key, K}] never [_ ? {key, K}].\n",
    Path = live:scratch(".rec"),
    {Monitor, _} = Watch = watch(Node, ?TOTAL, ["--record", Path]),
    reload(Watch, [?TOTAL, Prompt, Shared]),
    ?assertEqual(["replan"], gaps(live:lines(Monitor))),
    on(Node, fun() -> calc_server:start(0) ! {key, 1}, calc_server ! ignored, calc_server:start(1) ! {key, 1} end),
    reload(Watch, [Shared, "property both across calc_server:loop(_) monitor never [_ ? {key, 1}].\n", Prompt]),
    on(Node, fun() -> calc_server:start(0) ! {key, 1} end),
    live:until(fun() -> length(names(live:lines(Monitor))) >= 3 end),
    {1, Lines} = stop(Monitor),
    ?assertEqual({["both", "prompt", "shared"], ["replan"]}, {lists:sort(names(Lines)), gaps(Lines)}),
    {1, Replayed} = recording_tests:replay(Path, [{text, Prompt}]),
    ?assertEqual({["prompt"], ["unrecorded", "replan"]}, {names(Replayed), gaps(Replayed)}).

check_a_reload_that_the_node_refuses_is_not_a_pass() ->
    Node = live:start_node(),
    {Monitor, _} = Watch = watch(Node, calc_properties()),
    reload(Watch, "with discover_tests:init(_) monitor never [reply(_, _, _) | _ calls gen:reply(_, _)].", "reload_failed"),
    on(Node, fun() -> calc_load:run(wrong_sum, 1, 1, 1) end),
    {1, Lines} = stop(Monitor),
    ?assertEqual({["sums"], ["not_reloaded"]}, {names(Lines), gaps(Lines)}).

check_flags_beat_the_environment_which_beats_the_config_file() ->
    Node = live:start_node(),
    on(Node, fun() -> calc_server:start(0) end),
    Spec = fun(Name) -> live:file(".hml", string:replace(?TOTAL, "total", Name)) end,
    Config = fun(Cookie) ->
        live:file(".toml", ["# staging\nnode = [\"", live:name(Node), "\"]\r\ncookie = \"", Cookie, "\"\njson = true\nduration = \"1ms\"\n",
                            "node-memory = \"16MB\"\nspecs = [\"", Spec("one"), "\", \"", Spec("two"), "\"]\n"])
    end,
    Checked = fun(Args, Env) ->
        {0, Lines} = live:finish(live:start(Args, Env, "")),
        [Name || #{property := Name} <- map_get(properties, lists:last(Lines))]
    end,
    Env = [{"MONITOR_CNODE_SPECS", Spec("a") ++ "," ++ Spec("b")}, {"MONITOR_CNODE_CONFIG", Config("wrong")}],
    ?assertEqual(["one", "two"], Checked(["--config", Config("secret")], [])),
    ?assertEqual(["a", "b"], Checked([], [{"MONITOR_CNODE_COOKIE", "secret"} | Env])),
    ?assertEqual(["flag"], Checked(["--cookie-file", live:file("", "secret"), Spec("flag")], [{"MONITOR_CNODE_COOKIE", "wrong"} | Env])),
    ?assertMatch({0, "attached" ++ _, _}, run(["--config", Config("secret")], [{"MONITOR_CNODE_JSON", "false"}])),
    ?assertMatch({0, "{" ++ _, _}, run(["--json", "replay", "--trace", live:file(".log", "init(<0.9.0>,<0.1.0>,{calc_server,loop,[0]})"), Spec("a")],
                                       [{"MONITOR_CNODE_JSON", "false"}])),
    {2, "", Usage} = run(["check", "--cookie=hunter2"]),
    ?assertNot(has(Usage, "hunter2")),
    [begin
         {2, "", Error} = run(["--config", live:file(".toml", Text)]),
         ?assertEqual({Error, true, false}, {Error, has(Error, Part), has(Error, "hunter2")})
     end || {Text, Part} <- [{"\nhunter2", ".toml:2:1:"}, {"cokie = hunter2", ".toml:1:1:"}, {"cookie = [hunter2, x]", "one value"},
                             {"duration = soon", "expected a time"}, {"node = [\"a\",\n\"b\"]", ".toml:1:1:"}]].

%% {Name, Outcome} of each test case.
report(Path) ->
    {Document, _} = xmerl_scan:file(Path),
    Value = fun(Query, Element) -> element(3, xmerl_xpath:string(Query, Element)) end,
    [?assertEqual(integer_to_list(length(xmerl_xpath:string("//" ++ Tag, Document))), Value("string(//testsuite/@" ++ Total ++ ")", Document))
     || {Total, Tag} <- [{"tests", "testcase"}, {"failures", "failure"}, {"errors", "error"}, {"skipped", "skipped"}]],
    [{Value("string(@name)", Case), [element(2, Outcome) || Outcome <- xmerl_xpath:string("*", Case)]}
     || Case <- xmerl_xpath:string("//testcase", Document)].

check_a_command_is_watched_and_the_run_fails_if_either_fails() ->
    Node = live:start_node(),
    on(Node, fun() -> calc_server:start(0) end),
    Report = live:scratch(".xml"),
    Arguments = live:arguments(Node, [{text, [?TOTAL, "property 'a<&\"b' with no:body() monitor never [_ ? _]."]}]) ++ ["--junit", Report],
    Run = fun(Command) -> {element(1, live:finish(live:start(Arguments ++ ["--" | Command]))), report(Report)} end,
    Cases = fun(Total, Command) -> [{"total", Total}, {"a<&\"b", [skipped]}, {"complete", []}, {"command", Command}] end,
    ?assertEqual({0, Cases([], [])}, Run(["echo", "not JSON"])),
    ?assertEqual({7, Cases([], [error])}, Run(["sh", "-c", "exit 7"])),
    ?assertEqual({2, Cases([], [error])}, Run(["/no/such/command"])),
    ?assertEqual({143, Cases([], [error])}, {element(1, run(Arguments ++ ["--duration", "100ms", "--", "sleep", "60"])), report(Report)}),
    Done = live:scratch(""),
    Monitor = live:start(Arguments ++ ["--", "sh", "-c", "until [ -e " ++ Done ++ " ]; do sleep 0.01; done"]),
    live:await(Monitor, #{type => "attached"}),
    ?assertNot(has(os:cmd(lists:concat(["ps -ww -o args= -p ", live:os_pid(Monitor)])), "secret")),
    on(Node, fun() -> calc_load:run(negative_total, 1, 1, 1) end),
    ok = file:write_file(Done, ""),
    ?assertEqual({1, Cases([failure], [])}, {element(1, live:finish(Monitor)), report(Report)}),
    ?assertEqual([], [Part || Part <- ["secret", "bye"], has(read(Report), Part)]),
    Ran = live:scratch(""),
    ?assertMatch({3, _, _}, run(["--node", "nobody@127.0.0.1", "--junit", Report, live:spec({text, ?TOTAL}), "--", "touch", Ran])),
    ?assertEqual({[{"attach", [error]}], false}, {report(Report), filelib:is_file(Ran)}).
