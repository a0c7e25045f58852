"""The columns that shops show shoppers anyway. Any other may be private, and is shown if named."""

import re

from lookalike.catalog.names import words_in

PRICE = (
    r"((sale|regular|retail|list|special|current|original|selling|final|compare at) )?price"
    r"|msrp|rrp|mrp|(verkaufs)?preis|uvp|prix( de vente)?|precio|prezzo|preço|prijs|pris|cena"
)
CURRENCY = r"( (usd|eur|gbp|chf|inr|jpy|cad|aud|sek|nok|dkk|pln|brl|mxn))?"
COLOUR = r"colou?r(way)?|farbe|couleur|colore|colori|kleur|cor|färg|farve|farge|kolor"
OTHERS = (
    r"brand|marke|marque|marca|merk|designer"
    r"|gender|sex|audience|department|age|geschlecht|genre|género|genere|geslacht"
    r"|(index( group)?|section) name"
    r"|(master |sub |parent )?(category|categories)|subcategory|kategorie|catégorie|categor[ií]a"
    r"|(article|garment) type|type|garment|typ|tipo|collection|kollektion|style|stil"
    r"|material|fabric|composition|stoff|matière|materiale|materiaal|tejido"
    r"|pattern|print|graphical appearance|muster|motif|estampado|patroon"
    r"|size|größe|grösse|groesse|taille|talla|taglia|maat|storlek"
    r"|fit|cut|shape|silhouette|length|width|rise|waist|inseam|wash|finish|lining|hood|pocket"
    r"|(sleeve|neck|collar|heel|toe|strap|hem|closure)( (length|height|type|style|shape))?"
    r"|neckline|passform|ärmel(länge)?|ausschnitt|coupe|manche"
    r"|season|saison|year|usage|occasion|activity|climate|anlass"
    r"|description|beschreibung|condition|availability|currency|rating|sku|ean|gtin|upc"
)
PUBLIC = re.compile(
    rf"({PRICE}){CURRENCY}|((product|item|base|main|primary|secondary|target) )?"
    rf"({COLOUR}|{OTHERS})s?( (group|family))?( name)?"
)


def is_public(column: str) -> bool:
    """By the whole name: `price` is, and `buy price` isn't."""
    return bool(PUBLIC.fullmatch(" ".join(words_in(column))))


def is_price(column: str) -> bool:
    return bool(re.fullmatch(rf"({PRICE}){CURRENCY}", " ".join(words_in(column))))


def names_colour(option: str) -> bool:
    return any(re.fullmatch(rf"({COLOUR})[sn]?", word) for word in words_in(option))
