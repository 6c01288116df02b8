%% Starts one lock server and NClients clients. Nothing is restarted: clients are
%% temporary, and the server's death takes the whole tree down.
-module(locker_sup).
-behaviour(supervisor).

-export([start_link/2]).
-export([init/1]).

-spec start_link(module(), non_neg_integer()) -> supervisor:startlink_ret().
start_link(ServerModule, NClients) ->
    supervisor:start_link(?MODULE, {ServerModule, NClients}).

-spec init({module(), non_neg_integer()}) -> {ok, {supervisor:sup_flags(), [supervisor:child_spec()]}}.
init({ServerModule, NClients}) ->
    Server = #{id => server, start => {ServerModule, start_link, []}},
    Clients = [#{id => {client, I},
                 start => {locker_client, start_link, [ServerModule]},
                 restart => temporary}
               || I <- lists:seq(1, NClients)],
    {ok, {#{strategy => one_for_one, intensity => 0, period => 1},
          [Server | Clients]}}.
