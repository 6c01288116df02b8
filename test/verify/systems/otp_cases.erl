%% Processes, ETS and behaviours. Each exported function of arity 0 has one result on every interleaving, if no
%% timeout fires early, and it must be the same in `verify' as on a node.
-module(otp_cases).

-export([exit_signals/0, links/0, monitors/0, names/0, aliases/0, timers/0, tables/0, table_kinds/0, table_access/0,
         server_calls/0, server_starts/0, server_stops/0, server_timeouts/0, late_replies/0, one_for_one/0,
         one_for_all/0, rest_for_one/0, restart_types/0, giving_up/0, child_management/0, dynamic_children/0,
         failed_starts/0, shutdown_order/0, pool/0, special_processes/0]).
-export([init/1, handle_call/3, handle_cast/2, handle_info/2, handle_continue/2, terminate/2, start_child/2,
         start_link/1]).

%% Without pids, references, funs and stack traces, which differ.
plain(Term) when is_pid(Term) -> pid;
plain(Term) when is_reference(Term) -> ref;
plain(Term) when is_function(Term) -> function;
plain([{_, _, _, [{file, _} | _]} | _]) -> [];
plain([First | Rest]) -> [plain(First) | plain(Rest)];
plain(Term) when is_tuple(Term) -> list_to_tuple(plain(tuple_to_list(Term)));
plain(Term) -> Term.

outcome(Fun) -> plain(try Fun() catch Class:Reason -> {Class, Reason} end).

in_turn(Funs) -> [outcome(Fun) || Fun <- Funs].

%% What has come once everything else is at rest. In `verify', that is when a timeout fires.
mail() ->
    case get(await_rest) of
        undefined -> timer:sleep(1);
        Await -> Await()
    end,
    flush().

flush() -> receive Message -> [plain(Message) | flush()] after 0 -> [] end.

next() -> receive Message -> plain(Message) end.

await(Pid) ->
    Ref = monitor(process, Pid),
    receive {'DOWN', Ref, _, _, _} -> Pid end.

dead() -> await(spawn(fun() -> ok end)).

exit_signals() ->
    Me = self(),
    [begin
         {Pid, Ref} = spawn_monitor(fun() -> process_flag(trap_exit, Traps), Me ! ready, exit({got, next()}) end),
         ready = next(),
         exit(Pid, Reason),
         Pid ! nothing,
         receive {'DOWN', Ref, _, _, Why} -> Why end
     end || Traps <- [false, true], Reason <- [normal, kill, other]].

links() ->
    Untrapped = outcome(fun() -> link(dead()) end),
    process_flag(trap_exit, true),
    Reasons = [begin spawn_link(Fun), next() end
               || Fun <- [fun() -> ok end, fun() -> exit(kill) end, fun() -> error(bad) end, fun() -> throw(up) end,
                          fun() -> exit(self(), normal), exit(survived) end,
                          fun() -> spawn_link(fun() -> exit(chain) end), next() end]],
    Unlinked = spawn_link(fun next/0),
    unlink(Unlinked),
    exit(Unlinked, kill),
    link(dead()),
    {Untrapped, Reasons, mail()}.

monitors() ->
    Pid = spawn(fun next/0),
    register(watched, Pid),
    [_, Dropped, Flushed] = [monitor(process, Target) || Target <- [watched, Pid, dead()]],
    Removed = [demonitor(Dropped, [info]), demonitor(Dropped, [info]), demonitor(Flushed, [flush])],
    Pid ! stop,
    ByName = next(),
    monitor(process, nobody),
    {Removed, ByName, mail(), is_process_alive(Pid), is_process_alive(self())}.

names() ->
    in_turn([fun() -> register(me, self()) end, fun() -> register(again, self()) end, fun() -> whereis(me) end,
             fun() -> register(late, dead()) end, fun() -> me ! 1 end, fun() -> {me, node()} ! 2 end,
             fun() -> unregister(me) end, fun() -> unregister(me) end, fun() -> me ! 3 end,
             fun() -> {me, node()} ! 4 end, fun() -> dead() ! 5 end, fun() -> whereis(me) end, fun mail/0]).

