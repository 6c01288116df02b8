%% call, reply, cast and info, deadlines, and software that we did not write.
-module(otp_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(live, [on/2, watch/2, stop/1, violations/1, start_node/0]).

every_event(Selector) ->
    {text, "with " ++ Selector ++ " monitor never [call(_, _, _) | reply(_, _, _) | cast(_, _) | info(_, _)]."}.

events(Lines) -> [lists:last(Events) || #{verdict := "no", last_events := Events} <- Lines].
text(Format, Args) -> lists:flatten(io_lib:format(Format, Args)).

exchange(Server) ->
    gen_server:cast(Server, one),
    Server ! two,
    {echo, three} = gen_server:call(Server, three, infinity),
    [Server, self()].

expected([Server, Client]) ->
    [text("cast(~s, one)", [Server]), text("info(~s, two)", [Server]), text("call(~s, three, ~s)", [Server, Client]),
     text("reply(~s, {echo,three}, ~s)", [Client, Server])].

check_gen_server_and_gen_statem_events_come_in_the_order_of_handling() ->
    Node = start_node(),
    Monitor = watch(Node, [every_event("subject:init(_)")]),
    Runs = on(Node, fun() -> [exchange(subject:server()), exchange(element(2, gen_statem:start(subject, {statem, []}, [])))] end),
    ?assertEqual(lists:flatmap(fun expected/1, Runs), events(element(2, stop(Monitor)))),
    ?assertEqual([], live:footprint(Node)).

check_every_way_of_replying_is_paired_with_its_client() ->
    Node = start_node(),
    Monitor = watch(Node, [{text, "with subject:init(_) monitor never [reply(Client, Reply, _)]."}]),
    Clients = on(Node, fun() ->
        Server = subject:server(),
        Ways = [fun(From) -> gen_server:reply(From, alias) end,
                fun({Pid, Tag}) -> Pid ! {Tag, by_hand} end,
                fun(From) -> self() ! {answer, fun() -> gen_server:reply(From, deferred) end} end,
                fun({Pid, _} = From) -> exit(Pid, kill), live:wait_for([Pid]), gen_server:reply(From, dead) end,
                fun(From) -> live:wait_for([spawn(fun() -> gen_server:reply(From, delegated) end)]) end],
        [begin
             Client = spawn(fun() -> gen_server:call(Server, {answer, How}, Timeout) end),
             live:wait_for([Client]),
             sys:get_state(Server),
             Client
         end || Timeout <- [60000, infinity], How <- Ways]
    end),
    Replies = ["alias", "by_hand", "deferred", "dead", "delegated"],
    Seen = [{Client, Reply} || #{bindings := #{'Client' := Client, 'Reply' := Reply}} <- element(2, stop(Monitor))],
    ?assertEqual(lists:zip(Clients, Replies ++ Replies), Seen).

check_the_servers_state_is_not_copied() ->
    Node = start_node(),
    Monitor = live:watch(Node, ["gen_server"], ["--node-memory", "8MB"]),
    on(Node, fun() ->
        {ok, Server} = gen_server:start(subject, large, []),
        [exchange(Server) || _ <- lists:seq(1, 100)]
    end),
    ?assertMatch({0, _}, stop(Monitor)).

check_the_library_properties_for_any_gen_server() ->
    Node = start_node(),
    Monitor = watch(Node, ["gen_server"]),
    {Twice, Crashed, Silent} = on(Node, fun() ->
        [Good, Twice, Crashed, Silent] = [subject:server() || _ <- lists:seq(1, 4)],
        exchange(Good),
        gen_server:call(Twice, {answer, fun(From) -> [gen_server:reply(From, N) || N <- [1, 2]] end}),
        gen_server:cast(Good, {crash, {shutdown, done}}),
        gen_server:cast(Crashed, {crash, boom}),
        spawn(fun() -> gen_server:call(Silent, {answer, fun(_) -> ok end}, infinity) end),
        {Twice, Crashed, Silent}
    end),
    %% Nothing else happens on the node: the deadline fires in silence.
    live:await(Monitor, #{property => "answered_in_time", cause => "deadline"}),
    ?assertEqual([{"answered_in_time", Silent}, {"answered_once", Twice}, {"no_abnormal_exit", Crashed}],
                 lists:sort(violations(element(2, stop(Monitor))))).

check_a_backlog_in_the_monitor_misses_no_deadline() ->
    Node = start_node(),
    Monitor = watch(Node, [{text, "with subject:init(_) monitor every [call(_, _, _, T)] expect [reply(_, _, _, T)] within 2s."}]),
    Server = on(Node, fun subject:server/0),
    Slowly = fun(From) -> erlang:send_after(50, self(), {answer, fun() -> gen_server:reply(From, ok) end}) end,
    on(Node, fun() -> spawn(fun() -> gen_server:call(list_to_pid(Server), {answer, Slowly}) end) end),
    live:kill(Monitor, "STOP"),
    on(Node, fun() -> [gen_server:call(list_to_pid(Server), {answer, Slowly}) || _ <- lists:seq(1, 50)] end),
    live:kill(Monitor, "CONT"),
    {Status, Lines} = stop(Monitor),
    ?assertMatch({0, #{properties := [#{events := 102}]}}, {Status, lists:last(Lines)}).

%% Debian builds Elixir and poolboy for its own OTP.
debian_node(Libraries) ->
    live:start_node(#{exec => os:find_executable("erl"), args => lists:append([["-pa", Path] || Path <- Libraries])}).

check_an_elixir_gen_server() ->
    Node = debian_node([string:trim(os:cmd("elixir -e 'IO.puts(:code.lib_dir(:elixir))'")) ++ "/ebin"]),
    Evaluate = fun(Code) -> on(Node, fun() -> element(1, 'Elixir.Code':eval_string(list_to_binary(Code))) end) end,
    on(Node, fun() -> application:ensure_all_started(elixir) end),
    Evaluate("defmodule Shop.Cart do\n use GenServer\n def init(n), do: {:ok, n}\n"
             " def handle_call({:add, item}, _, n), do: {:reply, %{total: n + item.qty}, n + item.qty}\n"
             " def handle_call(:later, from, n), do: (GenServer.reply(from, :ok); {:noreply, n})\nend\n"
             "GenServer.start(Shop.Cart, 0, name: Shop.Cart)"),
    Spec = "property total with 'Elixir.Shop.Cart':init(_) monitor every [call(_, {add, Item}, _, T)] never [reply(_, #{total := N}, _, T) when N < 0].",
    Monitor = live:watch(Node, [{text, Spec}, "gen_server"], ["--syntax", "elixir"]),
    Evaluate("GenServer.call(Shop.Cart, :later); for q <- [1, -5], do: GenServer.call(Shop.Cart, {:add, %{qty: q, sku: \"a\"}})"),
    {1, Lines} = stop(Monitor),
    ?assertMatch([#{property := "total", signature := "Shop.Cart.init/1", bindings := #{'Item' := "%{qty: -5, sku: \"a\"}"}}],
                 live:select(Lines, #{verdict => "no"})).

check_a_stale_checkin_lends_a_poolboy_worker_twice() ->
    Node = debian_node([]),
    Monitor = watch(Node, ["poolboy"]),
    on(Node, fun() ->
        Pool = pool_client:pool(2),
        live:wait_for([spawn(pool_client, run, [Pool, fun() -> [poolboy:transaction(Pool, fun(_) -> erlang:yield() end) || _ <- lists:seq(1, 200)] end])
                       || _ <- lists:seq(1, 8)]),
        live:wait_for([spawn(pool_client, run, [Pool, fun() -> poolboy:checkout(Pool) end]) || _ <- lists:seq(1, 8)])
    end),
    {Status, Clean} = stop(Monitor),
    ?assertMatch({0, #{events := Events}} when Events > 5000, {Status, lists:last(Clean)}),
    Second = watch(Node, ["poolboy"]),
    [Worker, Holder, Third] = on(Node, fun() ->
        Pool = pool_client:pool(1),
        [Stale, Holder, Third] = [spawn(pool_client, run, [Pool, fun() -> subject:loop(0) end]) || _ <- lists:seq(1, 3)],
        subject:run(Stale, fun() -> put(worker, poolboy:checkout(Pool)), poolboy:checkin(Pool, get(worker)) end),
        subject:run(Holder, fun() -> poolboy:checkout(Pool) end),
        subject:run(Stale, fun() -> poolboy:checkin(Pool, get(worker)) end),
        Test = self(),
        subject:run(Third, fun() -> Test ! {worker, poolboy:checkout(Pool)} end),
        receive {worker, Lent} -> [Lent, Holder, Third] end
    end),
    ?assertMatch([#{bindings := #{'Worker' := Worker, 'Borrower' := Holder, 'Second' := Third}}],
                 live:select(element(2, stop(Second)), #{verdict => "no"})).

check_a_reply_from_another_process_keeps_its_place_and_its_time() ->
    Node = start_node(),
    on(Node, fun() -> spawn(fun Draw() -> erlang:unique_integer([monotonic]), receive after 1 -> Draw() end end) end),
    Monitor = watch(Node, [{text, "property order with subject:init(_) monitor every [call(_, _, _)] never [reply(_, _, _)] until [info(_, _)]."
                                  "property time with subject:init(_) monitor every [call(_, _, _)] expect [reply(_, _, _)] within 20ms."}]),
    Server = on(Node, fun() ->
        Server = subject:server(),
        Later = fun(From) -> erlang:send_after(100, self(), {answer, fun() -> spawn(fun() -> gen_server:reply(From, ok) end) end}) end,
        gen_server:call(Server, {answer, Later}),
        Server
    end),
    ?assertEqual([{"time", Server}], violations(element(2, stop(Monitor)))).

check_the_reply_to_a_call_that_began_before_the_attach_is_seen() ->
    Node = live:start_node(),
    Server = live:on(Node, fun() ->
        Started = subject:server(),
        spawn(fun() -> gen_server:call(Started, {after_go, done}, infinity) end),
        live:until(fun() -> process_info(Started, current_function) =:= {current_function, {subject, handle_call, 3}} end),
        Started
    end),
    Monitor = live:watch(Node, [{text, "with subject:init(_) monitor never [reply(_, done, _)]."}]),
    live:on(Node, fun() -> list_to_pid(Server) ! go, gen_server:call(list_to_pid(Server), next) end),
    ?assertMatch({1, [_]}, {element(1, live:stop(Monitor)), live:violations(live:lines(Monitor))}).

check_a_reply_comes_before_its_own_send() ->
    Node = live:start_node(),
    Monitor = live:watch(Node, [{text, "with subject:init(_) monitor every [call(_, _, _)] never [_:_ ! {_, {echo, _}}] until [reply(_, _, _)]."}]),
    live:on(Node, fun() -> gen_server:call(subject:server(), hello) end),
    ?assertMatch({0, _}, live:stop(Monitor)).
