%% What a process is called: the function that its author thinks of it as running, with proc_lib, OTP's
%% behaviours and the spawn BIFs' wrappers taken off.
-module(monitor_cnode_signature).

-export([of_spawn/1, of_running/1, may_change/1, arity/1]).
-export_type([signature/0]).

%% Arguments that are not known are given as their count.
-type signature() :: {module(), atom(), [term()] | arity()}.

-define(STACK_DEPTH_SHOWN, 8).
-define(LARGE_DICTIONARY_WORDS, 500000).

%% Also gives the name under which a behaviour registers itself, or [].
-spec of_spawn(signature()) -> {signature(), atom() | []}.
of_spawn({proc_lib, init_p, [_, _, gen, init_it, [_, _, _, Name, Module, Arg, _]]}) ->
    {callback(Module, Arg), case Name of {local, Local} when is_atom(Local) -> Local; _ -> [] end};
of_spawn({proc_lib, init_p, [_, _, gen, init_it, [_, _, _, Module, Arg, _]]}) ->
    {callback(Module, Arg), []};
of_spawn({proc_lib, init_p, [_, _, Module, Function, Args]}) when is_atom(Module), is_atom(Function), length(Args) >= 0 ->
    of_spawn({Module, Function, Args});
of_spawn({proc_lib, init_p, [_, _, Fun]}) when is_function(Fun) ->
    {of_fun(Fun, []), []};
of_spawn({erlang, apply, [Fun, Args]}) when is_function(Fun), length(Args) >= 0 ->
    {of_fun(Fun, Args), []};
of_spawn({erts_internal, Init, [{Module, Function, Args}]}) when Init =:= spawn_init; Init =:= dist_spawn_init ->
    of_spawn({Module, Function, Args});
of_spawn({erpc, execute_call, [_, Module, Function, Args]}) ->
    of_spawn({proc_lib, init_p, [[], [], Module, Function, Args]});
of_spawn({erpc, execute_cast, [Module, Function, Args]}) ->
    of_spawn({proc_lib, init_p, [[], [], Module, Function, Args]});
of_spawn(Signature) ->
    {Signature, []}.

-spec callback(module(), term()) -> signature().
callback(supervisor, {_, Module, Arg}) when is_atom(Module) -> {Module, init, [Arg]};
callback(supervisor_bridge, [Module, Arg, _]) when is_atom(Module) -> {Module, init, [Arg]};
callback('Elixir.DynamicSupervisor', {Module, Arg, _}) when is_atom(Module) -> {Module, init, [Arg]};
callback('no callback module', _) -> {gen_event, init_it, 6};
callback(Module, Arg) when is_atom(Module) -> {Module, init, [Arg]};
callback(_, _) -> {gen, init_it, 6}.

-spec of_fun(function(), [term()]) -> signature().
of_fun(Fun, Args) ->
    {module, Module} = erlang:fun_info(Fun, module),
    {name, Name} = erlang:fun_info(Fun, name),
    {Module, without_counter(Name), Args}.

%% '-start/1-fun-0-' becomes '-start/1-fun-', which survives edits to start/1. That atom exists only if a
%% property selects it.
-spec without_counter(atom() | []) -> atom().
without_counter([]) ->
    undefined;
without_counter(Name) ->
    Text = atom_to_binary(Name),
    case binary:match(Text, <<"-fun-">>) of
        nomatch ->
            Name;
        {At, Length} ->
            try binary_to_existing_atom(binary:part(Text, 0, At + Length))
            catch error:badarg -> Name
            end
    end.

%% The signatures by which a running process is known, the best first. None if it has exited.
-spec of_running(pid()) -> [mfa()].
of_running(Pid) ->
    case process_info(Pid, initial_call) of
        {initial_call, {proc_lib, init_p, 5}} -> [of_dictionary(Pid)];
        {initial_call, {proc_lib, init_p, 3}} -> [of_dictionary(Pid) | outermost_function(Pid)];
        {initial_call, {erlang, apply, 2} = Apply} -> outermost_function(Pid) ++ [Apply];
        {initial_call, Signature} -> [Signature];
        undefined -> []
    end.

%% Whether of_running/1 depends on where the process is at the moment.
-spec may_change(pid()) -> boolean().
may_change(Pid) -> lists:member(process_info(Pid, initial_call), [{initial_call, {erlang, apply, 2}}, {initial_call, {proc_lib, init_p, 3}}]).

%% Before OTP 26.2 this copies the whole dictionary, which must not stay on our heap.
-spec of_dictionary(pid()) -> mfa().
of_dictionary(Pid) ->
    {total_heap_size, Before} = process_info(self(), total_heap_size),
    Call = proc_lib:translate_initial_call(Pid),
    _ = element(2, process_info(self(), total_heap_size)) - Before > ?LARGE_DICTIONARY_WORDS andalso garbage_collect(),
    case Call of
        {Wrapper, Module, 1} when Wrapper =:= supervisor; Wrapper =:= supervisor_bridge -> {Module, init, 1};
        {Module, Function, 0} when is_atom(Function) -> {Module, without_counter(Function), 0};
        {Module, Function, Arity} when is_atom(Module), is_atom(Function), Arity >= 0, Arity =< 255 -> {Module, Function, Arity};
        _ -> {proc_lib, init_p, 5}
    end.

%% A fun that has made a tail call leaves no trace of itself, so the process goes by where it is now.
-spec outermost_function(pid()) -> [mfa()].
outermost_function(Pid) ->
    case process_info(Pid, current_stacktrace) of
        {current_stacktrace, Stack} when length(Stack) < ?STACK_DEPTH_SHOWN ->
            Frames = [{Module, without_counter(Function), Arity} || {Module, Function, Arity, _} <- Stack, Module =/= proc_lib],
            lists:sublist(lists:reverse(Frames), 1);
        _ ->
            []
    end.

-spec arity([term()] | arity()) -> arity().
arity(Args) when is_list(Args) -> length(Args);
arity(Arity) -> Arity.
