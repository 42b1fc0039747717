"""Union-find."""

from collections.abc import Iterable


class Sets:
    """Disjoint sets of numbers, each known by its least."""

    def __init__(self, pairs: Iterable[tuple[int, int]] = ()) -> None:
        self._above: dict[int, int] = {}
        for a, b in pairs:
            self.join(a, b)

    def __getitem__(self, member: int) -> int:
        while (above := self._above.get(member, member)) != member:
            self._above[member] = self._above.get(above, above)
            member = above
        return member

    def join(self, a: int, b: int) -> None:
        least, other = sorted((self[a], self[b]))
        self._above[other] = least
