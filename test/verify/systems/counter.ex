# Two clients add one to a counter, each by reading it and writing it back.
defmodule Counter do
  use GenServer
  defstruct count: 0

  def start do
    {:ok, _} = GenServer.start_link(__MODULE__, 0, name: :counter)
    Enum.each(1..2, fn _ -> spawn(&add_one/0) end)
  end

  defp add_one, do: GenServer.cast(:counter, {:set, GenServer.call(:counter, :get) + 1})

  def init(count), do: {:ok, %Counter{count: count}}

  def handle_call(:get, from, state) do
    GenServer.reply(from, state.count)
    {:noreply, state}
  end

  def handle_cast({:set, count}, state), do: {:noreply, %{state | count: count}}
end
