"""Aggregation over lists, after the Dremel paper and the IRIS-HEP ADL benchmark."""

import polars as pl
from polars import col
from spelling import Query, field, items, leaf, top

BEST_DOMAINS = "GROUP BY domain ORDER BY s DESC NULLS LAST, domain LIMIT 10"
B = col("a").struct.field("b")

QUERIES = [
    Query(
        "leaf_sum",
        "SELECT SUM(item.amount) AS s FROM $orders",
        [
            "SELECT SUM(i.amount) FROM (SELECT unnest(item) i FROM $orders)",
            "SELECT SUM(list_sum([i.amount FOR i IN item])) FROM $orders",
        ],
        ["SELECT SUM(i['amount']) FROM (SELECT unnest(item) i FROM $orders)"],
        ["SELECT sumArray(item.amount) FROM $orders", "SELECT sum(x) FROM $orders ARRAY JOIN item.amount AS x"],
        [
            lambda t: t("orders").select(col("item").explode().struct.field("amount").sum()),
            lambda t: t("orders").select(leaf("item", "amount").list.sum().sum()),
        ],
    ),
    Query(
        "dremel_q2",
        "SELECT country, SUM(item.amount) AS s FROM $orders GROUP BY country ORDER BY country",
        [
            "SELECT country, SUM(list_sum([i.amount FOR i IN item])) FROM $orders GROUP BY 1 ORDER BY 1",
            "SELECT country, SUM(i.amount) FROM (SELECT country, unnest(item) i FROM $orders) GROUP BY 1 ORDER BY 1",
        ],
        [
            "SELECT country, SUM(i['amount']) FROM (SELECT country, unnest(item) i FROM $orders) GROUP BY 1 ORDER BY 1",
            "SELECT country, SUM(array_sum(array_transform(item, i -> i['amount']))) FROM $orders"
            " GROUP BY 1 ORDER BY 1",
        ],
        ["SELECT country, sumArray(item.amount) FROM $orders GROUP BY 1 ORDER BY 1"],
        [
            lambda t: t("orders").group_by("country").agg(leaf("item", "amount").list.sum().sum()).sort("country"),
            lambda t: (
                items(t("orders").select("country", "item"))
                .group_by("country")
                .agg(col("amount").sum())
                .sort("country")
            ),
        ],
    ),
    Query(
        "dremel_q3",
        f"SELECT domain, SUM(item.amount) AS s FROM $orders WHERE domain CONTAINS '.net' {BEST_DOMAINS}",
        [
            f"SELECT domain, SUM(list_sum([i.amount FOR i IN item])) s FROM $orders"
            f" WHERE contains(domain, '.net') {BEST_DOMAINS}",
            f"SELECT domain, SUM(i.amount) s FROM (SELECT domain, unnest(item) i FROM $orders"
            f" WHERE contains(domain, '.net')) {BEST_DOMAINS}",
        ],
        [
            f"SELECT domain, SUM(i['amount']) s FROM (SELECT domain, unnest(item) i FROM $orders"
            f" WHERE domain LIKE '%.net%') {BEST_DOMAINS}"
        ],
        [f"SELECT domain, sumArray(item.amount) s FROM $orders WHERE domain LIKE '%.net%' {BEST_DOMAINS}"],
        [
            lambda t: top(
                t("orders")
                .filter(col("domain").str.contains(".net", literal=True))
                .select("domain", s=leaf("item", "amount").list.sum())
                .group_by("domain")
                .sum(),
                "s",
                "domain",
                10,
            )
        ],
    ),
    Query(
        "dremel_q4",
        "SELECT COUNTIF(c1 > c2) AS n FROM (SELECT SUM(a.b.c.d) WITHIN RECORD AS c1,"
        " SUM(a.b.p.q.r) WITHIN RECORD AS c2 FROM $deep)",
        [
            "SELECT count_if(list_sum([list_sum([c.d FOR c IN b.c]) FOR b IN a.b])"
            " > list_sum([list_sum([list_sum([q.r FOR q IN p.q]) FOR p IN b.p]) FOR b IN a.b])) FROM $deep",
            "SELECT count_if(list_sum([c.d FOR c IN flatten([b.c FOR b IN a.b])])"
            " > list_sum([q.r FOR q IN flatten([p.q FOR p IN flatten([b.p FOR b IN a.b])])])) FROM $deep",
        ],
        [
            "SELECT count(*) FROM $deep WHERE array_sum(array_transform(a['b'],"
            " b -> array_sum(array_transform(b['c'], c -> c['d']))))"
            " > array_sum(array_transform(a['b'], b -> array_sum(array_transform(b['p'],"
            " p -> array_sum(array_transform(p['q'], q -> q['r']))))))"
        ],
        ["SELECT countIf(arrayReduce('sum', flatten(a.b.c.d)) > arrayReduce('sum', flatten(a.b.p.q.r))) FROM $deep"],
        [
            lambda t: (
                t("deep")
                .select(
                    c=B.list.eval(field("c").explode().struct.field("d").drop_nulls()),
                    r=B.list.eval(field("p").explode().struct.field("q").explode().struct.field("r").drop_nulls()),
                )
                .select(((col("r").list.len() > 0) & (col("c").list.sum() > col("r").list.sum())).sum())
            ),
            lambda t: (
                t("deep")
                .select(
                    c=B.list.eval(field("c").list.eval(field("d")).list.sum()).list.sum(),
                    r=B.list.eval(
                        field("p").list.eval(field("q").list.eval(field("r")).list.sum()).list.sum()
                    ).list.sum(),
                    n=B.list.eval(
                        field("p").list.eval(field("q").list.eval(field("r")).list.max()).list.max()
                    ).list.max(),
                )
                .select((col("n").is_not_null() & (col("c") > col("r"))).sum())
            ),
        ],
    ),
    Query(
        "leaf_filter",
        "SELECT SUM(item.amount * item.qty) AS s FROM $orders WHERE item.qty > 5 AND shop < 50",
        ["SELECT SUM(i.amount * i.qty) FROM (SELECT unnest(item) i FROM $orders WHERE shop < 50) WHERE i.qty > 5"],
        [
            "SELECT SUM(i['amount'] * i['qty']) FROM (SELECT unnest(item) i FROM $orders WHERE shop < 50)"
            " WHERE i['qty'] > 5"
        ],
        [
            "SELECT sum(a * q) FROM $orders ARRAY JOIN item.amount AS a, item.qty AS q WHERE q > 5 AND shop < 50",
            "SELECT sum(arraySum((a, q) -> a * q * (q > 5), item.amount, item.qty) * (shop < 50)) FROM $orders",
        ],
        [
            lambda t: (
                items(t("orders").filter(col("shop") < 50).select("item"))
                .filter(col("qty") > 5)
                .select((col("amount") * col("qty")).sum())
            )
        ],
    ),
    Query(
        "leaf_key",
        "SELECT item.category AS c, COUNT(*) AS n, AVG(item.price) AS p FROM $orders GROUP BY c ORDER BY c",
        ["SELECT i.category, COUNT(*), AVG(i.price) FROM (SELECT unnest(item) i FROM $orders) GROUP BY 1 ORDER BY 1"],
        [
            "SELECT i['category'], COUNT(*), AVG(i['price']) FROM (SELECT unnest(item) i FROM $orders)"
            " GROUP BY 1 ORDER BY 1"
        ],
        ["SELECT c, count(), avg(p) FROM $orders ARRAY JOIN item.category AS c, item.price AS p GROUP BY 1 ORDER BY 1"],
        [
            lambda t: (
                items(t("orders").select("item"))
                .group_by("category")
                .agg(pl.len(), col("price").mean())
                .sort("category")
            )
        ],
    ),
    Query(
        "rare_records",
        "SELECT SUM(item.amount) AS s, MAX(item.qty) AS q FROM $orders WHERE shop = 7",
        ["SELECT SUM(i.amount), MAX(i.qty) FROM (SELECT unnest(item) i FROM $orders WHERE shop = 7)"],
        ["SELECT SUM(i['amount']), MAX(i['qty']) FROM (SELECT unnest(item) i FROM $orders WHERE shop = 7)"],
        ["SELECT sumArray(item.amount), maxArray(item.qty) FROM $orders WHERE shop = 7"],
        [
            lambda t: items(t("orders").filter(col("shop") == 7).select("item")).select(
                col("amount").sum(), col("qty").max()
            )
        ],
    ),
    Query(
        "some_leaf",
        "SELECT COUNT(*) AS n FROM $orders WHERE item.category = 'category40'",
        ["SELECT COUNT(*) FROM $orders WHERE list_contains([i.category FOR i IN item], 'category40')"],
        ["SELECT COUNT(*) FROM $orders WHERE array_has(array_transform(item, i -> i['category']), 'category40')"],
        [
            "SELECT count() FROM $orders WHERE has(item.category, 'category40')",
            "SELECT countIf(has(item.category, 'category40')) FROM $orders",
        ],
        [
            lambda t: t("orders").select(leaf("item", "category").list.contains("category40").sum()),
            lambda t: t("orders").select(col("item").list.eval(field("category") == "category40").list.any().sum()),
        ],
    ),
    Query(
        "within_name",
        "SELECT Name.n AS n, COUNT(*) AS names FROM (SELECT COUNT(Name.Language.Code) WITHIN Name AS n"
        " FROM $documents WHERE REGEXP(Name.Url, '^http')) GROUP BY n ORDER BY n",
        [
            "SELECT coalesce(list_count([l.Code FOR l IN x.Language]), 0), COUNT(*) FROM (SELECT unnest(Name) x"
            " FROM $documents)"
            " WHERE regexp_matches(x.Url, '^http') GROUP BY 1 ORDER BY 1"
        ],
        [
            "SELECT coalesce(array_length(x['Language']), 0), COUNT(*) FROM (SELECT unnest(\"Name\") x FROM $documents)"
            " WHERE x['Url'] ~ '^http' GROUP BY 1 ORDER BY 1"
        ],
        [
            "SELECT length(c), count() FROM $documents ARRAY JOIN Name.Language.Code AS c, Name.Url AS u"
            " WHERE match(u, '^http') GROUP BY 1 ORDER BY 1",
            "SELECT n, count() FROM $documents ARRAY JOIN arrayFilter((n, u) -> match(u, '^http'),"
            " arrayMap(c -> length(c), Name.Language.Code), Name.Url) AS n GROUP BY 1 ORDER BY 1",
        ],
        [
            lambda t: (
                items(t("documents").select("Name"), "Name")
                .filter(col("Url").str.contains("^http"))
                .group_by(n=col("Language").list.len().fill_null(0))
                .len()
                .sort("n")
            )
        ],
    ),
    Query(
        "adl_q3",
        "SELECT CAST(FLOOR(Jet.pt / 4) AS BIGINT) AS bin, COUNT(*) AS n FROM $events WHERE ABS(Jet.eta) < 1"
        " GROUP BY bin ORDER BY bin",
        [
            "SELECT floor(j.pt / 4)::BIGINT, COUNT(*) FROM (SELECT unnest(Jet) j FROM $events) WHERE abs(j.eta) < 1"
            " GROUP BY 1 ORDER BY 1"
        ],
        [
            "SELECT floor(j['pt'] / 4)::BIGINT, COUNT(*) FROM (SELECT unnest(\"Jet\") j FROM $events)"
            " WHERE abs(j['eta']) < 1 GROUP BY 1 ORDER BY 1"
        ],
        [
            "SELECT toInt64(floor(pt / 4)), count() FROM $events ARRAY JOIN Jet.pt AS pt, Jet.eta AS eta"
            " WHERE abs(eta) < 1 GROUP BY 1 ORDER BY 1"
        ],
        [
            lambda t: (
                items(t("events").select("Jet"), "Jet")
                .filter(col("eta").abs() < 1)
                .group_by(bin=(col("pt") / 4).floor().cast(pl.Int64))
                .len()
                .sort("bin")
            )
        ],
    ),
    Query(
        "adl_q4",
        "SELECT CAST(FLOOR(met / 4) AS BIGINT) AS bin, COUNT(*) AS n FROM (SELECT MET.pt AS met,"
        " COUNTIF(Jet.pt > 40) WITHIN RECORD AS jets FROM $events) WHERE jets >= 2 GROUP BY bin ORDER BY bin",
        [
            "SELECT floor(MET.pt / 4)::BIGINT, COUNT(*) FROM $events WHERE len([1 FOR j IN Jet IF j.pt > 40]) >= 2"
            " GROUP BY 1 ORDER BY 1"
        ],
        [
            "SELECT floor(\"MET\"['pt'] / 4)::BIGINT, COUNT(*) FROM $events"
            " WHERE array_length(array_filter(\"Jet\", j -> j['pt'] > 40)) >= 2 GROUP BY 1 ORDER BY 1"
        ],
        [
            "SELECT toInt64(floor(MET.pt / 4)), count() FROM $events WHERE arrayCount(x -> x > 40, Jet.pt) >= 2"
            " GROUP BY 1 ORDER BY 1"
        ],
        [
            lambda t: (
                t("events")
                .filter(col("Jet").list.eval(field("pt") > 40).list.sum() >= 2)
                .group_by(bin=(col("MET").struct.field("pt") / 4).floor().cast(pl.Int64))
                .len()
                .sort("bin")
            )
        ],
    ),
]
