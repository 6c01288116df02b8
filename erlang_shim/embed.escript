#!/usr/bin/env escript
%% embed.escript OUTPUT SOURCE...: compiles the shim into a C++ file.
%%
%% Each module's name gets a digest of all the sources, so that monitors of different versions can share a
%% node and none ever reloads code that another is running.
-mode(compile).

-spec main([string()]) -> ok.
main([Output | Sources]) ->
    Files = [parse(Source) || Source <- Sources],
    Digest = integer_to_list(binary:decode_unsigned(binary:part(erlang:md5(term_to_binary(Files)), 0, 5)), 36),
    Names = maps:from_list([{Module, list_to_atom(lists:concat([Module, "_", string:lowercase(Digest)]))}
                            || Forms <- Files, {attribute, _, module, Module} <- Forms]),
    Beams = [beam(rename(Forms, Names)) || Forms <- Files],
    ok = file:write_file(Output, [
        "#include \"cnode/session/shim_code.h\"\n\nstd::vector<mcn::ShimModule> mcn::shim_modules() {\n  return {\n",
        [io_lib:format("      {\"~s\", {\"~s\", ~b}},\n", [Module, escaped(Beam), byte_size(Beam)]) || {Module, Beam} <- Beams],
        "  };\n}\n\n",
        io_lib:format("mcn::Bytes mcn::shim_digest() { return \"~s\"; }\n", [string:lowercase(Digest)])]).

-spec parse(string()) -> [tuple()].
parse(Source) ->
    {ok, Forms} = epp:parse_file(Source, []),
    [case Form of
         {attribute, Anno, file, {Path, Line}} -> {attribute, Anno, file, {filename:basename(Path), Line}};
         _ -> Form
     end || Form <- Forms].

-spec rename(term(), #{atom() => atom()}) -> term().
rename(Tuple, Names) when is_tuple(Tuple) -> list_to_tuple(rename(tuple_to_list(Tuple), Names));
rename(List, Names) when is_list(List) -> [rename(Item, Names) || Item <- List];
rename(Leaf, Names) -> maps:get(Leaf, Names, Leaf).

-spec beam([tuple()]) -> {module(), binary()}.
beam(Forms) ->
    {ok, Module, Beam} = compile:forms(Forms, [deterministic, report]),
    {Module, Beam}.

-spec escaped(binary()) -> iodata().
escaped(Bytes) -> [io_lib:format("\\~3.8.0b", [Byte]) || <<Byte>> <= Bytes].
