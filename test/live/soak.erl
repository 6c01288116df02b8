%% Twenty minutes of mixed load, with the memory of both sides each minute.
-module(soak).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").

%% Servers that come and go, gen_server calls, lockers with dying clients and unrelated spawns, with short rests.
load() ->
    Server = subject:server(),
    Round = fun() ->
        calc_load:run(none, 8, 4, 40),
        [otp_tests:exchange(Server) || _ <- lists:seq(1, 50)],
        across_tests:run(locker_ft),
        live:wait_for([spawn(fun() -> ok end) || _ <- lists:seq(1, 100)]),
        timer:sleep(50)
    end,
    (fun Again() -> Round(), Again() end)().

resident_megabytes(OsPid) ->
    {ok, Status} = file:read_file(lists:concat(["/proc/", OsPid, "/status"])),
    {match, [Kilobytes]} = re:run(Status, "VmRSS:\\s*(\\d+)", [{capture, all_but_first, list}]),
    list_to_integer(Kilobytes) / 1024.

check_memory_stays_flat() ->
    Node = live:start_node(),
    Monitor = live:watch(Node, ["calc_server.hml", "locker/ft_mutex.hml", "locker/one_grant.hml",
                                {text, "with subject:init(_) monitor every [call(_, _, _, T)] expect [reply(_, _, _, T)] within 5s."}]),
    live:on(Node, fun() -> register(load, spawn(fun load/0)) end),
    Samples = [begin
         timer:sleep(60000),
         {Shim, Total} = live:on(Node, fun() -> {overload_tests:shim_bytes(hd(live:shim("keeper"))), erlang:memory(total)} end),
         Resident = resident_megabytes(live:os_pid(Monitor)),
         live:measured("minute ~b: monitor ~.1f MB, shim ~.1f MB, node ~.1f MB", [Minute, Resident, Shim / 1048576, Total / 1048576]),
         {Resident, Total / 1048576}
     end || Minute <- lists:seq(1, 20)],
    live:on(Node, fun() -> exit(whereis(load), kill) end),
    ?assertEqual([], live:violations(live:lines(Monitor))),
    calc_load:catches_a_bug(Node, Monitor),
    live:measured("~0p", [maps:with([events, gaps], lists:last(element(2, live:stop(Monitor))))]),
    [{EarlyMonitor, EarlyNode}, {LateMonitor, LateNode}] = [lists:nth(5, Samples), lists:last(Samples)],
    ?assert(LateMonitor < EarlyMonitor + 5),
    ?assert(LateNode < EarlyNode + 20).
