"""What is printed of power."""

from rlfabric.cli.options import Result

_TOGGLES = "_toggles_per_update"


def estimate_summary(result: Result) -> str:
    account = result["power"]
    toggles = ", ".join(
        f"{_short(value)} {name.removesuffix(_TOGGLES)}"
        for name, value in result.items()
        if name.endswith(_TOGGLES)
    )
    total, dynamic, static = (
        _short(result[f"{part}_power_mw"]) for part in ("total", "dynamic", "static")
    )
    return (
        f"Power (estimated): {total} mW, which is {dynamic} dynamic and {static} static, and "
        f"{_short(result['energy_per_update_nj'])} nJ an update.\n"
        f"  Toggles an update (simulated): {toggles}.\n"
        f"  {account['assumed_share']:.0%} of the power rests on assumed coefficients "
        f"({account['coefficients']})."
    )


def _short(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
