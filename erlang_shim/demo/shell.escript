#!/usr/bin/env escript
%% Run by `rebar3 shell`.
main(_) -> demo:start().
