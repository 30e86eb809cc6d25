"""A ticket machine. A node answers `take(self, ctx)` with `ctx.output("ticket", number)`."""

from jeton import Client, World, always, request


@request(answer="ticket")
def take(client: Client) -> bool:
    return True


@always
def distinct(world: World) -> bool:
    """No number is given twice."""
    numbers = [number for given in world.outputs("ticket") for number in given]
    return len(numbers) == len(set(numbers))


@always
def first_come(world: World) -> bool:
    """Each ticket was asked for, and is above all that were given before it was asked for."""
    highest, floors = 0, {}
    for rank, event, number in world.timeline("take", "ticket"):
        if event == "take":
            floors[rank] = highest
            continue
        assert rank in floors, f"rank {rank} gives a ticket that nobody asked for"
        assert type(number) is int, f"rank {rank} gives {number!r}, which is no whole number"
        floor = floors.pop(rank)
        assert number > floor, f"rank {rank} asks after {floor} is given, and gets {number}"
        highest = max(highest, number)
    return True
