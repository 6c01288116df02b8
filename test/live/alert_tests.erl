%% Alerts, with a real Prometheus and Alertmanager, and with receivers that fail.
-module(alert_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(ops, [url/2, receiver/1, posted/1, posted_json/1, wrong_sum/3, contains/2, await_metric/3]).

start_alertmanager(Receiver) ->
    Port = ops:free_port(),
    Config = live:file(".yml", ["route: {receiver: test, group_by: ['...'], group_wait: 0s, group_interval: 1s}\n"
                                "receivers: [{name: test, webhook_configs: [{send_resolved: false, url: '", url(Receiver, "/"), "'}]}]\n"]),
    {ops:daemon("prometheus-alertmanager", ["--config.file=" ++ Config, "--storage.path=" ++ live:scratch(".data"),
                                            "--cluster.listen-address=", "--web.listen-address=" ++ address(Port)], Port), Port}.

start_prometheus(Target, Token, Alertmanager) ->
    Port = ops:free_port(),
    Config = live:file(".yml", ["global: {scrape_interval: 500ms, evaluation_interval: 500ms}\n"
                                "rule_files: ['", live:root("docker/prometheus/monitor_cnode.rules.yml"), "']\n"
                                "alerting: {alertmanagers: [{static_configs: [{targets: ['", address(Alertmanager), "']}]}]}\n"
                                "scrape_configs: [{job_name: monitor_cnode, authorization: {credentials_file: '", Token, "'},"
                                " static_configs: [{targets: ['", address(Target), "']}]}]\n"]),
    ops:daemon("prometheus", ["--config.file=" ++ Config, "--storage.tsdb.path=" ++ live:scratch(".data"),
                              "--rules.alert.resend-delay=1s", "--web.listen-address=" ++ address(Port)], Port).

address(Port) -> "127.0.0.1:" ++ integer_to_list(Port).

%% Reads notifications until each wanted set of labels has fired.
await_firing(_, []) ->
    ok;
await_firing(Receiver, Wanted) ->
    #{status := "firing", alerts := [#{labels := Labels}]} = posted_json(Receiver),
    await_firing(Receiver, [Set || Set <- Wanted, not live:matches(Labels, Set)]).

milliseconds(Time) -> calendar:rfc3339_to_system_time(Time, [{unit, millisecond}]).

check_a_wrong_sum_reaches_a_receiver_by_both_routes() ->
    Receiver = receiver([200]),
    {_, Alertmanager} = start_alertmanager(Receiver),
    Node = ops:calculator(),
    Token = live:file(".token", "0123456789abcdef"),
    {Monitor, Port} = ops:serve(Node, ["calc_server.hml"], ["--alertmanager", url(Alertmanager, ""), "--token-file", Token]),
    % Before the first scrape, where a rule on the counter's increase would miss it.
    wrong_sum(Node, 1, 2),
    start_prometheus(Port, Token, Alertmanager),
    await_firing(Receiver, [#{alertname => "MonitorCnodeViolation", property => "sums", node => live:name(Node), source => Source}
                            || Source <- ["monitor_cnode", "prometheus"]]),
    {1, Lines} = live:stop(Monitor),
    ?assertEqual([], live:gaps(Lines)).

check_no_violation_is_lost_while_alertmanager_hangs_for_longer_than_the_hold() ->
    Receiver = receiver([200]),
    {Daemon, Alertmanager} = start_alertmanager(Receiver),
    Node = ops:calculator(),
    % More properties than one request takes.
    Names = ["p" ++ integer_to_list(N) || N <- lists:seq(1, 70)],
    Spec = [["property ", Name, " with calc_server:loop(_) monitor every [_ ? _] never [_:_ ! {ok, 4}] until [_:_ ! _].\n"] || Name <- Names],
    {Monitor, Port} = ops:serve(Node, [{text, Spec}], ["--alertmanager", url(Alertmanager, "/"), "--alert-hold", "4s"]),
    Series = fun(Name) -> [Name, "{receiver=\"alertmanager-1\"}"] end,
    live:kill(Daemon, "STOP"),
    [wrong_sum(Node, 1, 2) || _ <- lists:seq(1, 10)],
    await_metric(Port, Series("alerts_pending"), 700),
    live:until(fun() -> ops:metric(Port, Series("alert_request_failures_total")) >= 2 end),
    live:kill(Daemon, "CONT"),
    await_firing(Receiver, [#{property => Name} || Name <- Names]),
    await_metric(Port, Series("alerts_delivered_total"), 700),
    {1, Lines} = live:stop(Monitor),
    ?assertEqual({700, []}, {length(live:violations(Lines)), live:gaps(Lines)}),
    ?assert(contains(live:log(Monitor), "takes alerts again")).

check_an_alert_fires_for_15_minutes_and_holds_no_payload() ->
    [First, Second, Hook] = [receiver([200]) || _ <- [1, 2, 3]],
    Node = ops:calculator(),
    Monitor = live:watch(Node, ["calc_server.hml"], ["--alertmanager", url(First, "/prefix/"), "--alertmanager", url(Second, "/api/v2/alerts"),
                                                     "--webhook", url(Hook, "/hook?key=k")]),
    wrong_sum(Node, 987654, 1),
    {Paths, [Body, _, Message] = Bodies} = lists:unzip([posted(Port) || Port <- [First, Second, Hook]]),
    ?assertEqual(["/prefix/api/v2/alerts", "/api/v2/alerts", "/hook?key=k"], Paths),
    ?assertNot(contains(Bodies, "98765")),
    [#{startsAt := Starts, endsAt := Ends, annotations := #{count := "1"}}] = json_line:decode(Body),
    ?assertEqual(15, (milliseconds(Ends) - milliseconds(Starts)) div 60000),
    ?assertMatch({match, _}, re:run(map_get(text, json_line:decode(Message)), "Property sums is violated on .*\n.*calc_server.hml:\\d+.* &lt;0\\.")),
    % A chat hears of repeats once a minute, and at the end.
    [wrong_sum(Node, 1, 1) || _ <- [1, 2, 3]],
    {1, _} = live:stop(Monitor),
    [#{text := Text}] = ops:posted_so_far(Hook),
    ?assert(contains(Text, "(3 times)")),
    ?assertMatch([#{startsAt := Starts, annotations := #{count := "4"}}], lists:last(ops:posted_so_far(First))).

check_payloads_are_sent_when_asked_for_and_stay_text() ->
    Hook = receiver([200]),
    Node = ops:calculator(),
    live:watch(Node, [{text, "with calc_server:loop(_) monitor never [_ ? {_, {add, Secret, _}}]."}],
               ["--webhook", url(Hook, "/"), "--alert-payloads"]),
    live:on(Node, fun() -> calc_server ! {self(), {add, "```<!channel>", 1}}, ok end),
    #{text := Text, alerts := [#{annotations := #{payloads := Payloads}}]} = posted_json(Hook),
    ?assert(contains(Payloads, "Secret = \"```<!channel>\"")),
    ?assert(contains(Text, "Secret = \"'''&lt;!channel&gt;\"")).

check_a_firing_alert_is_sent_again_and_blindness_lasts_while_the_node_is_away() ->
    Port = receiver([200]),
    Node = ops:calculator(),
    live:watch(Node, ["calc_server.hml"], ["--alertmanager", url(Port, ""), "--alert-hold", "3s"]),
    wrong_sum(Node, 1, 2),
    [#{startsAt := Starts}] = First = posted_json(Port),
    ?assertEqual(First, posted_json(Port)),
    peer:stop(Node),
    live:until(fun() ->
        case posted_json(Port) of
            [#{labels := #{alertname := "MonitorCnodeBlind", reason := "connection"}, startsAt := From, endsAt := To}] ->
                From > Starts andalso milliseconds(To) - milliseconds(From) > 4000;
            _ ->
                false
        end
    end).

check_only_5xx_and_network_errors_are_retried_and_a_lost_alert_is_a_gap() ->
    [Flaky, Refusing, Hung] = [receiver(Statuses) || Statuses <- [[500, 503, 200], [400], [hang]]],
    Node = ops:calculator(),
    {Monitor, Port} = ops:serve(Node, ["calc_server.hml"], ["--alertmanager", url(Flaky, ""), "--alertmanager", url(Refusing, ""),
                                                            "--webhook", url(Hung, "/hook-secret")]),
    wrong_sum(Node, 1, 2),
    await_metric(Port, "alerts_delivered_total{receiver=\"alertmanager-1\"}", 1),
    ?assertEqual(1, ops:metric(Port, "alerts_refused_total{receiver=\"alertmanager-2\"}")),
    ?assertEqual([3, 1], [length(ops:posted_so_far(Receiver)) || Receiver <- [Flaky, Refusing]]),
    {1, Lines} = live:stop(Monitor),
    ?assertMatch([#{message := "alertmanager-2" ++ _}, #{message := "webhook-1" ++ _}], live:select(Lines, #{reason => "alert"})),
    ?assertMatch(#{gaps := 2}, lists:last(Lines)),
    ?assertNot(contains(io_lib:format("~tp~ts", [Lines, live:log(Monitor)]), "hook-secret")).
