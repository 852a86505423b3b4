"""Lookups, parallel lists, combinations of elements, and a nested result."""

import polars as pl
from polars import col
from spelling import Query, field, items, leaf, top

BEST_PAGES = "GROUP BY page ORDER BY n DESC, page LIMIT 10"
IS_PAGE = field("key") == "page"
HISTOGRAM = "GROUP BY 1 ORDER BY 1"


def doubled(sql: str, *names: str) -> list[str]:
    """Each field spelt by the pattern `sql`, in double precision so that every engine draws the same line."""
    return [f"CAST({sql.format(name)} AS DOUBLE)" for name in names]


def near_z(a: str, b: str) -> str:
    """Whether two muons, whose fields are spelt by these patterns, have opposite charges and the Z boson's mass."""
    (pt, eta, phi), (pt2, eta2, phi2) = doubled(a, "pt", "eta", "phi"), doubled(b, "pt", "eta", "phi")
    mass = f"sqrt(2 * {pt} * {pt2} * (cosh({eta} - {eta2}) - cos({phi} - {phi2})))"
    return f"{a.format('charge')} <> {b.format('charge')} AND {mass} BETWEEN 60 AND 120"


def momentum(jet: str) -> dict[str, str]:
    """The Cartesian four-momentum of a jet whose fields are spelt by this pattern."""
    pt, eta, phi, mass = doubled(jet, "pt", "eta", "phi", "mass")
    along = f"{pt} * cosh({eta})"
    energy = f"sqrt({along} * {along} + {mass} * {mass})"
    return {"x": f"{pt} * cos({phi})", "y": f"{pt} * sin({phi})", "z": f"{pt} * sinh({eta})", "e": energy}


def aliased(parts: dict[str, str]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in parts.items())


def trio(*jets: str) -> tuple[str, str]:
    """Three jets' transverse momentum, and how far their mass is from the top quark's."""
    x, y, z, e = (f"({' + '.join(jet.format(part) for jet in jets)})" for part in "xyze")
    return f"sqrt({x} * {x} + {y} * {y})", f"abs(sqrt({e} * {e} - {x} * {x} - {y} * {y} - {z} * {z}) - 172.5)"


def best_trio(*jets: str, pick: str = "min_by({pt}, {gap})") -> str:
    pt, gap = trio(*jets)
    return pick.format(pt=pt, gap=gap)


def histogram(frame: pl.LazyFrame, value: pl.Expr) -> pl.LazyFrame:
    return frame.group_by(bin=(value / 4).floor().cast(pl.Int64)).len().sort("bin")


def numbered(frame: pl.LazyFrame, lists: str, at_least: int) -> pl.LazyFrame:
    """One row for each particle of the events that have enough of them, with its event and a rising number."""
    events = frame.filter(col(lists).list.len() >= at_least).with_row_index("event")
    return items(events, lists).with_row_index("i").with_columns(col("pt", "eta", "phi").cast(pl.Float64))


def polars_z_events(frame: pl.LazyFrame) -> pl.LazyFrame:
    muons = numbered(frame.select("Muon", met=col("MET").struct.field("pt")), "Muon", 2)
    pairs = muons.filter(charge=1).join(muons.filter(charge=-1), on="event", suffix="2")
    angles = (col("eta") - col("eta2")).cosh() - (col("phi") - col("phi2")).cos()
    near = pairs.filter((2 * col("pt") * col("pt2") * angles).sqrt().is_between(60, 120))
    return histogram(near.select("event", "met").unique("event"), col("met"))


def polars_best_trios(frame: pl.LazyFrame) -> pl.LazyFrame:
    pt, eta, phi, mass = col("pt"), col("eta"), col("phi"), col("mass").cast(pl.Float64)
    energy = ((pt * eta.cosh()) ** 2 + mass**2).sqrt()
    jets = numbered(frame.select("Jet"), "Jet", 3)
    jets = jets.select("event", "i", x=pt * phi.cos(), y=pt * phi.sin(), z=pt * eta.sinh(), e=energy)

    def with_a_later_jet(sums: pl.LazyFrame) -> pl.LazyFrame:
        later = sums.join(jets, on="event", suffix="2").filter(col("i") < col("i2"))
        return later.select("event", *(col(part) + col(f"{part}2") for part in "xyze"), i="i2")

    x, y, z, e = (col(part) ** 2 for part in "xyze")
    trios = with_a_later_jet(with_a_later_jet(jets))
    trios = trios.select("event", pt=(x + y).sqrt(), gap=((e - x - y - z).sqrt() - 172.5).abs())
    return histogram(trios.group_by("event").agg(pt.min_by("gap")), pt)


