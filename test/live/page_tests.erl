%% The live page, in headless Chromium. SCREENSHOTS names a folder in which to leave pictures.
-module(page_tests).
-compile([export_all, nowarn_export_all]).
-include_lib("stdlib/include/assert.hrl").

-define(TOKEN, "0123456789abcdefghij").
-define(MARKUP, "<img src=x onerror=alert(1)></text><script>alert(2)</script>").

%% The document once its script has run.
browse(Url, Name) ->
    Flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
             "--user-data-dir=" ++ live:scratch(".profile"), "--virtual-time-budget=900", "--window-size=1400,1000",
             "--enable-logging=stderr", "--dump-dom"]
        ++ ["--no-sandbox" || os:cmd("id -u") =:= "0\n"]
        ++ ["--screenshot=" ++ filename:join(Folder, Name ++ ".png") || [_ | _] = Folder <- [os:getenv("SCREENSHOTS")]],
    Log = live:scratch(".log"),
    {0, Document} = ops:run("sh", ["-c", "exec chromium \"$@\" 2>$0", Log, Url | Flags]),
    % Script errors, and what the content security policy refused.
    ?assertMatch({1, _}, ops:run("grep", [":CONSOLE", Log])),
    Document.

all(Document, Pattern) ->
    case re:run(Document, Pattern, [global, unicode, {capture, all_but_first, list}]) of
        {match, Found} -> Found;
        nomatch -> []
    end.

health(Document) -> lists:sort(all(Document, "<tr><td>([^<]*)</td>.*?class=\"badge[^>]*>([^<]*)<")).
arrows(Document) -> all(Document, "<g class=\"arrow ([^\"]*)\"><title>([^<]*)<").

check_the_page_shows_health_and_a_violation_beside_its_line() ->
    Node = ops:calculator(),
    Typo = {text, "property typo with calc_srever:loop(_) monitor never [_ ? stop]."},
    {_, Port} = ops:serve(Node, ["calc_server.hml", "tutorial/p3.hml", Typo], ["--token-file", live:file(".token", ?TOKEN)]),
    Await = fun(Part) -> live:until(fun() -> ops:contains(element(2, ops:fetch(Port, "/api/state", ["-u", ":" ?TOKEN])), Part) end) end,
    Url = lists:concat(["http://me:" ?TOKEN "@127.0.0.1:", Port, "/"]),
    live:on(Node, fun() -> calc_server:add(40, 2) end),
    ops:wrong_sum(Node, 400, 22),
    Await("\"violation_count\":2"),
    {200, State} = ops:fetch(Port, "/api/state", ["-u", ":" ?TOKEN]),
    [Id] = [Id || #{id := Id, property := "sums"} <- map_get(violations, json_line:decode(State))],
    Document = browse(lists:concat([Url, "#", Id]), "violation"),
    ?assertEqual([["p3", "stopped"], ["right_client", "checking"], ["served_once", "checking"], ["sums", "checking"],
                  ["total", "checking"], ["typo", "matches nothing"]], health(Document)),
    ?assertMatch([["start", "running calc_server:loop/1"], ["receive", _], ["send", "{ok,42}"], ["receive", _], ["send bad", "{ok,423}"]], arrows(Document)),
    ?assertEqual(3, length(all(Document, "class=\"(lifeline)\""))),
    ?assertEqual([["    [_:_ ! {ok, Result} when {ok, Result} =/= hd(Expected)]ff,"]], all(Document, "class=\"failing\">.*?<span>([^<]*)<")),
    ?assertEqual([["Expected", "[{ok,422}]"], ["Result", "423"]], lists:sort(all(Document, "<dt>([^<]*)</dt><dd>([^<]*)<"))),
    ?assertMatch([_ | _], all(Document, "class=\"bars bad\" d=\"(M)")),
    ?assertEqual([], all(Document, "(?:src|href)=\"([^\"]*//)")),
    peer:stop(Node),
    Await("\"connected\":false"),
    Blind = browse(Url, "blind"),
    ?assertEqual(["blind"], lists:usort([Health || [_, Health] <- health(Blind)])),
    ?assert(ops:contains(Blind, "the connection to the node was lost")).

check_traced_data_and_spec_text_stay_text() ->
    Node = ops:calculator(),
    Spec = "property '<img src=y>' with calc_server:loop(_) monitor\n  never [_ ? {data, Data}]. % " ?MARKUP,
    {_, Port} = ops:serve(Node, [{text, Spec}], []),
    live:on(Node, fun() -> calc_server ! {data, ?MARKUP}, ok end),
    live:until(fun() -> ops:status(Port, "/api/violations/1", []) =:= 200 end),
    Document = browse(ops:url(Port, "/"), "markup"),
    ?assertEqual([["script"]], all(Document, "<(img|script)")),
    Escaped = lists:flatten(string:replace(string:replace(?MARKUP, "<", "&lt;", all), ">", "&gt;", all)),
    ?assertEqual([["receive bad", "{data,\"" ++ Escaped ++ "\"}"]], tl(arrows(Document))),
    ?assert(ops:contains(Document, "% " ++ Escaped)),
    ?assertEqual([["&lt;img src=y&gt;", "checking"]], health(Document)).

check_a_flood_from_one_property_leaves_the_others_violations() ->
    Node = ops:calculator(),
    {_, Port} = ops:serve(Node, ["calc_server.hml", "tutorial/p3.hml"], []),
    live:on(Node, fun() -> calc_server:misbehave(wrong_sum), [calc_server:add(N, 1) || N <- lists:seq(1, 500)], ok end),
    Kept = live:until(fun() ->
        case json_line:decode(element(2, ops:fetch(Port, "/api/state"))) of
            #{violation_count := 501, violations := Violations} -> [Property || #{property := Property} <- Violations];
            _ -> false
        end
    end),
    ?assertEqual(["p3" | lists:duplicate(50, "sums")], Kept).
