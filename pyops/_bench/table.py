"""Markdown tables that line up in a terminal, printed a row at a time to show progress."""


def print_row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell!s:>9}" for cell in cells) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["--------:"] * len(cells))


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f}"
