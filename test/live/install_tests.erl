%% What users install: the .deb, `make install`, and the parse transform as a dependency.
-module(install_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").
-import(ops, [contains/2]).

ok(Program, Args, Folder) ->
    {Status, Output} = ops:run(Program, Args, [{cd, Folder}]),
    ?assertMatch({0, _}, {Status, Output}),
    Output.

folder() ->
    Folder = live:scratch(".d"),
    ok = file:make_dir(Folder),
    Folder.

build() -> filename:dirname(os:getenv("MONITOR")).

%% Runs Fun with another binary as the monitor, and Folder as the working directory.
as_monitor(Binary, Folder, Fun) ->
    {Before, {ok, Cwd}} = {os:getenv("MONITOR"), file:get_cwd()},
    os:putenv("MONITOR", Binary),
    ok = file:set_cwd(Folder),
    try Fun() after os:putenv("MONITOR", Before), file:set_cwd(Cwd) end.

check_the_main_job_runs_from_the_unpacked_deb() ->
    Root = folder(),
    ok("cpack", ["-B", Root], build()),
    [Deb] = filelib:wildcard(Root ++ "/monitor-cnode_*.deb"),
    Depends = ok("dpkg-deb", ["--field", Deb, "Depends"], Root),
    ?assertEqual({true, false}, {contains(Depends, "libmicrohttpd"), contains(Depends, "erlang")}),
    ok("dpkg-deb", ["--extract", Deb, "."], Root),
    [?assertEqual({Path, true}, {Path, filelib:is_regular(Root ++ "/usr/" ++ Path)})
     || Path <- ["share/man/man1/monitor_cnode.1.gz", "share/bash-completion/completions/monitor_cnode",
                 "lib/systemd/system/monitor_cnode.service", "share/monitor_cnode/monitor_cnode.rules.yml"]],
    Node = ops:calculator(),
    as_monitor(Root ++ "/usr/bin/monitor_cnode", Root, fun() ->
        {Monitor, Port} = ops:serve(Node, [], ["usr/share/monitor_cnode/specs"]),
        ops:wrong_sum(Node, 1, 2),
        ?assertMatch({200, "<!DOCTYPE html>" ++ _}, ops:fetch(Port, "/")),
        {1, Lines} = live:stop(Monitor),
        ?assertMatch([#{property := "sums", file := "usr/share/monitor_cnode/specs/calc_server.hml"}], live:select(Lines, #{verdict => "no"}))
    end).

check_the_man_page_and_the_completion_know_every_option() ->
    Prefix = folder(),
    ok("cmake", ["--install", ".", "--prefix", Prefix], build()),
    Page = ok("sh", ["-c", "zcat share/man/man1/monitor_cnode.1.gz | sed 's/\\\\-/-/g'"], Prefix),
    Complete = fun(Words) ->
        Script = "source share/bash-completion/completions/monitor_cnode; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1));"
                 "_monitor_cnode \"$1\" \"${@: -1}\" \"${@: -2:1}\"; echo \"${COMPREPLY[@]}\"",
        lists:sort(string:lexemes(ok("bash", ["-c", Script, "bash", "bin/monitor_cnode" | Words], Prefix), " \n"))
    end,
    Commands = Complete([""]) -- ["bin", "lib", "share"],
    ?assertEqual([], ["check", "replay"] -- Commands),
    [begin
         Help = ok(Prefix ++ "/bin/monitor_cnode", Command ++ ["--help"], Prefix),
         {match, Found} = re:run(Help, "^  (?:-.,)?(--\\S+)", [global, multiline, {capture, [1], list}]),
         Options = lists:sort(lists:append(Found)),
         ?assertEqual(Options, Complete(Command ++ ["--"])),
         ?assertEqual([], [Option || Option <- Options, re:run(Page, [".TP\n\\\\fB(-.,)?", Option, "[ \\\\]"]) =:= nomatch])
     end || Command <- [[] | [[Name] || Name <- Commands]]],
    ?assertEqual(["elixir"], Complete(["--syntax", "el"])),
    ?assertEqual(["share/monitor_cnode/specs/calc_server.hml"], Complete(["check", "share/monitor_cnode/specs/ca"])).

check_the_parse_transform_works_as_a_git_dependency() ->
    [Repository, App] = [folder(), folder()],
    % A repository of its own, so that the test also runs from an archive of the sources.
    ok("sh", ["-ec", "tar -C \"$0\" --exclude _build -c erlang_shim | tar -x; git init -qb main; git add .;"
                     "git -c user.name=test -c user.email=test@localhost commit -qm Sources", live:root(".")], Repository),
    ok = file:make_dir(App ++ "/src"),
    [ok = file:write_file(filename:join(App, Name), Text) || {Name, Text} <- [
        {"rebar.config", ["{deps, [{erlang_shim, {git_subdir, \"file://", Repository, "\", {branch, \"main\"}, \"erlang_shim\"}}]}.\n"
                          "{erl_opts, [{parse_transform, monitor_cnode_receive}]}.\n"]},
        {"src/picky.app.src", "{application, picky, [{vsn, \"1\"}, {applications, [kernel, stdlib]}]}."},
        {"src/picky.erl", "-module(picky). -export([loop/0]). loop() -> receive first -> receive second -> ok end end."}]],
    ok("rebar3", ["compile"], App),
    ?assertEqual([], filelib:wildcard(App ++ "/_build/**/calc_server.beam")),
    Node = live:start_node(#{args => ["-pa", App ++ "/_build/default/lib/picky/ebin"]}),
    live:on(Node, fun() -> code:ensure_loaded(picky) end),
    Monitor = live:watch(Node, [{text, "with picky:loop() monitor [_ <- _, picky:loop()][_ ? first][_ ? second]ff."}]),
    % They arrive in the other order, so only the order of taking them violates the property.
    Pid = live:on(Node, fun() -> Picky = spawn(picky, loop, []), Picky ! second, Picky ! first, live:wait_for([Picky]), Picky end),
    {1, Lines} = live:stop(Monitor),
    ?assertMatch([{_, Pid}], live:violations(Lines)).
