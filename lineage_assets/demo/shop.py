"""Stands in for the nursery's web shop: half a year of made-up trade, the same on every run."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache
from random import Random

Row = tuple[object, ...]

_OPENING = datetime(2025, 3, 1, 8, tzinfo=UTC).replace(tzinfo=None)
_CUSTOMERS, _ORDERS, _DAYS = 120, 600, 180
_PRODUCTS = (
    ("Swiss cheese plant", "houseplant", 2400),
    ("Snake plant", "houseplant", 1600),
    ("Peace lily", "houseplant", 1400),
    ("English lavender", "perennial", 750),
    ("Purple coneflower", "perennial", 850),
    ("Hellebore", "perennial", 1200),
    ("Climbing rose", "shrub", 2600),
    ("Hydrangea", "shrub", 2200),
    ("Japanese maple", "tree", 6500),
    ("Crab apple", "tree", 5400),
    ("Peat-free compost", "supplies", 900),
    ("Terracotta pot", "supplies", 1100),
)


@cache
def shop_tables() -> dict[str, list[Row]]:
    """Each table's rows, with the values in the order of `raw.COLUMNS`."""
    random = Random(7)
    tables: dict[str, list[Row]] = defaultdict(list)
    tables["customers"] = [_customer(number, random) for number in range(1, _CUSTOMERS + 1)]
    tables["products"] = [
        (number, name, category, price, price * random.randint(35, 55) // 100, _OPENING)
        for number, (name, category, price) in enumerate(_PRODUCTS, 1)
    ]
    for number in range(1, _ORDERS + 1):
        _add_order(number, tables, random)
    return dict(tables)


def _customer(number: int, random: Random) -> Row:
    return (
        number,
        f"Customer {number:03}",
        f"customer{number:03}@example.com",
        f"07700 900{number:03}" if random.random() < 0.8 else None,
        random.choice(("BS", "BA", "GL", "EX", "CF", "OX")),
        random.random() < 0.15,
        random.random() < 0.6,
        _OPENING - timedelta(days=random.randint(1, 400)),
    )


def _add_order(order: int, tables: dict[str, list[Row]], random: Random) -> None:
    at = _OPENING + timedelta(days=order * _DAYS // _ORDERS, minutes=random.randint(0, 660))
    status = random.choice(("placed", "shipped")) if order > _ORDERS - 12 else "delivered"
    status = "cancelled" if random.random() < 0.06 else status
    channel = random.choices(("web", "phone", "market"), (7, 2, 1))[0]
    fee = 0 if channel == "market" else 495
    tables["orders"].append((order, random.randint(1, _CUSTOMERS), at, status, channel, fee))
    value = 0
    for product in random.sample(range(1, len(_PRODUCTS) + 1), random.randint(1, 4)):
        quantity, price = random.randint(1, 3), _PRODUCTS[product - 1][2]
        discount = price * quantity // 10 if random.random() < 0.2 else 0
        value += price * quantity - discount
        tables["order_lines"].append(
            (len(tables["order_lines"]) + 1, order, product, quantity, price, discount)
        )
    if status in ("shipped", "delivered") and channel != "market":
        arrived = at + timedelta(days=random.randint(2, 7)) if status == "delivered" else None
        carrier = random.choice(("own van", "courier", "post"))
        tables["deliveries"].append(
            (len(tables["deliveries"]) + 1, order, carrier, at + timedelta(1), arrived)
        )
    if status == "delivered" and random.random() < 0.08:
        reason = random.choice(("damaged", "late", "changed_mind"))
        tables["refunds"].append((len(tables["refunds"]) + 1, order, value // 2, reason, at + timedelta(9)))
