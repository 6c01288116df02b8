%% The front end of `monitor_cnode verify`. It runs in a short-lived VM and answers with one function at a time,
%% as a subset of Core Erlang: translating a whole module of the standard library takes longer than most
%% searches. The code under test is read, never loaded.
%%
%% No binary patterns here: a VM several releases newer than the compiler refuses to load them.
-module(mcn_front).

-export([serve/3, bundle/1]).

%% `lines' is false for library code, so that a report points into the user's source.
-record(source, {module :: module(), forms :: [term()], lines :: boolean()}).

-type answer() :: {ok, Exported :: boolean(), File :: binary(), [term()], term()}
                | undefined | unsupported | {error | missing, binary()}.

%% Besides the kernel application: these need a running node, or would get around the stand-ins.
-define(UNSUPPORTED, [dets, ets, gen, gen_event, gen_server, gen_statem, io, proc_lib, supervisor, sys, timer]).

-spec serve(port(), binary(), [binary()]) -> no_return().
serve(Port, Start, Folders) ->
    Paths = [file_name(Folder) || Folder <- Folders],
    %% Another language's debug_info is decoded by a module of that language.
    ok = code:add_pathsz(Paths),
    loop(Port, Paths, #{mcn_start => start_source(Start)}).

-spec loop(port(), [string()], #{module() => #source{} | answer()}) -> no_return().
loop(Port, Paths, Sources) ->
    receive
        {Port, {data, Request}} ->
            {Module, Name, Arity} = binary_to_term(Request),
            Source = case Sources of
                         #{Module := Known} -> Known;
                         #{} -> find(Module, Paths)
                     end,
            port_command(Port, encode(function(Source, Name, Arity))),
            loop(Port, Paths, Sources#{Module => Source});
        {Port, eof} ->
            halt()
    end.

%% At build time: writes a C++ file that holds this module, mcn_core and the translated stand-ins.
-spec bundle([string()]) -> no_return().
bundle([Output | Beams]) ->
    Sources = [read(Beam, false) || Beam <- Beams],
    StandIns = [{mcn_core:replaced(Module), Name, Arity, function(Source, Name, Arity)}
                || #source{module = Module, forms = Forms} = Source <- Sources,
                   {function, _, Name, Arity, _} <- Forms],
    FrontEnd = [{Module, Code} || Wanted <- [?MODULE, mcn_core], {Module, Code, _} <- [code:get_object_code(Wanted)]],
    ok = file:write_file(Output, ["#include \"monitor/verify/interpreter/bundle.h\"\n",
                                  definition("bundled_stand_ins", encode(StandIns)),
                                  definition("bundled_front_end", encode(FrontEnd))]),
    halt().

-spec definition(string(), binary()) -> iolist().
definition(Name, Bytes) ->
    ["mcn::Bytes mcn::verify::", Name, "() {\n  return {\"",
     [io_lib:format("\\~.8b", [Byte]) || Byte <- binary_to_list(Bytes)],
     "\", ", integer_to_list(byte_size(Bytes)), "};\n}\n"].

-spec encode(term()) -> binary().
encode(Term) -> term_to_binary(Term, [{minor_version, 2}]).

-spec file_name(binary()) -> string().
file_name(Bytes) -> unicode:characters_to_list(Bytes, file:native_name_encoding()).

-spec text(io:format(), [term()]) -> binary().
text(Format, Arguments) -> unicode:characters_to_binary(io_lib:format(Format, Arguments)).

-spec start_source(binary()) -> #source{} | answer().
start_source(Text) ->
    try
        {ok, Tokens, End} = erl_scan:string(unicode:characters_to_list(Text)),
        {ok, Body} = erl_parse:parse_exprs([T || T <- Tokens, element(1, T) =/= dot] ++ [{dot, End}]),
        {ok, _} = erl_lint:exprs(Body, []),
        Line = erl_anno:new(1),
        #source{module = mcn_start, lines = true,
                forms = [{attribute, Line, file, {"--start", 1}}, {attribute, Line, export, [{run, 0}]},
                         {function, Line, run, 0, [{clause, Line, [], [], Body}]}]}
    catch
        error:{badmatch, {error, [{_, [Mistake | _]} | _], _}} -> bad_start(Mistake);
        error:{badmatch, Failure} -> bad_start(element(2, Failure))
    end.

-spec bad_start(erl_scan:error_info()) -> answer().
bad_start({_, Module, Reason}) -> {missing, text("--start: ~ts", [Module:format_error(Reason)])}.

-spec find(module(), [string()]) -> #source{} | answer().
find(Module, Paths) ->
    In = fun(Folder) -> filename:join(Folder, atom_to_list(Module) ++ ".beam") end,
    Library = [code:lib_dir(stdlib) ++ "/ebin"],
    Kernel = code:lib_dir(kernel) ++ "/ebin",
    Refused = lists:member(Module, ?UNSUPPORTED ++ erlang:pre_loaded()),
    case lists:search(fun(Folder) -> filelib:is_regular(In(Folder)) end,
                      Paths ++ Library ++ (code:get_path() -- ["."])) of
        _ when Refused -> unsupported;
        {value, Kernel} -> unsupported;
        {value, Folder} -> read(In(Folder), [Folder] =/= Library);
        false -> {missing, text("cannot find the module ~tw: name its folder with --pa", [Module])}
    end.

-spec read(string(), boolean()) -> #source{} | answer().
read(Beam, Lines) ->
    try
        {ok, {Module, [{debug_info, {debug_info_v1, Backend, Data}}]}} = beam_lib:chunks(Beam, [debug_info]),
        {ok, Forms} = Backend:debug_info(erlang_v1, Module, Data, []),
        #source{module = Module, forms = Forms, lines = Lines}
    catch
        error:undef -> {error, text("the debug_info of ~ts needs its language's ebin folder in --pa", [Beam])};
        error:_ -> {error, text("~ts has no debug_info: compile it with +debug_info", [Beam])}
    end.

-spec function(#source{} | answer(), atom(), arity()) -> answer().
function(#source{module = Module, forms = Forms, lines = Lines}, Name, Arity) ->
    case lists:splitwith(fun(Form) -> not defines(Form, Name, Arity) end, Forms) of
        {_, []} ->
            undefined;
        {Before, [Function | _]} ->
            File = lists:last([""] ++ [F || {attribute, _, file, {F, _}} <- Before]),
            try mcn_core:translate(to_core(Module, Function, Forms), Lines) of
                {Parameters, Body} ->
                    {ok, is_exported({Name, Arity}, Forms), unicode:characters_to_binary(File), Parameters, Body}
            catch
                error:_ -> unsupported
            end
    end;
function(Failure, _, _) ->
    Failure.

-spec defines(term(), atom(), arity()) -> boolean().
defines({function, _, Name, Arity, _}, Name, Arity) -> true;
defines(_, _, _) -> false.

-spec is_exported({atom(), arity()}, [term()]) -> boolean().
is_exported(Function, Forms) ->
    lists:member(Function, lists:append([Functions || {attribute, _, export, Functions} <- Forms]))
        orelse lists:member(export_all, lists:flatten([Options || {attribute, _, compile, Options} <- Forms])).

%% The compiler's own first two passes. The other functions are there without bodies, because they hide BIFs.
-spec to_core(module(), tuple(), [term()]) -> cerl:cerl().
to_core(Module, {function, Line, Name, Arity, _} = Function, Forms) ->
    Context = [Form || {attribute, _, Kind, _} = Form <- Forms, Kind =:= record orelse Kind =:= import]
        ++ [{function, L, F, A, []} || {function, L, F, A, _} <- Forms, {F, A} =/= {Name, Arity}],
    Header = {attribute, Line, module, Module},
    Expanded = [Form || Form <- erl_expand_records:module([Header | Context] ++ [Function], []),
                        defines(Form, Name, Arity)],
    {ok, Core, _} = v3_core:module([Header | Expanded], []),
    hd([Fun || {Variable, Fun} <- cerl:module_defs(Core), cerl:var_name(Variable) =:= {Name, Arity}]).
