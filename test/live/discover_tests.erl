%% Listing signatures and sampling events.
-module(discover_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2]).

discover(Node, Args) ->
    {Status, Text, _} = recording_tests:run(["discover", "--node", live:name(Node), "--cookie", "secret" | Args]),
    live:until(fun() -> live:footprint(Node) =:= [] end),
    {Status, string:lexemes(Text, "\n")}.

start_server() -> {ok, _} = gen_server:start({local, echo}, ?MODULE, [], []).
init([]) -> {ok, []}.
handle_call(Request, _, State) -> {reply, {echoed, Request}, State}.
handle_info(_, State) -> {noreply, State}.

matching(Lines, Pattern) -> [Line || Line <- Lines, re:run(Line, Pattern) =/= nomatch].

check_signatures_are_listed_with_the_commonest_first() ->
    Node = live:start_node(),
    on(Node, fun() -> [calc_server:start(0) || _ <- lists:seq(1, 30)], start_server() end),
    {0, [_, First | Rest]} = discover(Node, []),
    ?assertEqual(["30", "calc_server:loop/1"], string:lexemes(First, " ")),
    ?assertMatch({[_], []}, {matching(Rest, "^ +1  discover_tests:init/1$"), matching(Rest, "monitor_cnode")}).

check_a_sample_of_a_flood_is_bounded_and_reads_as_actions() ->
    Node = live:start_node(),
    on(Node, fun() -> calc_load:busy(calc_server:start(0), 1, 1) end),
    {0, Lines} = discover(Node, ["calc_server:loop/1", "--count", "6"]),
    ?assertMatch({[_, _, _], [_, _, _]}, {matching(Lines, "^<0.\\d+.0> \\? {<0.\\d+.0>,{add,\\d+,\\d+}}$"),
                                          matching(Lines, "^<0.\\d+.0>:<0.\\d+.0> ! {ok,\\d+}$")}),
    Actions = [re:replace(Line, "<0.\\d+.0>", "_", [global]) || Line <- Lines],
    Spec = live:file(".hml", ["with calc_server:loop(_) monitor never [", lists:join(" | ", Actions), "]."]),
    ?assertMatch({0, _, _}, recording_tests:run(["check", Spec])).

check_a_behaviour_shows_its_calls_or_its_messages() ->
    Node = live:start_node(),
    on(Node, fun() -> start_server(), spawn(fun Loop() -> gen_server:call(echo, ping), timer:sleep(1), Loop() end) end),
    {0, Calls} = discover(Node, ["discover_tests:init/1", "--count", "4"]),
    ?assertMatch({[_, _], [_, _]}, {matching(Calls, "^call\\(.*ping"), matching(Calls, "^reply\\(.*echoed")}),
    {0, Messages} = discover(Node, ["discover_tests:init/1", "--count", "4", "--messages"]),
    ?assertMatch([_, _], matching(Messages, "\\? {'\\$gen_call'")),
    ?assertEqual({4, []}, discover(Node, ["no:body/0", "--duration", "50ms"])),
    [?assertEqual({2, []}, discover(Node, [Bad])) || Bad <- ["pg", "pg:init/999", "Pg:init/1", "a:b() monitor tt. with c:d/0"]].
