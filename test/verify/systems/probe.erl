%% Lets a test ask which results a function can have.
-module(probe).

-export([start/1, run/1, result/1, compare/2, differs/3]).

start(Fun) -> spawn(?MODULE, run, [Fun]).

run(Fun) -> result(Fun()).

result(_) -> ok.

%% Cases are function names, each with what a real node made of it.
compare(Module, Cases) ->
    {Case, Real} = monitor_cnode:choose(Cases),
    start(fun() ->
                  case Module:Case() of
                      Real -> same;
                      Model -> differs(Case, Model, Real)
                  end
          end).

differs(_Case, _Model, _Real) -> different.
