%% The BIFs that the interpreter does not have itself.
-module(mcn_otp_erlang).

-compile(no_auto_import).

-export([error/1, error/2, error/3, exit/1, throw/1, raise/3, apply/3]).
-export([spawn/1, spawn/3, spawn_link/1, spawn_link/3, spawn_monitor/1, spawn_monitor/3, spawn_opt/2, spawn_opt/4]).
-export(['!'/2, send/2, send/3, exit/2, link/1, unlink/1, monitor/2, monitor/3, demonitor/1, demonitor/2]).
-export([process_flag/2, is_process_alive/1, register/2, unregister/1, whereis/1, yield/0]).
-export([send_after/3, start_timer/3, cancel_timer/1, get/0, get/1, put/2, erase/1]).
-export([setelement/3, append_element/2, make_tuple/2, binary_to_list/1, list_to_binary/1, iolist_to_binary/1,
         iolist_size/1, list_to_integer/1, integer_to_binary/1, binary_to_integer/1, atom_to_binary/1,
         atom_to_binary/2, binary_to_atom/1, binary_to_atom/2]).

-spec error(term()) -> no_return().
error(Reason) -> mcn_kernel:raise(error, Reason).

-spec error(term(), term()) -> no_return().
error(Reason, _) -> mcn_kernel:raise(error, Reason).

-spec error(term(), term(), term()) -> no_return().
error(Reason, _, _) -> mcn_kernel:raise(error, Reason).

-spec exit(term()) -> no_return().
exit(Reason) -> mcn_kernel:raise(exit, Reason).

-spec throw(term()) -> no_return().
throw(Value) -> mcn_kernel:raise(throw, Value).

-spec raise(term(), term(), term()) -> badarg.
raise(Class, Reason, _) when Class =:= error; Class =:= exit; Class =:= throw -> mcn_kernel:raise(Class, Reason);
raise(_, _, _) -> badarg.

-spec apply(module(), atom(), [term()]) -> term().
apply(Module, Function, Arguments) ->
    erlang:apply(erlang:make_fun(Module, Function, erlang:length(Arguments)), Arguments).

-spec need(boolean()) -> true.
need(Condition) -> Condition orelse error(badarg).

-spec spawn(function()) -> term().
spawn(Fun) -> spawn_opt(Fun, []).

-spec spawn(module(), atom(), [term()]) -> term().
spawn(Module, Function, Arguments) -> spawn_opt(Module, Function, Arguments, []).

-spec spawn_link(function()) -> term().
spawn_link(Fun) -> spawn_opt(Fun, [link]).

-spec spawn_link(module(), atom(), [term()]) -> term().
spawn_link(Module, Function, Arguments) -> spawn_opt(Module, Function, Arguments, [link]).

-spec spawn_monitor(function()) -> term().
spawn_monitor(Fun) -> spawn_opt(Fun, [monitor]).

-spec spawn_monitor(module(), atom(), [term()]) -> term().
spawn_monitor(Module, Function, Arguments) -> spawn_opt(Module, Function, Arguments, [monitor]).

-spec spawn_opt(term(), [term()]) -> pid() | {pid(), reference()}.
spawn_opt(Fun, Options) ->
    need(erlang:is_function(Fun)),
    spawn_opt(erlang, apply, [Fun, []], Options).

-spec spawn_opt(term(), term(), term(), [term()]) -> pid() | {pid(), reference()}.
spawn_opt(Module, Function, Arguments, Options) ->
    Fun = erlang:make_fun(Module, Function, erlang:length(Arguments)),
    mcn_runtime:spawn_as(fun() -> erlang:apply(Fun, Arguments) end, {Module, Function, Arguments}, [], Options).

-spec '!'(term(), Message) -> Message.
'!'(To, Message) -> send(To, Message).

-spec send(term(), Message) -> Message.
send(To, Message) ->
    _ = erlang:is_reference(To) orelse mcn_runtime:local(To),
    need(mcn_kernel:send(To, Message) orelse erlang:is_tuple(To)),
    Message.

