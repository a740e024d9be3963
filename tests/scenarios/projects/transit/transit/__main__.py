"""The command line."""

import sys

from transit import board
from transit.clock import parse_time
from transit.fares import tariff


def main(words: list[str]) -> int:
    try:
        match words:
            case ["board", stop, at]:
                print(board.render(stop, parse_time(at)), end="")
            case ["fare", start, end, at]:
                print(tariff.price_tag(tariff.fare(start, end, parse_time(at))))
            case _:
                raise ValueError("try: board STOP TIME, or fare FROM TO TIME")
    except (LookupError, ValueError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