aliases() ->
    Alias = monitor(process, spawn_link(fun next/0), [{alias, demonitor}]),
    Alias ! first,
    First = next(),
    demonitor(Alias),
    Alias ! second,
    {First, mail()}.

timers() ->
    erlang:send_after(1, self(), plain),
    First = next(),
    Fired = erlang:start_timer(1, self(), tagged),
    Second = next(),
    Cancelled = erlang:cancel_timer(erlang:send_after(10000, self(), never)),
    {First, Second, erlang:cancel_timer(Fired), is_integer(Cancelled), timer:sleep(1), mail()}.

tables() ->
    T = ets:new(t, [private]),
    Sorted = fun(Fun) -> fun() -> lists:sort(Fun()) end end,
    in_turn([fun() -> ets:insert(T, [{a, 1, x}, {b, 2, 2}, {1, 3, y}]) end, fun() -> ets:insert(T, {a, 4, x}) end,
             fun() -> ets:insert_new(T, [{c, 0}, {a, 0}]) end, fun() -> ets:lookup(T, a) end,
             fun() -> ets:lookup(T, 1.0) end, fun() -> ets:member(T, c) end, fun() -> ets:update_counter(T, b, 0) end,
             fun() -> ets:update_counter(T, a, {3, 1}) end, fun() -> ets:lookup_element(T, b, 2) end,
             fun() -> ets:match(T, {'$2', '$1', '$1'}) end, Sorted(fun() -> ets:match_object(T, {'_', '_', x}) end),
             Sorted(fun() -> ets:select(T, [{{'$1', '$2', '_'}, [{'>', '$2', 2}], [{{'$2', '$1'}}]}]) end),
             fun() -> ets:take(T, b) end, fun() -> ets:delete(T, a) end, fun() -> ets:insert(T, oops) end,
             fun() -> ets:info(T, size) end, fun() -> ets:match_delete(T, {1, '_', '_'}) end,
             fun() -> ets:tab2list(T) end, fun() -> ets:delete(T) end, fun() -> ets:lookup(T, a) end,
             fun() -> ets:info(T, size) end]).

table_kinds() ->
    [begin
         T = ets:new(t, [Kind, {keypos, 2}]),
         [ets:insert(T, Row) || Row <- [{a, 2}, {b, 1}, {b, 1}, {c, 1}, {d, 2.0}]],
         ets:delete_object(T, {c, 1}),
         {ets:lookup(T, 1), ets:lookup(T, 2), ets:info(T, size)}
     end || Kind <- [set, ordered_set, bag, duplicate_bag]].

table_access() ->
    Me = self(),
    [begin
         Owner = spawn(fun() -> Me ! ets:new(shared, [named_table, Access]), next() end),
         shared = next(),
         Results = in_turn([fun() -> ets:insert(shared, {a}) end, fun() -> ets:lookup(shared, a) end,
                            fun() -> ets:new(shared, [named_table]) end]),
         Owner ! stop,
         await(Owner),
         {Results, ets:info(shared, size)}
     end || Access <- [public, protected, private]].

special_processes() ->
    process_flag(trap_exit, true),
    [{outcome(fun() -> proc_lib:Start(erlang, apply, [Fun, []]) end), [M || M <- mail(), element(1, M) =/= 'EXIT']}
     || Start <- [start, start_link], Fun <- [fun() -> proc_lib:init_ack(ready), next() end, fun() -> exit(why) end]].

%% The server does whatever the fun in a message does. Its state is the process that it reports to.
init(Fun) -> Fun().
handle_call(Fun, From, Owner) when is_function(Fun) -> Fun(From, Owner);
handle_call(Other, _, Owner) -> {reply, Other, Owner}.
handle_cast(Fun, Owner) -> Fun(Owner).
handle_info(Message, Owner) -> Owner ! {info, Message}, {noreply, Owner}.
handle_continue(Step, Owner) -> Owner ! {continued, Step}, {noreply, Owner}.
terminate(Reason, Owner) -> Owner ! {terminated, Reason}.

