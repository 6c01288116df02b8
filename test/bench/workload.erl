%% What the benchmarks run on the watched node. Each workload ends with a planted bug.
%% Servers are spawned from here, because detectEr's inline mode rewrites the spawn.
-module(workload).
-compile([export_all, nowarn_export_all]).

loop(Total) ->
    receive
        {Client, {add, A, B}} -> Client ! {ok, A + B + planted(A)}, loop(Total + 1);
        {Client, {add, A, B}, _Rows} -> Client ! {ok, A + B + planted(A)}, loop(Total + 1);
        {Client, {set, Value}} -> Client ! {ok, Value}, loop(Total + 1);
        {Client, stp} -> Client ! {bye, Total}
    end.

planted(-1) -> 1;
planted(_) -> 0.

server() -> spawn(workload, loop, [0]).
ask(Server, Message) -> Server ! Message, receive {ok, _} -> ok; {bye, _} -> ok end.
repeat(0, _) -> ok;
repeat(N, Fun) -> Fun(N), repeat(N - 1, Fun).
together(Funs) -> [receive {'DOWN', Monitor, _, _, _} -> ok end || Monitor <- [monitor(process, spawn(workload, apply_fun, [Fun])) || Fun <- Funs]].
apply_fun(Fun) -> Fun().
copies(N, Fun) -> together(lists:duplicate(N, Fun)).

%% The bug comes last in the same server's trace as the load, so it is reported only after all of that.
pair(Requests, Request, Bug) ->
    fun() -> Server = server(), repeat(Requests, fun(N) -> ask(Server, Request(N)) end), ask(Server, Bug()) end.
add(N) -> {self(), {add, N, 7}}.
wrong_sum() -> add(-1).

%% Each returns the number of bugs that it planted.
steady() -> copies(8, pair(50000, fun add/1, fun wrong_sum/0)), 8.

churn() ->
    Life = fun(_) -> Server = server(), repeat(5, fun(N) -> ask(Server, add(N)) end), ask(Server, {self(), stp}) end,
    copies(8, fun() -> repeat(2500, Life), ask(server(), wrong_sum()) end),
    8.

large() ->
    Rows = [{row, N, N * 1000, ok} || N <- lists:seq(1, 40)],
    copies(8, pair(10000, fun(N) -> {self(), {add, N, 7}, Rows} end, fun() -> {self(), {add, -1, 7}, Rows} end)),
    8.

bystanders() ->
    together([pair(4000, fun add/1, fun wrong_sum/0) | lists:duplicate(8, unselected_pair(49500))]),
    1.

unselected_pair(Requests) -> fun() -> Server = spawn(workload, unselected, []), repeat(Requests, fun(N) -> ask(Server, add(N)) end) end.
unselected() -> loop(0).

one_percent() ->
    copies(8, pair(50000, fun(N) when N rem 50 =:= 0 -> {self(), {set, N}}; (N) -> add(N) end, fun() -> {self(), {set, -1}} end)),
    8.

init([]) -> {ok, []}.
handle_call({add, A, B}, _, State) -> {reply, {ok, A + B + planted(A)}, State}.

gen_server() ->
    {ok, Server} = gen_server:start(workload, [], []),
    copies(50, fun() -> repeat(3000, fun(N) -> gen_server:call(Server, {add, N, 7}) end) end),
    gen_server:call(Server, {add, -1, 7}),
    1.

deadline() -> steady().
across() -> steady().

%% The time that the node's threads have spent on a CPU, in microseconds.
cpu() ->
    Threads = filelib:wildcard("/proc/self/task/*/schedstat"),
    lists:sum([element(1, string:to_integer(Text)) || Thread <- Threads, {ok, Text} <- [file:read_file(Thread)]]) div 1000.

%% Start runs the workload and returns its count of bugs; each verdict is a message to this process.
measure(Start, Verdicts) ->
    register(verdicts, self()),
    Cpu = cpu(),
    Began = erlang:monotonic_time(microsecond),
    Bugs = Start(),
    Ran = erlang:monotonic_time(microsecond),
    Caught = lists:all(fun(_) -> Verdicts() end, lists:seq(1, Bugs)),
    #{caught => Caught, ran => Ran - Began, wall => erlang:monotonic_time(microsecond) - Began, cpu => cpu() - Cpu}.

verdict() -> receive #{verdict := no} -> true after 5000 -> false end.

%% The floor: the least that any tracer of these processes can cost.
discard() -> receive {drained, From} -> From ! drained, discard(); _ -> discard() end.
