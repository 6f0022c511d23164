"""A shop that reorders one product. Put your own model here; a SimPy one works the same way."""

import random

DAYS = 90
DAYS_TO_DELIVER = 3


def shop(params: dict[str, int], seed: int) -> dict[str, float]:
    """One run: parameters and a seed in, numbers out."""
    # Draw every random number from the seed, so that designs can be compared on the same days.
    rng = random.Random(seed)
    stock = params["reorder_at"] + params["order_size"]
    due: list[int] = []
    orders = held = sold = lost = 0
    for day in range(DAYS):
        if due and due[0] == day:
            due.pop(0)
            stock += params["order_size"]
        demand = round(rng.expovariate(1 / 10))
        sales = min(stock, demand)
        stock, sold, lost = stock - sales, sold + sales, lost + demand - sales
        if stock + len(due) * params["order_size"] <= params["reorder_at"]:
            due.append(day + DAYS_TO_DELIVER)
            orders += 1
        held += stock
    return {"orders": orders, "unit_days": held, "fill_rate": sold / (sold + lost)}