server() ->
    Me = self(),
    {ok, Server} = gen_server:start(?MODULE, fun() -> {ok, Me} end, []),
    Server.

server_calls() ->
    [{outcome(fun() -> gen_server:call(server(), Fun) end), mail()}
     || Fun <- [fun(_, S) -> {reply, 1, S} end, fun(From, S) -> gen_server:reply(From, 2), {noreply, S} end,
                fun(_, S) -> throw({reply, 3, S}) end, fun(_, S) -> {reply, 4, S, {continue, on}} end,
                fun(_, S) -> {stop, normal, 5, S} end, fun(_, S) -> {stop, why, S} end, fun(_, _) -> nonsense end,
                fun(_, _) -> error(bad) end, fun(_, S) -> {reply, catch gen_server:call(self(), x), S} end]]
        ++ in_turn([fun() -> gen_server:call(nobody, x) end, fun() -> gen_server:call(dead(), x, infinity) end,
                    fun() -> gen_server:cast(nobody, x) end]).

server_starts() ->
    Me = self(),
    Named = fun() -> gen_server:start({local, named}, ?MODULE, fun() -> {ok, Me, {continue, first}} end, []) end,
    [outcome(fun() -> gen_server:start(?MODULE, Fun, []) end)
     || Fun <- [fun() -> ignore end, fun() -> {stop, why} end, fun() -> nonsense end, fun() -> error(bad) end,
                fun() -> exit(self(), kill) end]]
        ++ in_turn([Named, Named, fun() -> gen_server:call(named, x) end, fun mail/0,
                    fun() -> gen_server:start(?MODULE, fun next/0, [{timeout, 10}]) end]).

server_stops() ->
    Me = self(),
    Trapping = fun() -> process_flag(trap_exit, true), {ok, Me} end,
    in_turn([fun() -> gen_server:stop(server()) end, fun mail/0, fun() -> gen_server:stop(nobody) end,
             fun() -> gen_server:cast(server(), fun(S) -> {stop, {shutdown, 1}, S} end) end, fun mail/0,
             fun() -> spawn(fun() -> gen_server:start_link(?MODULE, Trapping, []) end) end, fun mail/0,
             fun() -> exit(element(2, gen_server:start(?MODULE, Trapping, [])), stranger) end, fun mail/0]).

server_timeouts() ->
    in_turn([fun() -> gen_server:call(server(), fun(_, S) -> {reply, ok, S, 1} end) end, fun next/0,
             fun() -> gen_server:call(server(), fun(_, S) -> {noreply, S} end, 10) end]).

late_replies() ->
    [begin
         Server = server(),
         From = gen_server:call(Server, fun(From, S) -> {reply, From, S} end, Timeout),
         gen_server:call(Server, fun(_, S) -> gen_server:reply(From, again), {reply, ok, S} end),
         mail()
     end || Timeout <- [infinity, 5000]].

%% A child says when it starts and stops. It is a gen_server that traps exits.
start_child(Owner, Id) ->
    gen_server:start_link(?MODULE, fun() -> process_flag(trap_exit, true), Owner ! {started, Id}, {ok, Owner} end, []).

spec(Id, Restart) -> #{id => Id, start => {?MODULE, start_child, [self(), Id]}, restart => Restart}.

supervisor(Flags, Specs) ->
    process_flag(trap_exit, true),
    supervisor:start_link(?MODULE, fun() -> {ok, {Flags, Specs}} end).

stop_child(Supervisor, Id, Reason) ->
    {Id, Pid, _, _} = lists:keyfind(Id, 1, supervisor:which_children(Supervisor)),
    gen_server:cast(Pid, fun(S) -> {stop, Reason, S} end),
    mail().

restarts(Strategy) ->
    {ok, Supervisor} = supervisor(#{strategy => Strategy}, [spec(a, permanent), spec(b, permanent), spec(c, temporary),
                                                            spec(d, transient)]),
    in_turn([fun mail/0, fun() -> stop_child(Supervisor, b, why) end, fun() -> supervisor:which_children(Supervisor) end]).

