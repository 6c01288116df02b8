%% A client that takes and releases the lock for ever.
-module(locker_client).

-export([start_link/1, loop/1, use_lock/1]).
-export([enter_critical/1, exit_critical/1]).

-spec start_link(atom()) -> {ok, pid()}.
start_link(Server) ->
    {ok, spawn_link(?MODULE, loop, [Server])}.

-spec loop(atom()) -> no_return().
loop(Server) ->
    use_lock(Server),
    loop(Server).

%% One round. Replies are ignored. The timeout is infinity so
%% that a lost lock is a deadlock, not a crash five seconds later. The markers
%% are called through ?MODULE so that they cannot be inlined and both local and
%% global call tracing see them.
-spec use_lock(atom()) -> term().
use_lock(Server) ->
    gen_server:call(Server, request, infinity),
    ?MODULE:enter_critical(self()),
    ?MODULE:exit_critical(self()),
    gen_server:call(Server, release, infinity).

-spec enter_critical(pid()) -> ok.
enter_critical(_Client) -> ok.

-spec exit_critical(pid()) -> ok.
exit_critical(_Client) -> ok.
