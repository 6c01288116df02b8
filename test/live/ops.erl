%% HTTP servers and clients, and other programs, for the tests of metrics, alerts and the page. All on loopback.
-module(ops).
-compile([export_all, nowarn_export_all]).

%% A monitor with --listen, and its port.
serve(Node, Specs, Args) ->
    Monitor = live:watch(Node, Specs, ["--listen", "0" | Args]),
    {Monitor, port_of(Monitor)}.

port_of(Monitor) ->
    [#{message := Message}] = live:select(live:lines(Monitor), #{topic => "listening"}),
    {match, [Port]} = re:run(Message, ":(\\d+)/$", [{capture, [1], list}]),
    list_to_integer(Port).

url(Port, Path) -> lists:concat(["http://127.0.0.1:", Port, Path]).

free_port() ->
    {ok, Socket} = gen_tcp:listen(0, [{ip, loopback}]),
    {ok, Port} = inet:port(Socket),
    gen_tcp:close(Socket),
    Port.

wrong_sum(Node, A, B) ->
    live:on(Node, fun() -> calc_server:misbehave(wrong_sum), calc_server:add(A, B), calc_server:behave() end).

calculator() ->
    Node = live:start_node(),
    live:on(Node, fun() -> calc_server:start(0) end),
    Node.

%% The status, which is 0 if nothing answers, and the body.
fetch(Port, Path) -> fetch(Port, Path, []).
fetch(Port, Path, CurlArgs) ->
    {_, Output} = run("curl", ["-s", "-m", "10", "-w", "%{http_code}", url(Port, Path) | CurlArgs]),
    {Body, Status} = lists:split(length(Output) - 3, Output),
    {list_to_integer(Status), Body}.

status(Port, Path, CurlArgs) -> element(1, fetch(Port, Path, CurlArgs)).

%% From each series, without the prefix, to its value.
metrics(Port) ->
    {200, Text} = fetch(Port, "/metrics"),
    maps:from_list([{Series, json_line:decode([$[, Value, $]])} || "monitor_cnode_" ++ Line <- string:split(Text, "\n", all),
                                                                  [Series, Value] <- [string:split(Line, " ", trailing)]]).

metric(Port, Series) -> hd(map_get(lists:flatten(Series), metrics(Port))).
await_metric(Port, Series, Value) -> live:until(fun() -> maps:get(lists:flatten(Series), metrics(Port), none) == [Value] end).

contains(Text, Part) -> string:find(Text, Part) =/= nomatch.

%% The exit status and the output.
run(Program, Args) -> run(Program, Args, []).
run(Program, Args, Options) ->
    Path = os:find_executable(Program),
    Path =/= false orelse error({not_installed, Program}),
    output(open_port({spawn_executable, Path}, [{args, Args}, binary, exit_status, stderr_to_stdout | Options]), []).

output(Port, Before) ->
    receive
        {Port, {data, Data}} -> output(Port, [Before, Data]);
        {Port, {exit_status, Status}} -> {Status, unicode:characters_to_list(Before)}
    end.

%% Starts a server, which live:kill/2 can signal and which ends with the test.
daemon(Program, Args, Port) ->
    Daemon = open_port({spawn_executable, "/bin/sh"}, [{args, ["-c", "exec \"$@\" 2>/dev/null", "sh", Program | Args]}]),
    put({lines, Daemon}, []),
    put({os_pid, Daemon}, element(2, erlang:port_info(Daemon, os_pid))),
    live:until(fun() -> status(Port, "/-/ready", []) =:= 200 end),
    Daemon.

%% An HTTP server that answers with these statuses, and then with the last for ever. `hang` is no answer.
receiver(Statuses) ->
    {ok, Listener} = gen_tcp:listen(0, [{ip, loopback}, {active, false}, {packet, http}, {backlog, 256}]),
    {ok, Port} = inet:port(Listener),
    Test = self(),
    spawn(fun() -> accept(Listener, Statuses, fun(Path, Body) -> Test ! {posted, Port, Path, Body} end) end),
    Port.

accept(Listener, [Status | Later], Tell) ->
    case gen_tcp:accept(Listener) of
        {ok, Socket} ->
            catch answer(Socket, Status, Tell),
            accept(Listener, case Later of [] -> [Status]; _ -> Later end, Tell);
        {error, closed} ->
            ok
    end.

answer(Socket, Status, Tell) ->
    {ok, {http_request, 'POST', {abs_path, Path}, _}} = gen_tcp:recv(Socket, 0),
    #{'Content-Length' := Length, 'Content-Type' := "application/json"} = headers(Socket),
    inet:setopts(Socket, [{packet, raw}, binary]),
    {ok, Body} = gen_tcp:recv(Socket, list_to_integer(Length)),
    Tell(Path, string:trim(unicode:characters_to_list(Body))),
    Status =:= hang orelse begin
        gen_tcp:send(Socket, lists:concat(["HTTP/1.1 ", Status, " X\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"])),
        gen_tcp:close(Socket)
    end.

headers(Socket) ->
    case gen_tcp:recv(Socket, 0) of
        {ok, {http_header, _, Name, _, Value}} -> (headers(Socket))#{Name => Value};
        {ok, http_eoh} -> #{}
    end.

%% The path and the text of the next request.
posted(Port) -> receive {posted, Port, Path, Body} -> {Path, Body} after 60000 -> error(nothing_posted) end.
posted_json(Port) -> json_line:decode(element(2, posted(Port))).
posted_so_far(Port) -> receive {posted, Port, _, Body} -> [json_line:decode(Body) | posted_so_far(Port)] after 0 -> [] end.
