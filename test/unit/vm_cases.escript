#!/usr/bin/env escript
%% Prints seeded cases with the VM's own answers: one a line, fields between tabs, terms in hexadecimal.
%% Usage: vm_cases.escript print|order|expression|match|portable COUNT
-mode(compile).

main([Kind, Count]) ->
    rand:seed(exsss, list_to_integer(os:getenv("VM_CASES_SEED", "1"))),
    ok = io:setopts([{encoding, unicode}]),
    Lines = [[lists:join($\t, fields(Kind, N)), $\n] || N <- lists:seq(1, list_to_integer(Count))],
    io:put_chars(Lines).

fields("print", _) ->
    Term = term(3),
    [hex(Term), show(Term)];
fields("portable", _) ->
    put(portable, true),
    [hex(term(3))];
fields("order", _) ->
    put(unprintable, true),
    {A, B} = pair(),
    [hex({A, B}), show({A < B, A == B, A =:= B, #{A => 0} < #{B => 0}})];
fields("expression", N) ->
    put(unprintable, true),
    Text = expression(N),
    Operand = pick([fun number/0, fun integer/0, fun() -> term(1) end, fun operand/0, fun operand/0,
                    fun identifier/0, fun bitstring/0, fun() -> pick([true, false, #{true => 1}]) end]),
    Values = [Operand(), Operand(), Operand()],
    [Text, hex(list_to_tuple(Values)), evaluate(Text, lists:zip(['A', 'B', 'C'], Values))];
fields("match", N) ->
    {Pattern, Term} = case N rem 2 of 0 -> binary_case(); 1 -> pattern_case() end,
    Bound = [Name || Name <- ["A", "B", "C"], string:find(Pattern, ["(", Name, ")"]) =/= nomatch],
    Guard = guard(Bound),
    Result = ["{", lists:join(",", Bound), "}"],
    Text = ["case T of ", Pattern, " when ", Guard, " -> ", Result, " end"],
    [[Pattern, " when ", Guard], hex(Term), Result, evaluate(Text, [{'T', Term}])].

evaluate(Text, Bindings) ->
    {ok, Tokens, _} = erl_scan:string(unicode:characters_to_list([Text, "."])),
    {ok, [Expr]} = erl_parse:parse_exprs(Tokens),
    try erl_eval:expr(Expr, Bindings) of {value, Value, _} -> hex(Value) catch error:_ -> "error" end.

otp() -> list_to_integer(erlang:system_info(otp_release)).
since(Release, Items) -> [Item || otp() >= Release, Item <- Items].
hex(Term) -> binary:encode_hex(term_to_binary(Term, [{minor_version, 2}])).
%% From OTP 26 on, only `k` prints a map's keys in order.
show(Term) -> io_lib:format(hd(since(26, ["~0tkp"]) ++ ["~0tp"]), [Term]).
pick(Items) -> lists:nth(rand:uniform(length(Items)), Items).
one_of(Makers) -> (pick(Makers))().
some(Most, Make) -> [Make() || _ <- lists:seq(1, rand:uniform(Most + 1) - 1)].

integer() ->
    Edge = 1 bsl pick([8, 31, 32, 53, 62, 63, 64, 70, 128, 1023, 1024, 2100]),
    pick([1, 1, -1]) * pick([0, 1, 2, 3, 7, rand:uniform(300), Edge - 1, Edge, Edge + 1, rand:uniform(Edge)]).

%% Before OTP 27, 0.0 =:= -0.0.
real() ->
    Magnitude = pick([0.5, 1.0, 2.0, 2.5, 100.0, 1.0e3, 1.0e15, 1.0e16, 1.0e-4, 0.001, 123456.0, 5.0e-324, 65520.0,
                      1.7976931348623157e308, math:pow(2, pick([53, 63, 64])),
                      rand:uniform() * math:pow(10, rand:uniform(50) - 25)]),
    pick([Magnitude, Magnitude, -Magnitude, 0.0 | since(27, [-1 * 0.0])]).

number() -> one_of([fun integer/0, fun real/0]).

%% Elixir leaves a Greek atom bare, where the monitor quotes it, and its escape for 128 depends on its version.
character() ->
    pick("abcXYZ09 _@.?!#{\"'\\\n\t\e\d\b" ++ [0, 7, 160, 16#E9, 16#D7, 16#C5, 16#1F600]
         ++ [C || get(portable) =/= true, C <- [128, 16#3B1]]).

text() -> some(5, fun() -> pick([character(), $a, $b]) end).

atom() ->
    Named = [a, b, true, false, nil, 'end', 'fun', 'div', 'Elixir.Shop.Cart', 'Elixir', 'Elixir.a', '+', '=>', 'a@b'
             | since(27, ['maybe', 'else'])],
    pick([pick(Named), pick(Named), list_to_atom(text())]).

bitstring() ->
    Bytes = one_of([fun() -> rand:bytes(rand:uniform(10) - 1) end, fun() -> unicode:characters_to_binary(text()) end,
                    fun() -> << <<C>> || C <- text() >> end]),
    <<Bytes/binary, (rand:uniform(255)):(pick([0, 0, 0, 1, 4, 7]))>>.

identifier() ->
    Local = [self(), list_to_pid("<0.3.0>"), make_ref(), hd(erlang:ports()), fun lists:sum/1, fun 'Elixir.A':b/0],
    Free = pick([1, 1.0, a]),
    Closures = [Fun || get(portable) =/= true, Fun <- [fun() -> Free end, fun(X) -> {X, Free} end, fun pick/1]],
    pick(Local ++ Closures ++ [remote() || get(unprintable) =:= true, _ <- Local]).

%% The shell shows a number for the node of these that only the VM knows.
remote() ->
    [A, B, Creation] = [rand:uniform(3) || _ <- "abc"],
    Node = <<119, 3, (pick("ab")), "@h">>,
    binary_to_term(pick([<<131, 88, Node/binary, A:32, B:32, Creation:32>>,
                         <<131, 89, Node/binary, A:32, Creation:32>>,
                         <<131, 120, Node/binary, A:32, B:32, Creation:32>>,
                         <<131, 90, 3:16, Node/binary, Creation:32, A:32, B:32, (rand:uniform(2)):32>>])).

native_record(Make) ->
    Fields = pick([[], [x], [y], [x, y], [y, x]]),
    Parts = [pick([m, 'M n']), pick([r, s]) | Fields] ++ [Make() || _ <- Fields],
    Body = << <<Bytes/binary>> || Part <- Parts, <<131, Bytes/binary>> <- [term_to_binary(Part)] >>,
    binary_to_term(<<131, 67, (length(Fields)):32, (pick([0, 0, 1])), Body/binary>>).

term(0) ->
    one_of([fun integer/0, fun real/0, fun atom/0, fun text/0, fun bitstring/0, fun identifier/0]);
term(Depth) ->
    Part = fun() -> term(rand:uniform(Depth) - 1) end,
    Large = fun() -> maps:from_list([{N, pick([0, 0.0])} || N <- lists:seq(1, 40)]) end,
    one_of([fun() -> term(0) end,
            fun() -> list_to_tuple(some(3, Part)) end,
            fun() -> some(3, Part) end,
            fun() -> [Part() | Part()] end,
            fun() -> some(3, fun() -> {atom(), Part()} end) end,
            fun() -> maps:from_list(some(3, fun() -> {one_of([Part, fun atom/0]), Part()} end)) end]
           ++ [Large || get(unprintable) =:= true]
           ++ since(29, [fun() -> native_record(Part) end || get(portable) =/= true])).

%% Terms that differ in one place, since the first difference decides.
pair() ->
    Make = pick([fun number/0, fun atom/0, fun text/0, fun bitstring/0, fun identifier/0, fun remote/0,
                 fun() -> pick([1, 1.0, 2]) end, fun() -> term(2) end
                 | since(29, [fun() -> native_record(fun() -> pick([1, 1.0, 2]) end) end])]),
    Same = term(1),
    Wrap = pick([fun(X) -> X end, fun(X) -> X end, fun(X) -> {Same, X} end, fun(X) -> [Same | X] end,
                 fun(X) -> #{X => 1} end, fun(X) -> #{Same => X} end]),
    {Wrap(Make()), Wrap(Make())}.

operand() ->
    pick([0, 1, 2, -1, 3, 8, 16, 1.0, a, true, false, {a, 1}, {1, 2}, [1, 1.0, a, 1], [1], "ab", [], bitstring(),
          <<"abcd">>, #{a => 1, 1 => 2}, identifier()]).

expression(N) ->
    Infix = string:lexemes("+ - * / div rem band bor bxor =:= =/= == /= < =< > >= and or xor andalso orelse ++ --", " "),
    Unary = "- + bnot not abs ceil floor round trunc float hd tl length tuple_size map_size bit_size byte_size size "
            "node is_atom is_bitstring is_float is_function is_map is_pid is_port is_reference is_tuple is_binary "
            "is_boolean is_integer is_list is_number",
    Binary = "min max element map_get is_map_key is_function binary_part",
    Shapes = [["A ", Operator, " B"] || Operator <- Infix]
        ++ [[Name, "(A)"] || Name <- string:lexemes(Unary, " ")]
        ++ [[Name, "(A, B)"] || Name <- string:lexemes(Binary, " ")]
        ++ ["A bsl (B rem 200)", "A bsr (B rem 200)", "binary_part(<<\"abcdefgh\">>, A, B)", "binary_part(A, 1, B)",
            "binary_part(A, {1, 1})", "element(A, {B, C})", "map_get(A, #{B => C, 1 => 2})",
            "node(A) =:= node()", "is_atom(A) and is_list(B)", "erlang:is_record(A, a, 2)", "{A, [B | C]}", "#{A => B, C => 1}", "A#{B => C}",
            "A#{a := B}", "A#{B := 0, C => 1}", "A + B * C - A", "- A * B div C", "[A, B] ++ [C] -- [B]",
            "A < B orelse B < C andalso not is_atom(C)", "[$a, $\\n, $\\x{3B1}, 16#fF, 1_000, 2.5e-3, \"\\101\\^a\" \"b\"]"]
        ++ since(29, ["is_integer(A, B, C)", "is_record(A)"])
        ++ [building || _ <- lists:seq(1, 20)],
    case lists:nth(N rem length(Shapes) + 1, Shapes) of
        building -> ["<<", pick(["", "1:3, ", "\"é\", ", "\"α\"/utf8, "]), "A", segment_type(), ">>"];
        Shape -> Shape
    end.

segment_type() ->
    pick(["", ":4", ":0", ":12/little", ":16/signed", ":13/signed-little", ":64", ":64/signed", ":72/signed-little",
          ":2/unit:8", ":3/native-unit:8", "/float", ":32/float", ":16/float", ":32/float-little", "/utf8", "/utf16",
          "/utf16-little", "/utf32", ":2/binary", ":5/bits", "/binary", "/bits", "/binary-unit:16"]).

binary_case() ->
    Type = segment_type(),
    Tail = case string:prefix(Type, "/bi") of nomatch -> pick(["", ", (C)/binary", ", (C)/bits", ", (C)/bits"]); _ -> "" end,
    {Head, Prefix} = pick([{"", <<>>}, {"(B):3, ", <<5:3>>}, {"\"aé\", ", <<"aé">>}, {"\"α\"/utf8, ", <<"α"/utf8>>},
                           {"(B):4, _:B, ", <<3:4, 1:3>>}, {"-1/signed, ", <<255>>}, {"\"ab\"/utf16, ", <<"ab"/utf16>>}]),
    Body = pick([bitstring(), rand:bytes(pick([1, 2, 4, 8, 9])), <<(pick([$a, 16#1F600]))/utf16>>, <<16#E9/utf32>>]),
    {["<<", Head, "(A)", Type, Tail, ">>"], <<(pick([Prefix, Prefix, Prefix, <<1>>]))/bits, Body/bits>>}.

pattern_case() ->
    Term = term(3),
    {pattern(Term), pick([Term, Term, Term, term(2)])}.

pattern(Term) ->
    Variable = pick(["(A)", "(B)", "(C)"]),
    case rand:uniform(8) of
        1 -> "_";
        2 -> Variable;
        3 -> [Variable, " = ", shape(Term)];
        _ -> shape(Term)
    end.

shape(Tuple) when is_tuple(Tuple) -> ["{", lists:join(", ", [pattern(E) || E <- tuple_to_list(Tuple)]), "}"];
shape([$a | Tail]) -> ["\"a\" ++ (", pattern(Tail), ")"];
shape([Head | Tail]) -> ["[", pattern(Head), " | ", pattern(Tail), "]"];
shape(Map) when is_map(Map) ->
    ["#{", lists:join(", ", [[show(K), " := ", pattern(V)] || {K, V} <- lists:sort(maps:to_list(Map)), is_literal(K)]), "}"];
shape(Term) ->
    case is_literal(Term) of true -> show(pick([Term, Term, Term, Term, Term, 1.0])); false -> "_" end.

is_literal(Term) -> is_number(Term) orelse is_atom(Term) orelse is_bitstring(Term) orelse Term =:= [].

guard([]) -> "true";
guard(Bound) ->
    Test = fun() -> io_lib:format(pick(["is_atom(~s)", "~s > 1", "~s + 1 > 0", "~s", "length(~s) < 9"]), [pick(Bound)]) end,
    pick(["true", "true", Test(), [Test(), ", ", Test()], [Test(), "; ", Test()], [Test(), " orelse ", Test()]]).
