%% What the node leaves out, or cuts down, never changes a verdict.
-module(filter_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").

pick(Choices) -> lists:nth(rand:uniform(length(Choices)), Choices).

pattern(0) -> pick(["_", "_", "a", "b", "1", "1.0", "'_'", "'$1'", "[]", "\"ab\"", "[_ | _]", "#{k := 1}", "V", "timeout"]);
pattern(Depth) -> pick([pattern(0), ["{a, ", pattern(Depth - 1), "}"], ["{", pattern(Depth - 1), ", ", pattern(Depth - 1), "}"]]).

term(0) -> pick([a, a, b, 1, 1.0, '_', '$1', [], "ab", #{k => 1}, timeout, lists:seq(1000, 1400)]);
term(Depth) -> pick([term(0), {a, term(Depth - 1)}, {term(Depth - 1), term(Depth - 1)}]).

action() -> ["[", pick(["_ ? ", "_:_ ! "]), "{", pattern(1), ", ", pattern(2), "}]"].

formula() ->
    pick([["never ", action()], ["every ", action(), " never ", action(), " until ", action()],
          ["[_] max(X. and(", action(), "ff, [_]X))"], ["max(X(N = 0). and(", action(), "X(N + 1), [_ ? {b, _} when N > 1]ff, [else]X(N)))"],
          ["every ", action(), action(), "ff"], ["every ", action(), " expect ", action()], ["never [_ ? ", pattern(2), "]"]]).

verdicts(Node, Spec, Script, Args) ->
    Monitor = live:watch(Node, [{text, Spec}], Args),
    live:on(Node, fun() ->
        Pid = subject:start(),
        %% Before OTP 27 the filters start a moment after the process.
        Filtering = fun() -> lists:any(fun(Kind) -> string:find(io_lib:write(erlang:trace_info(Kind, match_spec)), pid_to_list(Pid)) =/= nomatch end, [send, 'receive']) end,
        [receive after 1 -> ok end || _ <- lists:seq(1, 30), not Filtering()],
        [case Step of {recv, Term} -> subject:tell(Pid, Term); {send, Term} -> subject:run(Pid, fun() -> whereis(sink) ! Term end) end || Step <- Script],
        Pid ! stop,
        live:wait_for([Pid])
    end),
    {_, Lines} = live:stop(Monitor),
    ?assertEqual([], live:gaps(Lines)),
    {[maps:with([verdict, property, cause, bindings], Line) || #{type := "verdict"} = Line <- Lines], map_get(events, lists:last(Lines))}.

check_filtered_and_unfiltered_runs_agree() ->
    rand:seed(exsss, 20),
    Node = live:start_node(),
    live:on(Node, fun() -> register(sink, subject:start()), exit(whereis(sink), kill), live:until(fun() -> whereis(sink) =:= undefined end),
                           register(sink, spawn(fun Drain() -> receive _ -> Drain() end end)) end),
    Runs = [begin
         Spec = [["property p", integer_to_list(N), " with subject:loop(0) monitor ", formula(), ".\n"] || N <- lists:seq(1, rand:uniform(2))],
         Script = [{pick([recv, send]), {term(1), term(2)}} || _ <- lists:seq(1, 400)],
         {Verdicts, Fewer} = verdicts(Node, Spec, Script, []),
         {Reference, All} = verdicts(Node, Spec, Script, ["--unfiltered"]),
         ?assertEqual({lists:flatten(Spec), Reference}, {lists:flatten(Spec), Verdicts}),
         {length(Verdicts), Fewer < All div 2}
     end || _ <- lists:seq(1, live:scaled(25, 300))],
    Filtered = [Count || {Count, true} <- Runs],
    live:measured("~b verdicts; ~b of them in the ~b runs that left out most events", [lists:sum([Count || {Count, _} <- Runs]), lists:sum(Filtered), length(Filtered)]),
    ?assert(lists:sum(Filtered) > 0).
