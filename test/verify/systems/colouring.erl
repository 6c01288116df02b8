%% Four nodes with arbitrary colours from 0 to 3. A node that shares its colour with a neighbour adds 2, modulo
%% 4. The server makes each such step atomic, and the program ends when no node can take one.
-module(colouring).
-behaviour(gen_server).

-export([start/0, finished/1]).
-export([init/1, handle_call/3, handle_cast/2]).

-define(EDGES, [{1, 2}, {2, 3}, {3, 1}, {3, 4}]).
-define(NODES, [1, 2, 3, 4]).

start() ->
    Colours = list_to_tuple([monitor_cnode:choose([0, 1, 2, 3]) || _ <- ?NODES]),
    {ok, Graph} = gen_server:start(?MODULE, Colours, []),
    [spawn(fun() -> run(Graph, Node) end) || Node <- ?NODES].

run(Graph, Node) ->
    case gen_server:call(Graph, {step, Node}, infinity) of
        again -> run(Graph, Node);
        done -> ok
    end.

init(Colours) -> {ok, Colours}.

handle_call({step, Node}, _, Colours) ->
    Clashing = [N || {A, B} <- ?EDGES, element(A, Colours) =:= element(B, Colours), N <- [A, B]],
    case lists:member(Node, Clashing) of
        true -> {reply, again, setelement(Node, Colours, (element(Node, Colours) + 2) rem 4)};
        false when Clashing =:= [] -> {reply, finished(Colours), Colours};
        false -> {reply, again, Colours}
    end.

handle_cast(_, Colours) -> {noreply, Colours}.

finished(_Colours) -> done.