-spec send(term(), term(), [term()]) -> ok.
send(To, Message, _Options) ->
    _ = send(To, Message),
    ok.

-spec exit(term(), term()) -> true.
exit(Pid, Reason) -> need(erlang:is_pid(Pid) andalso mcn_kernel:signal(Pid, Reason)).

-spec link(term()) -> true.
link(Pid) ->
    need(erlang:is_pid(Pid)),
    mcn_kernel:add_link(Pid) orelse error(noproc).

-spec unlink(term()) -> true.
unlink(Pid) -> need(erlang:is_pid(Pid) andalso mcn_kernel:remove_link(Pid)).

-spec monitor(atom(), term()) -> reference().
monitor(Type, Target) -> monitor(Type, Target, []).

-spec monitor(atom(), term(), [term()]) -> reference().
monitor(process, Target, Options) when Options =:= []; Options =:= [{alias, demonitor}] ->
    Ref = erlang:make_ref(),
    mcn_kernel:add_monitor(mcn_runtime:local(Target), Ref, Options =/= []),
    Ref;
monitor(Type, _, Options) ->
    mcn_kernel:unsupported({monitor, Type, Options}).

-spec demonitor(term()) -> boolean().
demonitor(Ref) -> demonitor(Ref, []).

-spec demonitor(term(), [flush | info]) -> boolean().
demonitor(Ref, Options) ->
    need(erlang:is_reference(Ref)),
    mcn_kernel:remove_monitor(Ref, lists:member(flush, Options)) orelse not lists:member(info, Options).

-spec process_flag(atom(), term()) -> boolean().
process_flag(trap_exit, Traps) ->
    need(erlang:is_boolean(Traps)),
    mcn_kernel:trap_exits(Traps);
process_flag(Flag, _) ->
    mcn_kernel:unsupported({process_flag, Flag}).

-spec is_process_alive(term()) -> boolean().
is_process_alive(Pid) -> need(erlang:is_pid(Pid)) andalso mcn_kernel:is_alive(Pid).

-spec register(term(), term()) -> true.
register(Name, Pid) ->
    need(erlang:is_atom(Name) andalso Name =/= undefined andalso erlang:is_pid(Pid)
         andalso mcn_kernel:add_name(Name, Pid)).

-spec unregister(term()) -> true.
unregister(Name) -> need(erlang:is_atom(Name) andalso mcn_kernel:remove_name(Name)).

-spec whereis(term()) -> pid() | undefined.
whereis(Name) ->
    need(erlang:is_atom(Name)),
    mcn_kernel:find_name(Name).

-spec yield() -> true.
yield() -> true.

-spec send_after(term(), term(), term()) -> reference().
send_after(Time, To, Message) -> add_timer(erlang:make_ref(), Time, To, Message).

-spec start_timer(term(), term(), term()) -> reference().
start_timer(Time, To, Message) ->
    Ref = erlang:make_ref(),
    add_timer(Ref, Time, To, {timeout, Ref, Message}).

-spec add_timer(reference(), term(), term(), term()) -> reference().
add_timer(Ref, Time, To, Message) ->
    need(erlang:is_integer(Time) andalso Time >= 0 andalso (erlang:is_pid(To) orelse erlang:is_atom(To))),
    mcn_kernel:add_timer(Ref, To, Message),
    Ref.

%% There is no clock, so a timer that was still running had 1 ms left.
-spec cancel_timer(term()) -> 1 | false.
cancel_timer(Ref) -> need(erlang:is_reference(Ref)) andalso mcn_kernel:remove_timer(Ref) andalso 1.

-spec get() -> [{term(), term()}].
get() -> mcn_kernel:dictionary().

-spec get(term()) -> term().
get(Key) -> erlang:hd([Value || {K, Value} <- get(), K =:= Key] ++ [undefined]).

-spec put(term(), term()) -> term().
put(Key, Value) ->
    Old = erase(Key),
    mcn_kernel:set_dictionary([{Key, Value} | get()]),
    Old.

