%% The match specifications that a plan needs. In each, '$1' is the message.
-module(monitor_cnode_specs).

-export([messages/2, calls/2]).
-export_type([wanted/0, filter/0]).

-include("monitor_cnode.hrl").

-type wanted() :: {monitor_cnode_vm:subject(), [local | meta], [tuple()] | true}.
%% A message passes if all conditions in one of the lists hold.
-type filter() :: all | [[tuple()]].

%% Where patterns are shared, a filter holds only for the processes listed, so that other tools miss nothing.
-spec messages(monitor_cnode_keeper:plan(), all | [pid()]) -> [wanted()].
messages(#{filters := #{send := Sends, recv := Receipts}, replies := Replies, flags := Flags}, Filtered) ->
    Others = [{'_', [{'not', {is_map_key, {self}, {const, maps:from_keys(Filtered, [])}}}], []} || Filtered =/= all],
    Pass = fun
        (_, all) -> [{'_', [], []}];
        (Head, Filter) -> [{Head, Conditions, []} || Conditions <- Filter] ++ Others
    end,
    Answers = [{['_', {'$1', '_'}], [is_tag('$1')], []} || Replies],
    %% The roster must learn which processes send to other nodes.
    Remote = [Clause || Sends =/= [], Clause <- [{[{'_', '_'}, '_'], [], []}, {['$1', '_'], [{'=/=', {node, '$1'}, {node}}], []}]],
    %% This tells the atom timeout that a process sent from the clock's.
    Timeout = {['$1', '_', timeout], [{'=/=', '$1', clock_service}], [{message, sent}]},
    [{send, [], Sends =:= all orelse Answers ++ Remote ++ Pass(['_', '$1'], Sends)} || lists:member(send, Flags)]
        ++ [{'receive', [], [Timeout | Pass(['_', '_', '$1'], Receipts)]} || lists:member('receive', Flags)].

-spec is_tag(atom()) -> tuple().
is_tag(Variable) -> {'orelse', {is_reference, Variable}, {'andalso', {is_list, Variable}, {'=/=', Variable, []}}}.

-spec calls(monitor_cnode_keeper:plan(), boolean()) -> [wanted()].
calls(#{functions := Functions, otp := Otp, replies := Replies, unfiltered := Unfiltered, filters := Filters}, UsesTransform) ->
    Taken = clauses([monitor_cnode_taken, '$1'], {?TAKEN, '$1'}, map_get(recv, Filters))
        ++ clauses([monitor_cnode_expired, '_'], {?EXPIRED}, all),
    [{on_load, [local], just_loaded(Functions)} || Functions =/= []]
        ++ [{Function, [local], [{'_', [], [{message, '$_'}]}]} || Function <- Functions]
        ++ [{Function, [local], Spec} || Otp, {Function, Spec} <- behaviours(Filters)]
        ++ [{{gen, reply, 2}, [local], own_replies()} || Otp, Replies orelse Unfiltered]
        ++ [{{gen, reply, 2}, [meta], delegated_replies()} || Replies]
        ++ [{?TAKEN_HOOK, [local], Taken} || UsesTransform].

%% on_load lets no call of a reloaded module slip by, but it holds for every function of every module that is
%% loaded, and their arguments can be of any size. So it copies only those that cost nothing.
-spec just_loaded([mfa()]) -> [tuple()].
just_loaded(Functions) ->
    Clauses = fun(Arity) ->
        Args = [list_to_atom([$$ | integer_to_list(N)]) || N <- lists:seq(1, Arity)],
        Flat = [{'not', {'orelse', {is_tuple, Arg}, {is_map, Arg}, {is_function, Arg}, {'andalso', {is_list, Arg}, {'=/=', Arg, []}}}}
                || Arg <- Args],
        [{Args, Flat, [{message, '$_'}]}, {Args, [], [{message, uncopied}]}]
    end,
    lists:flatmap(Clauses, lists:usort([Arity || {_, _, Arity} <- Functions])).

%% What the filter rejects must not reach a later clause. The message false sends nothing.
-spec clauses([term()], tuple(), filter()) -> [tuple()].
clauses(Head, Record, all) -> [{Head, [], [{message, {Record}}]}];
clauses(Head, Record, Filter) -> [{Head, Conditions, [{message, {Record}}]} || Conditions <- Filter] ++ [{Head, [], [{message, false}]}].

%% The behaviours' own functions, not the callbacks: those can be reloaded, missing, or call each other.
-spec behaviours(#{atom() => filter()}) -> [{mfa(), [tuple()]}].
behaviours(#{call := Calls, cast := Casts, info := Infos}) ->
    From = {'$2', '$3'},
    Call = fun(Head) -> clauses(Head, {?CALL, '$1', '$2', '$3'}, Calls) end,
    Cast = fun(Head) -> clauses(Head, {?CAST, '$1'}, Casts) end,
    Info = fun(Head) -> clauses(Head, {?INFO, '$1'}, Infos) end,
    Server = case list_to_integer(erlang:system_info(otp_release)) >= 28 of
        true ->
            [{{gen_server, try_handle_call, 4}, Call(['_', '_', '$1', From])},
             {{gen_server, try_handle_cast, 3}, Cast(['_', '_', '$1'])},
             {{gen_server, try_handle_info, 3}, Info(['_', '_', '$1'])}];
        false ->
            [{{gen_server, try_handle_call, 4}, Call(['_', '$1', From, '_'])},
             {{gen_server, try_dispatch, 3}, Cast([{'$gen_cast', '$1'}, '_', '_']) ++ Info(['$1', '_', '_'])}]
    end,
    {Entry, Rest} = case lists:member({loop_msg_event, 5}, gen_statem:module_info(functions)) of
        true -> {{gen_statem, loop_msg_event, 5}, ['_']};
        false -> {{gen_statem, loop_receive_result, 4}, []}
    end,
    Event = fun(Type) -> ['_', '_', '_', {Type, '$1'} | Rest] end,
    [{Entry, Call(Event({call, From})) ++ Cast(Event(cast)) ++ Info(Event(info))},
     %% RabbitMQ's variant.
     {{gen_server2, handle_msg, 2}, Call([{'$gen_call', From, '$1'}, '_']) ++ Cast([{'$gen_cast', '$1'}, '_']) ++ Info(['$1', '_'])}
     | Server].

%% What sys answers is no reply to a call. The reply's send would not do in place of this: it does not name the
%% client, and tracing may have begun after the call.
-spec own_replies() -> [tuple()].
own_replies() ->
    Choice = {map_get, {'=:=', {element, 1, {caller}}, sys}, {const, #{true => 1, false => 2}}},
    [{[{'$2', '$3'}, '$1'], [], [{message, {element, Choice, {{false, {{?REPLY, '$2', '$1', '$3'}}}}}}]}].

%% A server can hand a call to a process that we do not watch. The behaviours' own replies are left out.
-spec delegated_replies() -> [tuple()].
delegated_replies() ->
    Elsewhere = [{'=/=', {element, 1, {caller}}, Behaviour} || Behaviour <- [gen_server, gen_statem, sys]],
    [{'_', [], [{message, list_to_tuple(['andalso' | Elsewhere])}]}].
