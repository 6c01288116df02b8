# Reads terms in hexadecimal, and prints each again with what `inspect` makes of it.
# Before 1.15, Elixir wrote the charlist ~c"abc" as 'abc'.
sigils = fn term, opts ->
  if is_list(term) and term != [] and List.ascii_printable?(term),
    do: "~c" <> inspect(to_string(term)),
    else: Inspect.inspect(term, opts)
end

for line <- IO.stream(:stdio, :line), hex = String.trim(line) do
  term = hex |> Base.decode16!() |> :erlang.binary_to_term()
  options = [limit: :infinity, inspect_fun: sigils, custom_options: [sort_maps: true]]
  IO.puts([hex, "\t", inspect(term, options)])
end