-spec erase(term()) -> term().
erase(Key) ->
    Old = get(Key),
    mcn_kernel:set_dictionary([Entry || {K, _} = Entry <- get(), K =/= Key]),
    Old.

-spec setelement(pos_integer(), tuple(), term()) -> tuple().
setelement(Index, Tuple, Value) ->
    _ = erlang:element(Index, Tuple),
    erlang:list_to_tuple(replace(Index, erlang:tuple_to_list(Tuple), Value)).

-spec replace(pos_integer(), [term(), ...], term()) -> [term(), ...].
replace(1, [_ | Rest], Value) -> [Value | Rest];
replace(Index, [Kept | Rest], Value) -> [Kept | replace(Index - 1, Rest, Value)].

-spec append_element(tuple(), term()) -> tuple().
append_element(Tuple, Value) -> erlang:list_to_tuple(erlang:tuple_to_list(Tuple) ++ [Value]).

-spec make_tuple(term(), term()) -> tuple().
make_tuple(Size, Value) ->
    need(erlang:is_integer(Size) andalso Size >= 0),
    erlang:list_to_tuple(lists:duplicate(Size, Value)).

-spec binary_to_list(term()) -> [byte()].
binary_to_list(Binary) ->
    need(erlang:is_binary(Binary)),
    [Byte || <<Byte>> <= Binary].

-spec list_to_binary(term()) -> binary().
list_to_binary(List) ->
    need(erlang:is_list(List)),
    iolist_to_binary(List).

-spec iolist_to_binary(term()) -> binary().
iolist_to_binary([]) -> <<>>;
iolist_to_binary([Byte | Rest]) when erlang:is_integer(Byte), Byte >= 0, Byte < 256 ->
    <<Byte, (iolist_to_binary(Rest))/binary>>;
iolist_to_binary([First | Rest]) -> <<(iolist_to_binary(First))/binary, (iolist_to_binary(Rest))/binary>>;
iolist_to_binary(Binary) -> <<Binary/binary>>.

-spec iolist_size(term()) -> non_neg_integer().
iolist_size(Data) -> erlang:byte_size(iolist_to_binary(Data)).

-spec list_to_integer(term()) -> integer().
list_to_integer([$- | Digits]) -> -natural(Digits);
list_to_integer([$+ | Digits]) -> natural(Digits);
list_to_integer(Digits) -> natural(Digits).

-spec natural(term()) -> integer().
natural(Digits) ->
    need(erlang:length(Digits) > 0 andalso lists:all(fun(Digit) -> lists:member(Digit, "0123456789") end, Digits)),
    lists:foldl(fun(Digit, Sum) -> 10 * Sum + Digit - $0 end, 0, Digits).

-spec integer_to_binary(integer()) -> binary().
integer_to_binary(Integer) -> list_to_binary(erlang:integer_to_list(Integer)).

-spec binary_to_integer(binary()) -> integer().
binary_to_integer(Binary) -> list_to_integer(binary_to_list(Binary)).

-spec atom_to_binary(atom(), atom()) -> binary().
atom_to_binary(Atom, latin1) -> list_to_binary(erlang:atom_to_list(Atom));
atom_to_binary(Atom, _) -> atom_to_binary(Atom).

-spec atom_to_binary(atom()) -> binary().
atom_to_binary(Atom) -> << <<Character/utf8>> || Character <- erlang:atom_to_list(Atom) >>.

-spec binary_to_atom(binary(), atom()) -> atom().
binary_to_atom(Binary, latin1) -> erlang:list_to_atom(binary_to_list(Binary));
binary_to_atom(Binary, _) -> binary_to_atom(Binary).

-spec binary_to_atom(term()) -> atom().
binary_to_atom(Binary) ->
    need(erlang:is_binary(Binary)),
    Atom = erlang:list_to_atom([Character || <<Character/utf8>> <= Binary]),
    need(atom_to_binary(Atom) =:= Binary),
    Atom.
