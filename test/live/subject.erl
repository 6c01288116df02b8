%% Processes for the tests to watch.
-module(subject).
-compile([export_all, nowarn_export_all]).

%% Runs what it is told to, and ignores the rest.
loop(State) ->
    receive
        {run, From, Fun} -> Fun(), From ! done, loop(State);
        stop -> ok;
        _ -> loop(State)
    end.

start() -> spawn(?MODULE, loop, [0]).
run(Pid, Fun) -> Pid ! {run, self(), Fun}, receive done -> Pid end.
tell(Pid, Message) -> Pid ! Message, run(Pid, fun() -> ok end).
once(To, Message) -> To ! Message.
from_fun() -> spawn(fun() -> put(result, loop(0)) end).
from_tail_call() -> spawn(fun() -> loop(0) end).

%% A gen_server, or with {statem, _} a gen_statem, or with {supervisor, _} a supervisor.
init({statem, Data}) -> {ok, idle, Data};
init({supervisor, Children}) -> {ok, {#{}, Children}};
init(large) -> {ok, lists:seq(1, 1000000)};
init(State) -> {ok, State}.

handle_call({answer, How}, From, State) -> How(From), {noreply, State};
handle_call({after_go, Reply}, _, State) -> receive go -> {reply, Reply, State} end;
handle_call(Request, _, State) -> {reply, {echo, Request}, State}.
handle_cast({crash, Reason}, State) -> {stop, Reason, State};
handle_cast(_, State) -> {noreply, State}.
handle_info({answer, How}, State) -> How(), {noreply, State};
handle_info(_, State) -> {noreply, State}.

callback_mode() -> handle_event_function.
handle_event({call, From}, Request, _, _) -> {keep_state_and_data, [{reply, From, {echo, Request}}]};
handle_event(_, _, _, _) -> keep_state_and_data.

server() -> element(2, gen_server:start(?MODULE, [], [])).