one_for_one() -> restarts(one_for_one).
one_for_all() -> restarts(one_for_all).
rest_for_one() -> restarts(rest_for_one).

restart_types() ->
    [begin
         {ok, Supervisor} = supervisor({one_for_one, 1, 5}, [spec(a, Restart)]),
         Mail = stop_child(Supervisor, a, Reason),
         {Mail, plain(supervisor:which_children(Supervisor))}
     end || Restart <- [permanent, transient, temporary], Reason <- [{shutdown, x}, why]].

giving_up() ->
    {ok, Supervisor} = supervisor(#{intensity => 0}, [spec(a, permanent), spec(b, permanent)]),
    stop_child(Supervisor, a, why).

child_management() ->
    {ok, S} = supervisor(#{}, [spec(a, permanent)]),
    [outcome(fun() -> apply(supervisor, Function, [S | Arguments]) end)
     || {Function, Arguments} <- [{start_child, [spec(a, permanent)]}, {restart_child, [a]}, {delete_child, [a]},
                                  {terminate_child, [a]}, {start_child, [spec(a, permanent)]}, {count_children, []},
                                  {restart_child, [a]}, {start_child, [spec(b, temporary)]}, {terminate_child, [b]},
                                  {restart_child, [b]}, {terminate_child, [a]}, {delete_child, [a]},
                                  {which_children, []}]].

dynamic_children() ->
    {ok, S} = supervisor(#{strategy => simple_one_for_one}, [#{id => any, start => {?MODULE, start_child, [self()]}}]),
    [{ok, A}, {ok, B}] = [supervisor:start_child(S, [Id]) || Id <- [a, b]],
    in_turn([fun() -> exit(A, kill) end, fun mail/0, fun() -> supervisor:terminate_child(S, B) end,
             fun() -> supervisor:terminate_child(S, B) end, fun() -> supervisor:terminate_child(S, self()) end,
             fun() -> supervisor:restart_child(S, any) end, fun() -> supervisor:which_children(S) end,
             fun() -> supervisor:count_children(S) end]).

failed_starts() ->
    Returning = fun(Result) -> #{id => b, start => {erlang, hd, [[Result]]}} end,
    [{outcome(fun() -> supervisor(#{}, [spec(a, permanent), Second]) end), [M || M <- mail(), element(1, M) =/= 'EXIT']}
     || Second <- [Returning({error, why}), Returning(nonsense), Returning(ignore), spec(a, permanent)]].

shutdown_order() ->
    Me = self(),
    Deaf = fun() -> {ok, spawn_link(fun() -> process_flag(trap_exit, true), Me ! deaf, receive never -> ok end end)} end,
    {ok, Supervisor} = supervisor(#{}, [spec(a, permanent), (spec(b, permanent))#{shutdown => brutal_kill},
                                        #{id => c, start => {erlang, apply, [Deaf, []]}, shutdown => 10}]),
    Started = mail(),
    exit(Supervisor, shutdown),
    {Started, next(), next()}.

start_link(Owner) -> gen_server:start_link(?MODULE, fun() -> {ok, Owner} end, []).

pool() ->
    {ok, Pool} = poolboy:start_link([{worker_module, ?MODULE}, {size, 1}, {max_overflow, 1}], self()),
    [First, Second, Third] = [poolboy:checkout(Pool, false) || _ <- [1, 2, 3]],
    in_turn([fun() -> Third end, fun() -> poolboy:status(Pool) end, fun() -> gen_server:call(Pool, get_all_monitors) end,
             fun() -> poolboy:checkout(Pool, true, 10) end, fun() -> poolboy:checkin(Pool, Second) end,
             fun() -> poolboy:status(Pool) end, fun() -> exit(First, kill) end, fun mail/0,
             fun() -> poolboy:transaction(Pool, fun(W) -> gen_server:call(W, echo) end) end,
             fun() -> poolboy:status(Pool) end]).
