%% The calls and replies of `gen_server'. Elixir's GenServer comes here directly.
-module(mcn_otp_gen).

-export([start/5, start/6, call/4, reply/2]).

-spec start(module(), atom(), module(), term(), [term()]) -> term().
start(Behaviour, Tie, Module, Argument, Options) -> start(Behaviour, Tie, none, Module, Argument, Options).

-spec start(module(), atom(), none | tuple(), module(), term(), [term()]) -> term().
start(gen_server, link, Name, Module, Argument, Options) ->
    mcn_otp_gen_server:start_link(Name, Module, Argument, Options);
start(gen_server, nolink, Name, Module, Argument, Options) ->
    mcn_otp_gen_server:start(Name, Module, Argument, Options);
start(Behaviour, Tie, _, _, _, _) ->
    mcn_kernel:unsupported({gen, start, Behaviour, Tie}).

%% Only a call that can time out uses an alias, so a second reply to any other stays in the mailbox.
-dialyzer({no_improper_lists, call/4}).
-spec call(term(), atom(), term(), timeout()) -> {ok, term()}.
call(Server, '$gen_call', Request, Timeout) ->
    Ref = make_ref(),
    Tag = case Timeout of
              infinity -> Ref;
              _ -> [alias | Ref]
          end,
    Sent = mcn_kernel:call(mcn_runtime:local(Server), Ref, Tag =/= Ref, {'$gen_call', {self(), Tag}, Request}),
    Sent =:= ok orelse exit(Sent),
    try
        receive
            {Tag, Reply} -> {ok, Reply};
            {'DOWN', Ref, _, _, Reason} -> exit(Reason)
        after Timeout -> exit(timeout)
        end
    after
        mcn_kernel:end_call(Ref)
    end;
call(_, Label, _, _) ->
    mcn_kernel:unsupported({gen, call, Label}).

-spec reply({pid(), term()}, term()) -> ok.
reply({Client, Tag}, Reply) ->
    To = case Tag of
             [alias | Alias] -> Alias;
             _ -> Client
         end,
    mcn_kernel:reply(To, {Tag, Reply}, Client, Reply, Tag),
    ok.
