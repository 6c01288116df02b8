%% Which processes the properties select, as far as a signature or a name tells, and with which trace flags.
%% Patterns on the arguments are the C node's business.
-module(monitor_cnode_selection).

-export([new/1, flags/3, newborn_flags/1, names/1, uses_transform/1, is_current/1]).
-export_type([selection/0, class/0]).

-include("monitor_cnode.hrl").

-record(selection, {
    classes :: #{mfa() | {atom(), arity()} | atom() => [atom()]},
    all_flags :: [atom()],
    %% Worked out ahead, as each spawn asks.
    by_signature = #{} :: #{mfa() => class()},
    transformed :: #{module() => boolean()}
}).

-opaque selection() :: #selection{}.
%% The flags that a process needs, those of a new process that it does not, and whether its receives report
%% what they take.
-type class() :: {[atom()], [atom()], boolean()}.

-spec new(monitor_cnode_keeper:plan()) -> selection().
new(#{classes := Classes, flags := Flags, ordered := Ordered}) ->
    Receiving = [Module || {{Module, _, _}, Needed} <- maps:to_list(Classes), lists:member('receive', Needed)],
    %% Whether a module has the transform must be known before its first process starts.
    lists:foreach(fun code:ensure_loaded/1, Receiving),
    Others = [Module || lists:member('receive', Flags), Module <- erlang:loaded(), has_transform(Module)],
    Transformed = maps:from_list([{Module, has_transform(Module)} || Module <- Receiving ++ Others]),
    Extra = [call || Others =/= []] ++ [strict_monotonic_timestamp || Ordered],
    Selection = #selection{classes = Classes, all_flags = lists:usort([procs, arity | Flags ++ Extra]), transformed = Transformed},
    Selection#selection{by_signature = maps:from_list([{Key, flags(Selection, Key, [])} || {_, _, _} = Key <- maps:keys(Classes)])}.

-spec has_transform(module()) -> boolean().
has_transform(Module) -> erlang:function_exported(Module, ?TRANSFORM_MARKER, 0).

%% A new process is traced for everything until its signature is known.
-spec newborn_flags(selection()) -> [atom()].
newborn_flags(#selection{all_flags = Flags}) -> Flags.

-spec flags(selection(), mfa(), atom() | []) -> class() | unselected.
flags(#selection{by_signature = Known}, Signature, []) when is_map_key(Signature, Known) ->
    map_get(Signature, Known);
flags(#selection{classes = Classes, all_flags = All, transformed = Transformed}, {Module, Function, Arity} = Signature, Name) ->
    case [map_get(Key, Classes) || Key <- [Signature, {Function, Arity}, Name], is_map_key(Key, Classes)] of
        [] ->
            unselected;
        Matches ->
            Needed = lists:append(Matches),
            %% A behaviour receives in OTP's code, which has no transform.
            Takes = maps:get(Module, Transformed, false) andalso not is_behaviour(Signature)
                andalso lists:member('receive', Needed),
            IsNeeded = fun
                ('receive') when Takes -> false;
                (call) when Takes -> true;
                (Flag) when Flag =:= send; Flag =:= 'receive'; Flag =:= call -> lists:member(Flag, Needed);
                (_) -> true
            end,
            {Flags, Spare} = lists:partition(IsNeeded, All),
            {Flags, Spare, Takes}
    end.

-spec is_behaviour(mfa()) -> boolean().
is_behaviour({Module, init, 1}) ->
    lists:any(fun({Callback, Arity}) -> erlang:function_exported(Module, Callback, Arity) end,
              [{handle_call, 3}, {handle_cast, 2}, {handle_info, 2}, {callback_mode, 0}])
        orelse erlang:module_loaded(Module) andalso lists:member({behaviour, [supervisor]}, erlang:get_module_info(Module, attributes));
is_behaviour(_) ->
    false.

-spec names(selection()) -> [atom()].
names(#selection{classes = Classes}) -> [Name || Name <- maps:keys(Classes), is_atom(Name)].

-spec uses_transform(selection()) -> [module()].
uses_transform(#selection{transformed = Transformed}) -> [Module || {Module, true} <- maps:to_list(Transformed)].

%% False once a module has gained or lost the transform.
-spec is_current(selection()) -> boolean().
is_current(#selection{transformed = Transformed}) ->
    lists:all(fun({Module, Had}) -> has_transform(Module) =:= Had orelse not erlang:module_loaded(Module) end,
              maps:to_list(Transformed)).
