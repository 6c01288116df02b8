%% The shim's owner, and the only process that talks to the C node. No trace message comes to its mailbox, so
%% it can always act: it holds the memory budget, and ends all tracing when the C node goes away.
-module(monitor_cnode_keeper).

-export([start/3]).
-export([init/2]).
-export_type([plan/0]).

-include("monitor_cnode.hrl").

%% What the C node has worked out from the properties; see cnode/session/plan.h.
-type plan() :: #{
    classes := #{mfa() | {atom(), arity()} | atom() => [atom()]},
    flags := [send | 'receive' | call],
    functions := [mfa()],
    otp := boolean(),
    replies := boolean(),
    ordered := boolean(),
    unfiltered := boolean(),
    filters := #{traffic() => monitor_cnode_specs:filter()},
    shapes := #{traffic() => monitor_cnode_batch:shape()},
    budget := pos_integer()
}.

-type traffic() :: send | recv | call | reply | cast | info.

-type message_bytes() :: {Each :: non_neg_integer(), Measured :: integer()}.

-record(keeper, {
    monitor :: pid(),
    plan :: plan(),
    outbox :: monitor_cnode_outbox:outbox(),
    crew = paused :: monitor_cnode_crew:crew() | paused,
    awake = true :: boolean(),
    %% Times, in milliseconds.
    heard :: integer(),
    weighed :: integer(),
    resumes :: integer(),
    pause = 0 :: non_neg_integer(),
    resets = 0 :: non_neg_integer(),
    %% Bytes in use now, and when the tracer was last told to shed load.
    used = 0 :: non_neg_integer(),
    pressed = 0 :: non_neg_integer(),
    message_bytes :: message_bytes()
}).

-define(WEIGH_EVERY_MS, 3).
-define(WALK_EVERY_MS, 25).
-define(SHORT_MAILBOX, 2000).
-define(ROUND_MS, 250).
-define(SILENCE_MS, 30000).
-define(SHORTEST_PAUSE_MS, 100).
-define(LONGEST_PAUSE_MS, 2000).
-define(MOST_UNREAD_VERDICTS, 20000).

-spec start(pos_integer(), pid(), plan()) -> pid().
start(?PROTOCOL, Monitor, Plan) -> spawn_opt(?MODULE, init, [Monitor, Plan], [{priority, high}]).