DUCKDB_JETS = f"[struct_pack({', '.join(f'{k} := {v}' for k, v in momentum('j.{}').items())}) FOR j IN Jet]"
CLICKHOUSE_JETS = ", ".join(
    f"arrayMap((pt, eta, phi, mass) -> {sql}, Jet.pt, Jet.eta, Jet.phi, Jet.mass) AS {name}"
    for name, sql in momentum("{}").items()
)
DUCKDB_TRIO, CLICKHOUSE_TRIO = trio("J[a].{}", "J[b].{}", "J[c].{}"), trio("{}[t.1]", "{}[t.2]", "{}[t.3]")
RARE_ITEM = (field("amount") == 7) & (field("qty") > 5)

QUERIES = [
    Query(
        "by_condition",
        f"SELECT params[key = 'page'].value.string_value AS page, COUNT(*) AS n FROM $visits {BEST_PAGES}",
        [
            f"SELECT [p.value.string_value FOR p IN params IF p.key = 'page'][1] page, COUNT(*) n"
            f" FROM $visits {BEST_PAGES}",
            "SELECT params[list_position([p.key FOR p IN params], 'page')].value.string_value page, COUNT(*) n"
            f" FROM $visits {BEST_PAGES}",
        ],
        [
            "SELECT array_filter(params, p -> p['key'] = 'page')[1]['value']['string_value'] page, COUNT(*) n"
            f" FROM $visits {BEST_PAGES}",
            "SELECT array_element(array_transform(params, p -> p['value']['string_value']), CAST(array_position("
            f"array_transform(params, p -> p['key']), 'page') AS BIGINT)) page, COUNT(*) n FROM $visits {BEST_PAGES}",
        ],
        [
            "SELECT nullIf(params.value.string_value[indexOf(params.key, 'page')], '') page, count() n"
            f" FROM $visits {BEST_PAGES}",
            "SELECT nullIf(arrayFirst((v, k) -> k = 'page', params.value.string_value, params.key), '') page, count() n"
            f" FROM $visits {BEST_PAGES}",
        ],
        [
            lambda t: top(
                t("visits")
                .group_by(
                    page=col("params")
                    .list.filter(IS_PAGE)
                    .list.first()
                    .struct.field("value")
                    .struct.field("string_value")
                )
                .len(),
                "len",
                "page",
                10,
            ),
            lambda t: top(
                t("visits")
                .group_by(
                    page=col("params")
                    .list.eval(field("value").struct.field("string_value").filter(IS_PAGE))
                    .list.first()
                )
                .len(),
                "len",
                "page",
                10,
            ),
        ],
    ),
    Query(
        "by_key",
        "SELECT SUM(counters['scroll']) AS s FROM $visits",
        ["SELECT SUM(counters['scroll']) FROM $visits"],
        ["SELECT SUM(counters['scroll']) FROM $visits", "SELECT SUM(map_extract(counters, 'scroll')[1]) FROM $visits"],
        [
            "SELECT sum(counters['scroll']) FROM $visits",
            "SELECT sum(counters.values[indexOf(counters.keys, 'scroll')]) FROM $visits",
        ],
        [lambda t: t("visits").select(col("counters").map.get("scroll").sum())],
    ),
    Query(
        "zipped",
        "SELECT COUNT(Jet.pt) AS n, SUM(Jet.pt) AS s FROM ZIP($branches, Jet_* AS Jet) WHERE ABS(Jet.eta) < 1",
        [
            "SELECT COUNT(pt), SUM(pt) FROM (SELECT unnest(Jet_pt) pt, unnest(Jet_eta) eta FROM $branches)"
            " WHERE abs(eta) < 1"
        ],
        [
            'SELECT COUNT(pt), SUM(pt) FROM (SELECT unnest("Jet_pt") pt, unnest("Jet_eta") eta FROM $branches)'
            " WHERE abs(eta) < 1"
        ],
        [
            "SELECT count(pt), sum(pt) FROM $branches ARRAY JOIN Jet_pt AS pt, Jet_eta AS eta WHERE abs(eta) < 1",
            "SELECT countArray(pt), sumArray(pt) FROM"
            " (SELECT arrayFilter((pt, eta) -> abs(eta) < 1, Jet_pt, Jet_eta) AS pt FROM $branches)",
        ],
        [
            lambda t: (
                t("branches")
                .explode("Jet_pt", "Jet_eta")
                .filter(col("Jet_eta").abs() < 1)
                .select(n=col("Jet_pt").count(), s=col("Jet_pt").cast(pl.Float64).sum())
            ),
        ],
    ),
    Query(
        "adl_q5",
        "SELECT CAST(FLOOR(MET.pt / 4) AS BIGINT) AS bin, COUNT(*) AS n FROM CROSS($collisions, Muon, Muon AS other)"
        f" WHERE POSITION(Muon) < POSITION(Muon.other) AND {near_z('Muon.{}', 'Muon.other.{}')} {HISTOGRAM}",
        [
            "SELECT floor(MET.pt / 4)::BIGINT, COUNT(*) FROM $collisions WHERE len(Muon) >= 2 AND list_bool_or("
            f"[list_bool_or([{near_z('a.{}', 'b.{}')} FOR b IN Muon[i + 1:]]) FOR a, i IN Muon]) {HISTOGRAM}",
            "WITH m AS (SELECT file_row_number AS event, MET.pt AS met, unnest(Muon) AS p FROM $collisions"
            " WHERE len(Muon) >= 2) SELECT floor(a.met / 4)::BIGINT, COUNT(DISTINCT event) FROM m a JOIN m b"
            f" USING (event) WHERE a.p.charge = 1 AND b.p.charge = -1 AND {near_z('a.p.{}', 'b.p.{}')} {HISTOGRAM}",
        ],
        [
            "SELECT floor(met / 4)::BIGINT, COUNT(DISTINCT event) FROM (SELECT event, met, a, unnest(m) b FROM"
            ' (SELECT event, met, m, unnest(m) a FROM (SELECT row_number() OVER () event, "MET"[\'pt\'] met, "Muon" m'
            " FROM $collisions WHERE cardinality(\"Muon\") >= 2)) WHERE a['charge'] = 1)"
            f""" WHERE {near_z("a['{}']", "b['{}']")} {HISTOGRAM}"""
        ],
        [
            "SELECT toInt64(floor(MET.pt / 4)), count() FROM $collisions WHERE length(Muon.pt) >= 2 AND arrayExists("
            f"t -> {near_z('Muon.{}[t.1]', 'Muon.{}[t.2]')}, arrayFlatten(arrayMap(a -> arrayMap(b -> (a, b),"
            f" range(1, a)), arrayEnumerate(Muon.pt)))) {HISTOGRAM}",
            "SELECT toInt64(floor(MET.pt / 4)), count() FROM $collisions WHERE length(Muon) >= 2 AND arrayExists("
            f"t -> {near_z('t[1].{}', 't[2].{}')}, arrayCombinations(Muon, least(2, length(Muon)))) {HISTOGRAM}",
        ],
        [lambda t: polars_z_events(t("collisions"))],
    ),
    Query(
        "adl_q6",
        "SELECT CAST(FLOOR(pt / 4) AS BIGINT) AS bin, COUNT(*) AS n FROM"
        f" (SELECT {best_trio('Jet.{}', 'Jet.b.{}', 'Jet.b.c.{}')} WITHIN RECORD AS pt FROM CROSS(CROSS("
        f"(SELECT {aliased(momentum('Jet.{}'))} FROM $collisions WHERE CARDINALITY(Jet) >= 3), Jet, Jet AS b),"
        " Jet.b, Jet AS c) WHERE POSITION(Jet) < POSITION(Jet.b) AND POSITION(Jet.b) < POSITION(Jet.b.c))"
        f" {HISTOGRAM}",
        [
            f"WITH j AS (SELECT event, i, {aliased(momentum('p.{}'))} FROM (SELECT file_row_number AS event,"
            " unnest(Jet) AS p, generate_subscripts(Jet, 1) AS i FROM $collisions WHERE len(Jet) >= 3))"
            f" SELECT floor(pt / 4)::BIGINT, COUNT(*) FROM (SELECT {best_trio('a.{}', 'b.{}', 'c.{}')} AS pt FROM j a"
            f" JOIN j b USING (event) JOIN j c USING (event) WHERE a.i < b.i AND b.i < c.i GROUP BY event) {HISTOGRAM}",
            f"SELECT floor(list_min(flatten(flatten([[[({DUCKDB_TRIO[1]}, {DUCKDB_TRIO[0]}) FOR c IN range(1, b)]"
            " FOR b IN range(2, a)] FOR a IN range(3, len(J) + 1)])))[2] / 4)::BIGINT, COUNT(*)"
            f" FROM (SELECT {DUCKDB_JETS} AS J FROM $collisions WHERE len(Jet) >= 3) {HISTOGRAM}",
        ],
        [
            f"""WITH j AS (SELECT event, i, {aliased(momentum("p['{}']"))} FROM (SELECT event, unnest(jets) p,"""
            ' unnest(range(CAST(cardinality(jets) AS BIGINT))) i FROM (SELECT row_number() OVER () event, "Jet" jets'
            ' FROM $collisions WHERE cardinality("Jet") >= 3))) SELECT floor(pt / 4)::BIGINT, COUNT(*) FROM (SELECT'
            f" {best_trio('a.{}', 'b.{}', 'c.{}', pick='first_value({pt} ORDER BY {gap})')} pt FROM j a"
            " JOIN j b ON a.event = b.event AND a.i < b.i JOIN j c ON b.event = c.event AND b.i < c.i"
            f" GROUP BY a.event) {HISTOGRAM}"
        ],
        [
            f"SELECT toInt64(floor(arrayReduce('argMin', arrayMap(t -> {CLICKHOUSE_TRIO[0]}, trios),"
            f" arrayMap(t -> {CLICKHOUSE_TRIO[1]}, trios)) / 4)), count() FROM (SELECT {CLICKHOUSE_JETS},"
            " arrayFlatten(arrayMap(a -> arrayMap(b -> arrayMap(c -> (a, b, c), range(1, b)), range(1, a)),"
            f" arrayEnumerate(Jet.pt))) AS trios FROM $collisions WHERE length(Jet.pt) >= 3) {HISTOGRAM}"
        ],
        [lambda t: polars_best_trios(t("collisions"))],
    ),
    Query(
        "nested_result",
        "SELECT id, item.category, item.price * item.qty AS cost FROM $orders WHERE item.amount = 7 AND item.qty > 5",
        [
            "SELECT * FROM (SELECT id, [(i.category, i.price * i.qty) FOR i IN item IF i.amount = 7 AND i.qty > 5] kept"
            " FROM $orders) WHERE len(kept) > 0",
            "SELECT id, list((i.category, i.price * i.qty)) FROM (SELECT id, unnest(item) i FROM $orders)"
            " WHERE i.amount = 7 AND i.qty > 5 GROUP BY id ORDER BY id",
        ],
        [
            "SELECT id, array_agg(struct(i['category'], i['price'] * i['qty'])) FROM (SELECT id, unnest(item) i"
            " FROM $orders) WHERE i['amount'] = 7 AND i['qty'] > 5 GROUP BY id ORDER BY id"
        ],
        [
            "SELECT id, arrayFilter((kept, a, q) -> a = 7 AND q > 5, arrayMap((c, p, q) -> (c, p * q), item.category,"
            " item.price, item.qty), item.amount, item.qty) AS kept FROM $orders WHERE has(item.amount, 7)"
            " AND notEmpty(kept) ORDER BY id",
            "SELECT id, groupArray((c, p * q)) FROM $orders ARRAY JOIN item.category AS c, item.price AS p,"
            " item.qty AS q, item.amount AS a WHERE a = 7 AND q > 5 GROUP BY id ORDER BY id",
        ],
        [
            lambda t: (
                t("orders")
                .filter(leaf("item", "amount").list.contains(7))
                .select(
                    "id",
                    col("item")
                    .list.filter(RARE_ITEM)
                    .list.eval(pl.struct(field("category"), field("price") * field("qty"))),
                )
                .filter(col("item").list.len() > 0)
            ),
        ],
    ),
]
