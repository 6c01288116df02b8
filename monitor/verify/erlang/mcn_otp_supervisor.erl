%% `supervisor' without reports, significant children or a clock.
%%
%% The ids and the order of children tell equal processes apart, which costs the search its symmetry. So
%% temporary children are forgotten, and if a run does need them the search starts again with them.
-module(mcn_otp_supervisor).

-export([start_link/2, start_link/3, start_child/2, terminate_child/2, restart_child/2, delete_child/2,
         which_children/1, count_children/1]).
-export([init/1, handle_call/3, handle_cast/2, handle_info/2, terminate/2]).

-record(child, {id :: term(), pid :: pid() | undefined | restarting, start :: {module(), atom(), [term()]},
                restart :: atom(), shutdown :: timeout() | brutal_kill, type :: atom(), modules :: term()}).
%% Children are newest first. Under simple_one_for_one, a child's id is the pid that it last had.
-record(state, {strategy :: atom(), intensity :: non_neg_integer(), restarts = 0 :: non_neg_integer(),
                template :: #child{} | undefined, children = [] :: [#child{}], forgot = false :: boolean()}).

-spec start_link(module(), term()) -> term().
start_link(Module, Argument) -> start_link(none, Module, Argument).

-spec start_link(none | tuple(), module(), term()) -> term().
start_link(Name, Module, Argument) ->
    mcn_otp_gen_server:start_as(link, Name, supervisor, {Module, Argument}, [], {Module, init, [Argument]}).

-spec start_child(term(), term()) -> term().
start_child(Supervisor, Child) -> gen_server:call(Supervisor, {start_child, Child}, infinity).

-spec terminate_child(term(), term()) -> term().
terminate_child(Supervisor, Id) -> gen_server:call(Supervisor, {terminate_child, Id}, infinity).

-spec restart_child(term(), term()) -> term().
restart_child(Supervisor, Id) -> gen_server:call(Supervisor, {restart_child, Id}, infinity).

-spec delete_child(term(), term()) -> term().
delete_child(Supervisor, Id) -> gen_server:call(Supervisor, {delete_child, Id}, infinity).

-spec which_children(term()) -> term().
which_children(Supervisor) -> gen_server:call(Supervisor, which_children, infinity).

-spec count_children(term()) -> term().
count_children(Supervisor) -> gen_server:call(Supervisor, count_children, infinity).

-spec init({module(), term()}) -> {ok, #state{}} | {stop, term()} | ignore.
init({Module, Argument}) ->
    _ = process_flag(trap_exit, true),
    case Module:init(Argument) of
        {ok, {Flags, Specs}} -> start_all([child(Spec) || Spec <- Specs], state(Flags));
        ignore -> ignore;
        Bad -> {stop, {bad_return, {Module, init, Bad}}}
    end.

-spec state(term()) -> #state{}.
state({Strategy, Intensity, _Period}) ->
    lists:member(Strategy, [one_for_one, one_for_all, rest_for_one, simple_one_for_one])
        orelse mcn_kernel:unsupported({strategy, Strategy}),
    #state{strategy = Strategy, intensity = Intensity};
state(Flags) ->
    state({maps:get(strategy, Flags, one_for_one), maps:get(intensity, Flags, 1), unused}).

-spec child(term()) -> #child{}.
child({Id, {_, _, _} = Start, Restart, Shutdown, Type, Modules})
  when Restart =:= permanent; Restart =:= transient; Restart =:= temporary ->
    #child{id = Id, start = Start, restart = Restart, shutdown = Shutdown, type = Type, modules = Modules};
child(#{id := Id, start := {Module, _, _} = Start} = Spec) when not is_map_key(significant, Spec);
                                                               not map_get(significant, Spec) ->
    Type = maps:get(type, Spec, worker),
    Shutdown = maps:get(shutdown, Spec, case Type of worker -> 5000; _ -> infinity end),
    child({Id, Start, maps:get(restart, Spec, permanent), Shutdown, Type, maps:get(modules, Spec, [Module])});
child(Spec) ->
    mcn_kernel:unsupported({child_spec, Spec}).

-spec start_all([#child{}], #state{}) -> {ok, #state{}} | {stop, term()}.
start_all([Template], #state{strategy = simple_one_for_one} = State) ->
    {ok, State#state{template = Template}};
start_all(Children, State) ->
    Ids = [Child#child.id || Child <- Children],
    case Ids -- maps:keys(maps:from_keys(Ids, [])) of
        [] -> start_each(Children, State);
        [Id | _] -> {stop, {start_spec, {duplicate_child_name, Id}}}
    end.

-spec start_each([#child{}], #state{}) -> {ok, #state{}} | {stop, term()}.
start_each([], State) ->
    {ok, State};
start_each([Child | Rest], State) ->
    case start(Child) of
        {error, Reason} ->
            terminate(shutdown, State),
            {stop, {shutdown, {failed_to_start_child, Child#child.id, Reason}}};
        Started ->
            start_each(Rest, add(running(Child, Started, State), State))
    end.

-spec start(#child{}) -> tuple().
start(#child{start = {Module, Function, Arguments}}) ->
    case try apply(Module, Function, Arguments) catch Class:Why -> mcn_runtime:caught(Class, Why) end of
        {ok, Pid} when is_pid(Pid) -> {ok, Pid};
        {ok, Pid, Extra} when is_pid(Pid) -> {ok, Pid, Extra};
        ignore -> {ok, undefined};
        {error, Reason} -> {error, Reason};
        Other -> {error, Other}
    end.

-spec running(#child{}, tuple(), #state{}) -> #child{}.
running(Child, Started, #state{strategy = simple_one_for_one}) ->
    Child#child{id = element(2, Started), pid = element(2, Started)};
running(Child, Started, _) ->
    Child#child{pid = element(2, Started)}.

-spec is_kept(#child{}, #state{}) -> boolean().
is_kept(#child{pid = undefined, restart = Restart}, #state{strategy = Strategy}) ->
    Restart =/= temporary andalso Strategy =/= simple_one_for_one;
is_kept(_, _) ->
    true.

-spec add(#child{}, #state{}) -> #state{}.
add(#child{pid = Pid, restart = Restart} = Child, #state{children = Children} = State) ->
    case is_pid(Pid) andalso Restart =:= temporary andalso mcn_kernel:forget_child(Pid) of
        true -> State#state{forgot = true};
        false -> State#state{children = [Child || is_kept(Child, State)] ++ Children}
    end.

-spec replace(#child{}, #child{}, #state{}) -> #state{}.
replace(#child{id = Id}, New, #state{children = Children} = State) ->
    Replaced = [case Child of #child{id = Id} -> New; _ -> Child end || Child <- Children],
    State#state{children = [Child || Child <- Replaced, is_kept(Child, State)]}.

-spec all_children(#state{}) -> [#child{}].
all_children(#state{forgot = true}) -> mcn_kernel:recall_children();
all_children(#state{children = Children}) -> Children.

-spec find(term(), #state{}) -> #child{} | false.
find(Id, State) ->
    case lists:keyfind(Id, #child.id, State#state.children) of
        false -> lists:keyfind(Id, #child.id, all_children(State));
        Child -> Child
    end.

-spec handle_call(term(), term(), #state{}) -> {reply, term(), #state{}}.
handle_call({start_child, Extra}, _, #state{template = #child{start = {M, F, Arguments}} = Template} = State) ->
    Child = Template#child{start = {M, F, Arguments ++ Extra}},
    case start(Child) of
        {error, _} = Error -> {reply, Error, State};
        Started -> {reply, Started, add(running(Child, Started, State), State)}
    end;
handle_call({start_child, Spec}, _, State) ->
    Child = child(Spec),
    case find(Child#child.id, State) of
        #child{pid = Pid} when is_pid(Pid) -> {reply, {error, {already_started, Pid}}, State};
        #child{} -> {reply, {error, already_present}, State};
        false ->
            case start(Child) of
                {error, Reason} -> {reply, {error, {Reason, Child}}, State};
                Started -> {reply, Started, add(running(Child, Started, State), State)}
            end
    end;
handle_call({Action, Id}, _, #state{strategy = simple_one_for_one} = State)
  when Action =/= terminate_child; not is_pid(Id) ->
    {reply, {error, simple_one_for_one}, State};
handle_call({Action, Id}, _, State) ->
    case {Action, find(Id, State)} of
        {_, false} when State#state.strategy =:= simple_one_for_one ->
            {reply, case is_process_alive(Id) of true -> {error, not_found}; false -> ok end, State};
        {_, false} -> {reply, {error, not_found}, State};
        {terminate_child, Child} -> {reply, ok, stop(Child, State)};
        {_, #child{pid = restarting}} -> {reply, {error, restarting}, State};
        {_, #child{pid = Pid}} when is_pid(Pid) -> {reply, {error, running}, State};
        {delete_child, Child} -> {reply, ok, State#state{children = State#state.children -- [Child]}};
        {restart_child, Child} ->
            case start(Child) of
                {error, _} = Error -> {reply, Error, State};
                Started -> {reply, Started, replace(Child, running(Child, Started, State), State)}
            end
    end;
handle_call(which_children, _, #state{strategy = Strategy} = State) ->
    {reply, [{case Strategy of simple_one_for_one -> undefined; _ -> Id end, Pid, Type, Modules}
             || #child{id = Id, pid = Pid, type = Type, modules = Modules} <- all_children(State)], State};
handle_call(count_children, _, State) ->
    Children = all_children(State),
    Workers = length([Child || #child{type = worker} = Child <- Children]),
    {reply, [{specs, case State#state.strategy of simple_one_for_one -> 1; _ -> length(Children) end},
             {active, length([Pid || #child{pid = Pid} <- Children, is_pid(Pid), is_process_alive(Pid)])},
             {supervisors, length(Children) - Workers}, {workers, Workers}], State}.

-spec handle_cast({try_again_restart, term()}, #state{}) -> {noreply, #state{}} | {stop, shutdown, #state{}}.
handle_cast({try_again_restart, Id}, State) ->
    case lists:keyfind(Id, #child.id, State#state.children) of
        #child{pid = restarting} = Child -> restart(Child, State);
        _ -> {noreply, State}
    end.

-spec handle_info(term(), #state{}) -> {noreply, #state{}} | {stop, shutdown, #state{}}.
handle_info({'EXIT', Pid, Reason}, State) ->
    case lists:keyfind(Pid, #child.pid, State#state.children) of
        false ->
            {noreply, State};
        #child{restart = Restart} = Child ->
            case Restart =:= permanent orelse (Restart =:= transient andalso not is_orderly(Reason)) of
                true -> restart(Child, replace(Child, Child#child{pid = restarting}, State));
                false -> {noreply, replace(Child, Child#child{pid = undefined}, State)}
            end
    end;
handle_info(_, State) ->
    {noreply, State}.

-spec is_orderly(term()) -> boolean().
is_orderly({shutdown, _}) -> true;
is_orderly(Reason) -> Reason =:= normal orelse Reason =:= shutdown.

%% Once the intensity is used up, the earlier restarts may or may not lie within the period.
-spec restart(#child{}, #state{}) -> {noreply, #state{}} | {stop, shutdown, #state{}}.
restart(Child, #state{restarts = Restarts, intensity = Intensity} = State) ->
    case Restarts < Intensity orelse
        (Intensity > 0 andalso mcn_kernel:choose({restart, give_up}) =:= restart) of
        true ->
            Group = group(Child, State),
            Stopped = lists:foldl(fun stop/2, State, [C || C <- Group, C#child.id =/= Child#child.id]),
            Again = [C || C <- lists:reverse(Group), C#child.restart =/= temporary],
            {noreply, start_again(Again, Stopped#state{restarts = min(Restarts + 1, Intensity)})};
        false ->
            {stop, shutdown, State}
    end.

%% The children that restart together with one.
-spec group(#child{}, #state{}) -> [#child{}].
group(_, #state{strategy = one_for_all} = State) ->
    all_children(State);
group(#child{id = Id} = Child, #state{strategy = rest_for_one} = State) ->
    lists:takewhile(fun(Other) -> Other#child.id =/= Id end, all_children(State)) ++ [Child];
group(Child, _) ->
    [Child].

-spec start_again([#child{}], #state{}) -> #state{}.
start_again([], State) ->
    State;
start_again([Child | Rest], State) ->
    case start(Child) of
        {error, _} ->
            gen_server:cast(self(), {try_again_restart, Child#child.id}),
            replace(Child, Child#child{pid = restarting}, State);
        Started ->
            start_again(Rest, replace(Child, running(Child, Started, State), State))
    end.

-spec stop(#child{}, #state{}) -> #state{}.
stop(Child, State) ->
    await_exit(ask_to_exit(Child)),
    replace(Child, Child#child{pid = undefined}, State).

-spec ask_to_exit(#child{}) -> {pid(), reference(), timeout()} | none.
ask_to_exit(#child{pid = Pid, shutdown = Shutdown}) when is_pid(Pid) ->
    Ref = monitor(process, Pid),
    {Reason, Time} = case Shutdown of
                         brutal_kill -> {kill, infinity};
                         _ -> {shutdown, Shutdown}
                     end,
    exit(Pid, Reason),
    {Pid, Ref, Time};
ask_to_exit(_) ->
    none.

-spec await_exit({pid(), reference(), timeout()} | none) -> ok.
await_exit({Pid, Ref, Time}) ->
    receive
        {'DOWN', Ref, process, Pid, _} ->
            unlink(Pid),
            receive {'EXIT', Pid, _} -> ok after 0 -> ok end
    after Time ->
        exit(Pid, kill),
        await_exit({Pid, Ref, infinity})
    end;
await_exit(none) ->
    ok.

-spec terminate(term(), #state{}) -> ok.
terminate(_, #state{strategy = simple_one_for_one} = State) ->
    lists:foreach(fun await_exit/1, [ask_to_exit(Child) || Child <- all_children(State)]);
terminate(_, State) ->
    lists:foreach(fun(Child) -> await_exit(ask_to_exit(Child)) end, all_children(State)).