-spec init(pid(), plan()) -> no_return().
init(Monitor, Plan) ->
    process_flag(trap_exit, true),
    link(Monitor),
    Now = now_ms(),
    Keeper = #keeper{monitor = Monitor, plan = Plan, outbox = monitor_cnode_outbox:new(Monitor), heard = Now, weighed = Now, resumes = Now,
                     message_bytes = {0, Now - ?WALK_EVERY_MS}},
    erlang:send_after(?ROUND_MS, self(), round),
    case monitor_cnode_crew:start(Plan) of
        {ok, Crew} ->
            loop(tell({transformed, monitor_cnode_crew:transformed(Crew)}, Keeper#keeper{crew = Crew}));
        {error, Why} ->
            exit({refused, unicode:characters_to_binary(Why)})
    end.

-spec loop(#keeper{}) -> no_return().
loop(#keeper{awake = Awake, crew = Crew} = Keeper) ->
    Timeout = case Awake andalso Crew =/= paused of true -> ?WEIGH_EVERY_MS; false -> infinity end,
    receive
        Message -> loop(weigh(handle(Message, Keeper)))
    after Timeout -> loop(weigh(Keeper))
    end.

-spec handle(term(), #keeper{}) -> #keeper{}.
handle({monitor, Request}, Keeper) ->
    request(Request, Keeper#keeper{heard = now_ms()});
handle(round, Keeper) ->
    erlang:send_after(?ROUND_MS, self(), round),
    housekeep(now_ms(), Keeper#keeper{outbox = monitor_cnode_outbox:drain(Keeper#keeper.outbox)});
handle({'EXIT', Monitor, _}, #keeper{monitor = Monitor} = Keeper) ->
    stop(normal, Keeper);
handle({'EXIT', Pid, Reason}, #keeper{crew = Crew} = Keeper) ->
    case monitor_cnode_crew:role(Pid, Crew) of
        none -> Keeper;
        _ when Reason =:= cleared -> pause(cleared, Keeper);
        _ -> pause(shim, Keeper)
    end;
handle(Message, #keeper{crew = Crew} = Keeper) ->
    case tuple_size(Message) > 0 andalso monitor_cnode_crew:role(element(1, Message), Crew) of
        tracer -> from_crew(Message, Keeper);
        _ -> Keeper
    end.

-spec from_crew(tuple(), #keeper{}) -> #keeper{}.
from_crew({_, batch, Batch}, #keeper{crew = Crew} = Keeper) ->
    %% A batch that was gathered while part of our tracing was gone could raise a false alarm.
    case monitor_cnode_crew:check(Crew) of
        ok -> tell(Batch, Keeper);
        Reason -> pause(Reason, Keeper)
    end;
from_crew({_, census, Census}, Keeper) ->
    tell({census, Census}, Keeper);
from_crew({_, probed}, Keeper) ->
    tell({probed}, Keeper);
from_crew({_, State}, Keeper) ->
    Keeper#keeper{awake = State =:= awake}.

-spec request(term(), #keeper{}) -> #keeper{}.
request({ack, Bytes}, #keeper{outbox = Outbox} = Keeper) ->
    Keeper#keeper{outbox = monitor_cnode_outbox:acknowledge(Bytes, Outbox)};
request(ping, Keeper) ->
    tell({pong}, Keeper);
request(stop, Keeper) ->
    stop(normal, Keeper);
request({log, Text}, Keeper) ->
    %% A handler may block its caller.
    _ = spawn(logger, error, ["~ts", [Text], #{application => monitor_cnode}]),
    Keeper;
request({notify, Name, Verdict}, Keeper) ->
    Pid = whereis(Name),
    case is_pid(Pid) andalso process_info(Pid, message_queue_len) of
        {message_queue_len, Unread} when Unread < ?MOST_UNREAD_VERDICTS -> Pid ! Verdict, Keeper;
        {message_queue_len, _} -> tell({undelivered, full}, Keeper);
        _ -> tell({undelivered, absent}, Keeper)
    end;
request(_, #keeper{crew = paused} = Keeper) ->
    Keeper;
request(restart, Keeper) ->
    pause(undecodable, Keeper);
request({replan, Token, Plan}, #keeper{crew = Crew, plan = #{ordered := Ordered}} = Keeper) ->
    case monitor_cnode_crew:widen(Plan, Crew) of
        {ok, Wider} when map_get(ordered, Plan) =:= Ordered ->
            tell({replanned, Token, ok}, Keeper#keeper{crew = Wider, plan = Plan});
        {ok, Wider} ->
            %% Events with stamps cannot be put in order among events without.
            pause(replan, Keeper#keeper{crew = Wider, plan = Plan});
        {error, Why} ->
            tell({replanned, Token, unicode:characters_to_binary(Why)}, Keeper)
    end;
request({drop, Resets, Pids}, #keeper{crew = Crew} = Keeper) ->
    %% What was of no use under an earlier crew has been joined afresh since.
    _ = Resets =:= Keeper#keeper.resets andalso (monitor_cnode_crew:tracer(Crew) ! {drop, Pids}),
    Keeper;
request({widen, _} = Request, #keeper{crew = Crew} = Keeper) ->
    monitor_cnode_crew:tracer(Crew) ! Request,
    Keeper;
request({Task, _} = Request, #keeper{crew = Crew} = Keeper) when Task =:= tick; Task =:= probe ->
    monitor_cnode_crew:scout(Crew) ! Request,
    Keeper.

%% Past three eighths of the budget the tracer sheds its noisiest processes, if the backlog is still growing
%% and not just left from a moment without a CPU. Past five eighths it is killed with its mailbox. The rest is for what arrives between two looks.
-spec weigh(#keeper{}) -> #keeper{}.
weigh(#keeper{crew = paused} = Keeper) ->
    Keeper;
weigh(#keeper{crew = Crew, plan = #{budget := Budget}, weighed = Weighed, used = Before, pressed = Pressed} = Keeper) ->
    case now_ms() - Weighed >= ?WEIGH_EVERY_MS andalso tracer_bytes(monitor_cnode_crew:tracer(Crew), Keeper#keeper.message_bytes) of
        {Heap, Mailbox, MessageBytes} ->
            Backlog = Mailbox + monitor_cnode_outbox:bytes(Keeper#keeper.outbox),
            Next = Keeper#keeper{weighed = now_ms(), used = Backlog, message_bytes = MessageBytes},
            if
                Backlog > Budget * 5 div 8; Heap + Backlog > Budget * 7 div 8 -> pause(overload, Next);
                %% At this rate the next look would come too late.
                Before > Budget div 8, Heap + Backlog + 2 * (Backlog - Before) > Budget -> pause(overload, Next);
                Backlog =< Budget * 3 div 8 -> Next#keeper{pressed = 0};
                Before > Budget * 3 div 8, Backlog > Before, Backlog > Pressed + Budget div 128 ->
                    monitor_cnode_crew:press(Crew),
                    Next#keeper{pressed = Backlog};
                true -> Next
            end;
        _ ->
            Keeper
    end.

%% To say how large its mailbox is, the tracer walks all of it, just when it has no time to spare. So a long
%% mailbox is mostly estimated, from the size that a message had at the last walk.
-spec tracer_bytes(pid(), message_bytes()) -> {non_neg_integer(), non_neg_integer(), message_bytes()} | undefined.
tracer_bytes(Tracer, {Each, Walked} = Known) ->
    Word = erlang:system_info(wordsize),
    Recent = now_ms() - Walked < ?WALK_EVERY_MS,
    %% The tracer answers current_function and memory itself, at our priority: so either look ends a nap that is overdue.
    case Recent andalso process_info(Tracer, [message_queue_len, total_heap_size, current_function]) of
        [{_, Length}, {_, Heap}, _] when Length > ?SHORT_MAILBOX ->
            {Heap * Word, Length * Each, Known};
        _ ->
            case process_info(Tracer, [message_queue_len, total_heap_size, memory]) of
                [{_, Length}, {_, Heap}, {_, Memory}] ->
                    Mailbox = max(0, Memory - Heap * Word),
                    %% The dictionary is counted in too, which would make a few messages seem huge.
                    {Heap * Word, Mailbox, case Length > ?SHORT_MAILBOX of true -> {Mailbox div Length, now_ms()}; false -> Known end};
                undefined ->
                    undefined
            end
    end.

-spec housekeep(integer(), #keeper{}) -> #keeper{}.
housekeep(Now, #keeper{heard = Heard, monitor = Monitor} = Keeper) when Now - Heard > ?SILENCE_MS ->
    %% If it is this node that was frozen, the C node's messages are about to arrive.
    receive
        {monitor, _} = Message -> handle(Message, Keeper)
    after ?ROUND_MS ->
        _ = spawn(erlang, disconnect_node, [node(Monitor)]),
        stop(normal, Keeper)
    end;
housekeep(Now, #keeper{crew = paused, resumes = Resumes, plan = #{budget := Budget} = Plan} = Keeper) ->
    case Now >= Resumes andalso monitor_cnode_outbox:bytes(Keeper#keeper.outbox) < Budget div 16 andalso monitor_cnode_crew:start(Plan) of
        {ok, Crew} -> Keeper#keeper{crew = Crew, awake = true, used = 0, pressed = 0};
        {error, Why} -> tell({blocked, unicode:characters_to_binary(Why)}, Keeper);
        false -> Keeper
    end;
housekeep(_, #keeper{crew = Crew, used = Used, plan = #{budget := Budget}} = Keeper) ->
    _ = Used < Budget div 16 andalso (monitor_cnode_crew:tracer(Crew) ! calm),
    case monitor_cnode_crew:check(Crew) of
        ok -> Keeper;
        Reason -> pause(Reason, Keeper)
    end.

%% Ends all tracing for a while: a longer one if the last was recent.
-spec pause(atom(), #keeper{}) -> #keeper{}.
pause(Reason, #keeper{crew = Crew, resumes = Resumed, pause = Last} = Keeper) ->
    monitor_cnode_crew:stop(Crew),
    Now = now_ms(),
    Pause = case Now - Resumed < 2 * ?LONGEST_PAUSE_MS of
        true -> min(max(2 * Last, ?SHORTEST_PAUSE_MS), ?LONGEST_PAUSE_MS);
        false -> ?SHORTEST_PAUSE_MS
    end,
    Reset = term_to_binary([{?RESET, Reason}], [{minor_version, 2}]),
    tell(Reset, Keeper#keeper{crew = paused, resumes = Now + Pause, pause = Pause, resets = Keeper#keeper.resets + 1}).

-spec stop(term(), #keeper{}) -> no_return().
stop(Reason, #keeper{crew = Crew}) ->
    _ = Crew =:= paused orelse monitor_cnode_crew:stop(Crew),
    exit(Reason).

-spec tell(binary() | tuple(), #keeper{}) -> #keeper{}.
tell(Item, #keeper{outbox = Outbox} = Keeper) -> Keeper#keeper{outbox = monitor_cnode_outbox:push(Item, Outbox)}.

-spec now_ms() -> integer().
now_ms() -> erlang:monotonic_time(millisecond).
