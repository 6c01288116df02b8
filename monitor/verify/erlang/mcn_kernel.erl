%% What the checker itself provides to the stand-ins. These bodies never run.
-module(mcn_kernel).

-export([exit_process/1, unsupported/1, start_failed/1, choose/1, expire/1, spawn_process/5, send/2, call/4,
         end_call/1, reply/5, handles_call/3, handles_cast/1, handles_info/1, add_link/1, remove_link/1,
         add_monitor/3, remove_monitor/2, signal/2, trap_exits/1, is_alive/1, add_name/2, remove_name/1,
         find_name/1, add_timer/3, remove_timer/1, read_table/1, write_table/2, forget_child/1,
         recall_children/0, raise/2, dictionary/0, set_dictionary/1, map_put/3, map_remove/2, map_to_list/1]).

%% Stops the process, which then signals its links and monitors one at a time.
-spec exit_process(term()) -> no_return().
exit_process(_) -> erlang:nif_error(undef).

%% Ends this run of the search, which then cannot pass.
-spec unsupported(term()) -> no_return().
unsupported(_) -> erlang:nif_error(undef).
-spec start_failed(term()) -> no_return().
start_failed(_) -> erlang:nif_error(undef).

%% Each element in turn.
-spec choose(tuple()) -> term().
choose(_) -> erlang:nif_error(undef).

%% Returns only if the time is not `infinity'.
-spec expire(timeout()) -> true.
expire(_) -> erlang:nif_error(undef).

%% Properties see the process under the signature and the name.
-spec spawn_process(fun(() -> no_return()), {module(), atom(), [term()]}, Name :: atom() | [],
                    Link :: boolean(), Monitor :: reference() | false) -> pid().
spawn_process(_, _, _, _, _) -> erlang:nif_error(undef).

%% False if the name is not registered.
-spec send(term(), term()) -> boolean().
send(_, _) -> erlang:nif_error(undef).

%% Monitors the server and sends, in one step. Until end_call/1 the process counts as waiting for a reply.
-spec call(pid() | atom(), reference(), Alias :: boolean(), Message :: term()) -> ok | noproc | calling_self.
call(_, _, _, _) -> erlang:nif_error(undef).
-spec end_call(reference()) -> boolean().
end_call(_) -> erlang:nif_error(undef).

%% A send that is a reply event too.
-spec reply(To :: pid() | reference(), Message :: term(), Client :: pid(), Reply :: term(), Tag :: term()) -> true.
reply(_, _, _, _, _) -> erlang:nif_error(undef).

%% The events of a server.
-spec handles_call(Request :: term(), Client :: pid(), Tag :: term()) -> true.
handles_call(_, _, _) -> erlang:nif_error(undef).
-spec handles_cast(term()) -> true.
handles_cast(_) -> erlang:nif_error(undef).
-spec handles_info(term()) -> true.
handles_info(_) -> erlang:nif_error(undef).

%% False if the process is dead and the caller does not trap exits.
-spec add_link(pid()) -> boolean().
add_link(_) -> erlang:nif_error(undef).
-spec remove_link(pid()) -> true.
remove_link(_) -> erlang:nif_error(undef).
-spec add_monitor(pid() | atom(), reference(), Alias :: boolean()) -> true.
add_monitor(_, _, _) -> erlang:nif_error(undef).
-spec remove_monitor(reference(), Flush :: boolean()) -> boolean().
remove_monitor(_, _) -> erlang:nif_error(undef).
-spec signal(pid(), Reason :: term()) -> true.
signal(_, _) -> erlang:nif_error(undef).
-spec trap_exits(boolean()) -> boolean().
trap_exits(_) -> erlang:nif_error(undef).
-spec is_alive(pid()) -> boolean().
is_alive(_) -> erlang:nif_error(undef).
-spec add_name(atom(), pid()) -> boolean().
add_name(_, _) -> erlang:nif_error(undef).
-spec remove_name(atom()) -> boolean().
remove_name(_) -> erlang:nif_error(undef).
-spec find_name(atom()) -> pid() | undefined.
find_name(_) -> erlang:nif_error(undef).
-spec add_timer(reference(), pid() | atom(), Message :: term()) -> true.
add_timer(_, _, _) -> erlang:nif_error(undef).
-spec remove_timer(reference()) -> boolean().
remove_timer(_) -> erlang:nif_error(undef).

%% A write belongs to the same step as the read before it. A table dies with the process that wrote it first.
-spec read_table(Key :: term()) -> {Key :: term(), Private :: boolean(), term()} | false.
read_table(_) -> erlang:nif_error(undef).
-spec write_table(Key :: term(), {Key :: term(), Private :: boolean(), term()} | false) -> true.
write_table(_, _) -> erlang:nif_error(undef).

%% True if a supervisor may forget this child. It then hears nothing of the child's exit.
-spec forget_child(pid()) -> boolean().
forget_child(_) -> erlang:nif_error(undef).

%% Starts the search again, with forget_child/1 always false.
-spec recall_children() -> no_return().
recall_children() -> erlang:nif_error(undef).

%% The rest needs no other process.
-spec raise(error | exit | throw, term()) -> no_return().
raise(_, _) -> erlang:nif_error(undef).
-spec dictionary() -> [{term(), term()}].
dictionary() -> erlang:nif_error(undef).
-spec set_dictionary([{term(), term()}]) -> true.
set_dictionary(_) -> erlang:nif_error(undef).
-spec map_put(term(), term(), map()) -> map().
map_put(_, _, _) -> erlang:nif_error(undef).
-spec map_remove(term(), map()) -> map().
map_remove(_, _) -> erlang:nif_error(undef).
-spec map_to_list(map()) -> [{term(), term()}].
map_to_list(_) -> erlang:nif_error(undef).
