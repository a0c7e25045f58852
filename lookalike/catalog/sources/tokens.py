"""The query of a catalog's own link, which its photos need and their stored addresses leave out."""

from lookalike.storage.addresses import IN_ZIP, LINK


class Tokens:
    """`source` may be a zip of photos, and `image_root` a zip or a folder of them."""

    def __init__(self, source: str = "", image_root: str = "") -> None:
        links = (link.partition(IN_ZIP)[0].partition("?") for link in (source, image_root))
        self._queries = {base: query for base, _, query in links if query and LINK.match(base)}
        self._root = image_root.partition("?")[0]

    def added(self, link: str) -> str:
        is_under = "?" not in link and link.startswith(f"{self._root.rstrip('/')}/")
        query = self._queries.get(self._root if is_under else link)
        return f"{link}?{query}" if query else link

    def removed(self, address: str) -> str:
        """Only where it can be added again."""
        link, mark, member = address.partition(IN_ZIP)
        bare = link.partition("?")[0]
        return f"{bare}{mark}{member}" if self.added(bare) == link else address
