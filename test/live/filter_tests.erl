%% What the node leaves out, or cuts down, never changes a verdict.
-module(filter_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").

pick(Choices) -> lists:nth(rand:uniform(length(Choices)), Choices).

pattern(0) -> pick(["_", "_", "a", "b", "1", "1.0", "0.0", "'_'", "'$1'", "[]", "\"ab\"", "[_ | _]", "#{}", "V", "V", "timeout", "<<\"ab\">>", "<<_, _>>"]);
pattern(Depth) ->
    Inner = fun() -> pattern(Depth - 1) end,
    pick([pattern(0), pattern(0), ["{a, ", Inner(), "}"], ["{", Inner(), ", ", Inner(), "}"], ["#{k := ", Inner(), "}"], ["[", Inner(), " | _]"]]).

term(0) -> pick([a, a, b, 1, 1, -3, 1 bsl 70, 1.0, 0.0, list_to_float(pick(["-0.0"])), '_', '$1', true, [], "ab", <<"ab">>, timeout, lists:seq(1000, 1400)]);
term(Depth) ->
    Inner = fun() -> term(Depth - 1) end,
    pick([term(0), term(0), {a, Inner()}, {Inner(), Inner()}, #{k => Inner(), j => term(0)}, #{j => term(0)}, [Inner() | Inner()]]).

test() ->
    pick(["G", "not G", "G =:= a", "G =/= 0.0", "G == 1", "G < 0", "G > -2", "G >= b", "G rem 2 =:= 1", "G + 1 =:= 2", "abs(G) > 2", "G * 2 > 1",
          "is_atom(G)", "is_list(G)", "not is_tuple(G)", "length(G) > 1", "element(1, G) =:= a", "map_get(k, G) =/= a", "is_map_key(k, G)",
          "size(G) =:= 2", "G =:= <<\"ab\">>", "hd(G) =:= 97", "(true andalso G) =:= 1", "G =:= {a, 1}"]).

guard() -> pick([test(), [test(), pick([", ", "; ", " andalso ", " orelse "]), test()]]).

message() ->
    {Pattern, Guard} = pick([{pattern(2), ""}, {pick(["G", "G", "{_, G}", "#{k := G}", "[G | _]"]), [" when ", guard()]}]),
    {["{", pick(["_", "_", "_", "a", pattern(1)]), ", ", Pattern, "}"], Guard}.

action() ->
    {Pattern, Guard} = message(),
    ["[", io_lib:format(pick(get(actions)), [Pattern]), Guard, "]"].

formula() ->
    pick([["never ", action()], ["never ", action()], ["never ", action()], ["every ", action(), " never ", action(), " until ", action()],
          ["[_] max(X. and(", action(), "ff, [_]X))"], ["max(X(N = 0). and(", action(), "X(N + 1), [", io_lib:format(hd(get(actions)), ["{b, _}"]), " when N > 1]ff, [else]X(N)))"],
          ["every ", action(), action(), "ff"], ["every ", action(), " expect ", action()], ["never [", io_lib:format(hd(get(actions)), [pattern(2)]), "]"]]).

play(loop, Script) ->
    Pid = await_filters(subject:start()),
    [case pick([recv, send]) of recv -> subject:tell(Pid, Term); send -> subject:run(Pid, fun() -> whereis(sink) ! Term end) end || Term <- Script],
    Pid ! stop,
    Pid;
play(init, Script) ->
    Pid = await_filters(pick([fun subject:server/0, fun() -> element(2, gen_statem:start(subject, {statem, []}, [])) end])),
    [(pick([fun gen_server:call/2, fun gen_server:cast/2, fun erlang:send/2]))(Pid, Term) || Term <- Script],
    gen_server:stop(Pid),
    Pid.

%% Before OTP 27 the filters of sends and receives start a moment after the process.
await_filters(Start) when is_function(Start) ->
    await_filters(Start());
await_filters(Pid) ->
    Filtering = fun() -> lists:any(fun(Kind) -> string:find(io_lib:write(erlang:trace_info(Kind, match_spec)), pid_to_list(Pid)) =/= nomatch end, [send, 'receive']) end,
    [receive after 1 -> ok end || _ <- lists:seq(1, 15), not Filtering()],
    Pid.

verdicts(Node, Spec, Function, Script, Args) ->
    Monitor = live:watch(Node, [{text, Spec}], Args),
    live:on(Node, fun() -> rand:seed(exsss, erlang:phash2(Script)), live:wait_for([play(Function, Script)]) end),
    {_, Lines} = live:stop(Monitor),
    ?assertEqual([], live:gaps(Lines)),
    Said = fun(Line) -> re:replace(io_lib:format("~0p", [maps:with([verdict, property, cause, bindings], Line)]), "<0[.0-9]+>", "", [global, {return, list}]) end,
    {[Said(Line) || #{type := "verdict"} = Line <- Lines], map_get(events, lists:last(Lines))}.

agree(Function, Actions) ->
    rand:seed(exsss, 20),
    put(actions, Actions),
    Node = live:start_node(),
    live:on(Node, fun() -> register(sink, spawn(fun Drain() -> receive _ -> Drain() end end)) end),
    Runs = [begin
         Few = [io_lib:format("property p~b with subject:~s(_) monitor ~s.~n", [N, Function, formula()]) || N <- lists:seq(1, rand:uniform(2))],
         %% So many actions are filtered in another way.
         Crowd = [io_lib:format("property q~b_~s with subject:~s(_) monitor never [~s].~n",
                                [erlang:phash2(Action), Tag, Function, io_lib:format(Action, [["{", Tag, ", ", pattern(0), "}"]])])
                  || Round rem 4 =:= 0, Action <- lists:usort(Actions), Tag <- ["b" | lists:map(fun integer_to_list/1, lists:seq(0, 33))]],
         Spec = [Few, Crowd],
         Script = [{term(1), term(2)} || _ <- lists:seq(1, 600)],
         {Verdicts, Fewer} = verdicts(Node, Spec, Function, Script, []),
         {Reference, All} = verdicts(Node, Spec, Function, Script, ["--unfiltered"]),
         ?assertEqual({lists:flatten(Spec), Reference}, {lists:flatten(Spec), Verdicts}),
         {length(Verdicts), Fewer < All div 2}
     end || Round <- lists:seq(1, live:scaled(20, 300))],
    Filtered = [Count || {Count, true} <- Runs],
    live:measured("~b verdicts; ~b of them in the ~b runs that left out most events", [lists:sum([Count || {Count, _} <- Runs]), lists:sum(Filtered), length(Filtered)]),
    ?assert(lists:sum(Filtered) > 0).

check_filtered_and_unfiltered_runs_agree_on_messages() -> agree(loop, ["_ ? ~s", "_:_ ! ~s"]).
check_filtered_and_unfiltered_runs_agree_on_behaviours() -> agree(init, ["cast(_, ~s)", "info(_, ~s)", "call(_, ~s, _)", "call(_, ~s, _)", "reply(_, {_, ~s}, _)"]).

check_a_guard_and_a_map_pattern_keep_messages_on_the_node() ->
    Node = live:start_node(),
    Spec = "with subject:init(_) monitor never [cast(_, #{n := N}) when N rem 100 =:= 0].",
    Monitor = live:watch(Node, [{text, Spec}]),
    live:on(Node, fun() ->
        Server = subject:server(),
        [gen_server:cast(Server, #{n => N, rows => lists:seq(1000, 1400)}) || N <- lists:seq(1, 20000)],
        gen_server:stop(Server)
    end),
    {1, Lines} = live:stop(Monitor),
    %% With its start and its exit.
    ?assertMatch(#{events := 202, violations := 200, gaps := 0}, lists:last(Lines)),
    ?assertNotEqual([], [Event || #{last_events := Events} <- Lines, Event <- Events, lists:suffix("00,...})", Event)]).

check_a_hundred_properties_keep_messages_on_the_node() ->
    Node = live:start_node(),
    Spec = [io_lib:format("with subject:init(_) monitor never [cast(_, {op, ~b})].~n", [N * 200]) || N <- lists:seq(1, 100)],
    Monitor = live:watch(Node, [{text, Spec}]),
    live:on(Node, fun() -> Server = subject:server(), [gen_server:cast(Server, {op, N}) || N <- lists:seq(1, 20000)], gen_server:stop(Server) end),
    {1, Lines} = live:stop(Monitor),
    ?assertMatch(#{events := 102, violations := 100, gaps := 0}, lists:last(Lines)).
