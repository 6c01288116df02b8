%% Enough JSON for the monitor's output: keys become atoms and strings lists. OTP 25 has no decoder.
-module(json_line).
-export([decode/1]).

decode(Text) ->
    {Value, []} = value(unicode:characters_to_list(Text)),
    Value.

value("{}" ++ Rest) -> {#{}, Rest};
value("[]" ++ Rest) -> {[], Rest};
value("{" ++ Rest) -> members(Rest, #{});
value("[" ++ Rest) -> elements(Rest, []);
value("\"" ++ Rest) -> string(Rest, []);
value("true" ++ Rest) -> {true, Rest};
value("false" ++ Rest) -> {false, Rest};
value("null" ++ Rest) -> {null, Rest};
value(Text) ->
    case string:to_float(Text) of
        {error, _} -> {_, [_ | _]} = string:to_integer(Text);
        Float -> Float
    end.

members(Text, Map) ->
    {Key, ":" ++ AfterKey} = value(Text),
    case value(AfterKey) of
        {Value, "," ++ Rest} -> members(Rest, Map#{list_to_atom(Key) => Value});
        {Value, "}" ++ Rest} -> {Map#{list_to_atom(Key) => Value}, Rest}
    end.

elements(Text, Before) ->
    case value(Text) of
        {Value, "," ++ Rest} -> elements(Rest, [Value | Before]);
        {Value, "]" ++ Rest} -> {lists:reverse([Value | Before]), Rest}
    end.

string("\"" ++ Rest, Before) -> {lists:reverse(Before), Rest};
string("\\n" ++ Rest, Before) -> string(Rest, [$\n | Before]);
string([$\\, $u, A, B, C, D | Rest], Before) -> string(Rest, [list_to_integer([A, B, C, D], 16) | Before]);
string([$\\, Character | Rest], Before) -> string(Rest, [Character | Before]);
string([Character | Rest], Before) -> string(Rest, [Character | Before]).
