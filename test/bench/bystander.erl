%% A gen_server that no property selects.
-module(bystander).
-export([init/1, handle_call/3]).

init([]) -> {ok, []}.
handle_call(Request, _, State) -> {reply, Request, State}.
