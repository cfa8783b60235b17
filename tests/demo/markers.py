"""Plants a marker in each PII column of the shop's last customers, before the demo loads them."""

import os

MARKERS = {"full_name": "zqxname", "email": "zqxmail", "phone_number": "90817263"}

_PLANT = f"""
from lineage_assets.demo.shop import shop_tables

customers = shop_tables()["customers"]
for at in range(100, len(customers)):
    number, name, email, phone, *rest = customers[at]
    marked = name + " {MARKERS["full_name"]}", "{MARKERS["email"]}" + email
    customers[at] = (number, *marked, phone and phone + "{MARKERS["phone_number"]}", *rest)
"""


def planting(folder):
    """The environment in which the demo's process plants them as it starts."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(_PLANT)
    paths = filter(None, (str(folder), os.environ.get("PYTHONPATH")))
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}
