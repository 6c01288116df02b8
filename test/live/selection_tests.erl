%% Which processes are watched, from when, and what counts as their events.
-module(selection_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, watch/2, stop/1, violations/1, start_node/0]).

%% The verdicts of a property, given what Fun does after the attach.
verdicts(Node, Spec, Fun) ->
    Monitor = watch(Node, [{text, "property p " ++ Spec}]),
    Result = on(Node, Fun),
    {_, Lines} = stop(Monitor),
    ?assertEqual([], live:gaps(Lines)),
    {Result, live:select(Lines, #{type => "verdict"})}.

bound(Name, Lines) -> [Value || #{bindings := #{Name := Value}} <- Lines].

check_10000_processes_that_violate_at_once_give_10000_verdicts() ->
    {Pids, Lines} = verdicts(start_node(), "with subject:once(_, _) monitor never [_:_ ! bad].", fun() ->
        Pids = [spawn(subject, once, [self(), bad]) || _ <- lists:seq(1, 10000)],
        live:wait_for(Pids),
        Pids
    end),
    ?assertEqual(lists:sort(Pids), lists:sort([Pid || {"p", Pid} <- violations(Lines)])).

check_wrappers_are_taken_off_new_and_running_processes() ->
    Node = start_node(),
    Start = fun() ->
        Started = [gen_server:start(subject, [], []), gen_server:start({global, make_ref()}, subject, [], []),
                   gen_statem:start(subject, {statem, []}, []), supervisor:start_link(subject, {supervisor, []})],
        Request = spawn_request(subject, loop, [0], []),
        Pids = [subject:start(), proc_lib:spawn(subject, loop, [0]), receive {spawn_reply, Request, ok, Pid} -> Pid end
                | [Server || {ok, Server} <- Started]],
        lists:foreach(fun unlink/1, Pids),
        Pids
    end,
    Running = on(Node, Start),
    {New, Lines} = verdicts(Node, "with subject:loop(_) | subject:init(_) monitor never [_ ** killed].", fun() ->
        Pids = Start(),
        All = Pids ++ lists:map(fun list_to_pid/1, Running),
        [exit(Pid, kill) || Pid <- All],
        live:wait_for(All),
        Pids
    end),
    ?assertEqual(lists:sort([{Pid, true} || Pid <- Running] ++ [{Pid, false} || Pid <- New]),
                 lists:sort([{Pid, Late} || #{pid := Pid, late := Late} <- Lines])).

check_a_fun_is_selected_by_where_it_is_written_or_where_it_went() ->
    Node = start_node(),
    Running = on(Node, fun() -> subject:tell(subject:from_fun(), hello) end),
    {Pids, Lines} = verdicts(Node, "with fun subject:from_fun/0 monitor never [_ ? bad].", fun() ->
        subject:tell(subject:from_tail_call(), bad),
        [subject:tell(Pid, bad) || Pid <- [list_to_pid(Running), subject:from_fun()]]
    end),
    ?assertEqual(Pids, [Pid || {_, Pid} <- violations(Lines)]),
    Monitor = watch(Node, [{text, "with subject:loop(_) monitor never [_ ? bad]."}]),
    Later = on(Node, fun subject:from_tail_call/0),
    live:until(fun() ->
        on(Node, fun() -> subject:tell(list_to_pid(Later), bad) end),
        lists:keymember(Later, 2, violations(live:lines(Monitor)))
    end).

check_a_name_selects_its_holder_and_its_successors() ->
    Node = start_node(),
    on(Node, fun() -> register(kv, subject:start()) end),
    {Pids, Lines} = verdicts(Node, "with name kv monitor never [_ ? bad].", fun() ->
        Retire = fun() -> Pid = whereis(kv), Pid ! bad, live:until(fun() -> process_info(Pid, status) =:= {status, waiting} end),
                          exit(Pid, kill), live:wait_for([Pid]), Pid end,
        First = Retire(),
        subject:tell(subject:start(), bad),
        register(kv, subject:start()),
        Second = Retire(),
        {ok, _} = gen_server:start({local, kv}, subject, [], []),
        [First, Second, Retire()]
    end),
    ?assertEqual(Pids, [Pid || {_, Pid} <- violations(Lines)]).

check_a_process_that_takes_the_name_late_is_adopted() ->
    Node = start_node(),
    Old = on(Node, fun subject:start/0),
    Monitor = watch(Node, [{text, "with name kv monitor never [_ ? bad]."}]),
    on(Node, fun() -> register(kv, list_to_pid(Old)) end),
    live:until(fun() -> on(Node, fun() -> kv ! bad end), lists:keymember(Old, 2, violations(live:lines(Monitor))) end).

check_io_code_loading_and_the_clock_are_not_events() ->
    Node = start_node(),
    Act = fun() ->
        Pid = subject:start(),
        subject:run(Pid, fun() -> io:format(""), digraph_utils:module_info(), sofs:module_info(), timer:sleep(1) end),
        subject:tell(Pid, timeout)
    end,
    {_, Seen} = verdicts(Node, "with subject:loop(_) monitor never [_ ? M when not is_tuple(M); element(1, M) =/= run] and never [_:_ ! M when M =/= done].", Act),
    ?assertEqual(["timeout"], bound('M', Seen)),
    {_, Named} = verdicts(start_node(), "with subject:loop(_) monitor never [_ ? timeout].", Act),
    ?assertEqual(2, length(violations(Named))).

check_fork_exit_and_a_send_to_a_dead_process() ->
    Spec = "with subject:loop(7) monitor never [_ -> _, lists:seq(1, N)] and never [_:_ ! {lost, N}] and never [_ ** {N}].",
    {_, Lines} = verdicts(start_node(), Spec, fun() ->
        [begin
             Pid = spawn(subject, loop, [Argument]),
             subject:run(Pid, fun() -> Child = spawn(lists, seq, [1, 2]), live:wait_for([Child]), Child ! {lost, 3} end),
             exit(Pid, {4}),
             live:wait_for([Pid])
         end || Argument <- [7, 8]]
    end),
    ?assertMatch([{match, _}, {match, _}, {match, _}],
                 [re:run(lists:last(Events), Shown) || {#{last_events := Events}, Shown} <- lists:zip(Lines, ["-> .*lists:seq\\(1, 2\\)", "! {lost,3}", "\\*\\* .4.$"])]).

check_calls_of_a_module_that_is_loaded_and_reloaded_later() ->
    Node = start_node(),
    Monitor = watch(Node, [{text, "with subject:loop(_) monitor never [_ calls lately:local(N)]."}]),
    Pid = on(Node, fun subject:start/0),
    [begin
         live:load(Node, lists:concat(["-module(lately). -export([f/0]). f() -> local(id(", Version, ")). ",
                                       "local(N) -> put(n, N). id(N) -> put(m, N), get(m)."]), []),
         on(Node, fun() -> subject:run(list_to_pid(Pid), fun() -> lately:f() end) end)
     end || Version <- [1, 2, 3]],
    {1, Lines} = stop(Monitor),
    ?assertEqual({["1", "2", "3"], []}, {bound('N', Lines), live:gaps(Lines)}),
    ?assertEqual([], live:footprint(Node)).

check_a_server_in_a_sleep_is_waited_for() ->
    Node = start_node(),
    Pid = on(Node, fun() -> Pid = subject:start(), Pid ! {run, self(), fun() -> catch gen_server:call(subject:start(), x, infinity) end}, Pid end),
    Monitor = watch(Node, [{text, "with subject:loop(_) monitor [_] max(X. and([_ ? _]X, [_:_ ! _]ff))."}]),
    live:await(Monitor, #{topic => "waiting"}),
    on(Node, fun() -> [exit(Other, kill) || {monitors, [{process, Other}]} <- [process_info(list_to_pid(Pid), monitors)]] end),
    live:await(Monitor, #{topic => "joined"}),
    %% The send that ended its call came before the join.
    ?assertEqual([], violations(live:lines(Monitor))),
    on(Node, fun() -> subject:tell(list_to_pid(Pid), hello) end),
    live:await(Monitor, #{verdict => "no", pid => Pid}).

check_every_kind_of_term_arrives() ->
    Node = start_node(),
    Records = live:release(Node) >= 29,
    Records andalso live:load(Node, "-module(native). -export([new/0]). -record #point{x, y}. new() -> #point{x = 1, y = {2}}.", []),
    {Printed, Lines} = verdicts(Node, "with subject:loop(_) monitor never [_ ? {show, Term}].", fun() ->
        Terms = [make_ref(), hd(erlang:ports()), self(), fun lists:seq/2, fun() -> Records end, 1 bsl 70, 'Élan', [a | b], #{k => 1.5}, <<1:3>>]
            ++ [native:new() || Records],
        Pid = subject:start(),
        [subject:tell(Pid, {show, Term}) || Term <- Terms],
        [lists:flatten(io_lib:format("~0tp", [Term])) || Term <- Terms]
    end),
    ?assertEqual(Printed, bound('Term', Lines)).

check_a_module_that_is_loaded_later_has_no_large_arguments_copied() ->
    Node = start_node(),
    Monitor = watch(Node, [{text, "with subject:loop(_) monitor never [_ calls lately:f({bad, _})]."}]),
    Pid = on(Node, fun subject:start/0),
    live:load(Node, "-module(unrelated). -export([f/1]). f(_) -> ok.", []),
    %% Shared in the caller, and 400 MB once copied.
    on(Node, fun() -> subject:run(list_to_pid(Pid), fun() -> unrelated:f(lists:foldl(fun(_, T) -> {T, T} end, x, lists:seq(1, 24))) end) end),
    live:load(Node, "-module(lately). -export([f/1]). f(_) -> ok.", []),
    live:until(fun() ->
        on(Node, fun() -> subject:run(list_to_pid(Pid), fun() -> lately:f({bad, 1}) end) end),
        violations(live:lines(Monitor)) =/= []
    end),
    ?assertEqual([], lists:usort(live:gaps(live:lines(Monitor))) -- ["reload"]).

check_a_process_that_was_of_no_use_is_watched_once_it_has_a_selected_name() ->
    Node = start_node(),
    Monitor = watch(Node, [{text, "with subject:loop(1) monitor ff. property named with name kv monitor never [_ ? bad]."}]),
    live:kill(Monitor, "STOP"),
    on(Node, fun() -> register(kv, subject:start()), timer:sleep(100) end),
    live:kill(Monitor, "CONT"),
    [begin on(Node, fun() -> subject:tell(whereis(kv), bad) end), live:await(Monitor, #{verdict => "no"}) end || _ <- lists:seq(1, 5)].

check_a_plain_process_that_starts_in_init_uses_the_transform() ->
    Node = start_node(),
    live:load(Node, "-module(plain). -export([init/1]). init(_) -> receive b -> receive a -> ok end end.", [{parse_transform, monitor_cnode_receive}]),
    {_, Lines} = verdicts(Node, "with plain:init(_) monitor never [_ ? M].", fun() -> Pid = spawn(plain, init, [0]), Pid ! a, Pid ! b, live:wait_for([Pid]) end),
    ?assertEqual(["b", "a"], bound('M', Lines)).
