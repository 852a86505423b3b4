"""Queries of flat tables, after the Dremel paper, TPC-H, Greenplum's 400-column test and F1 Query's join."""

from datetime import date
from decimal import Decimal

import polars as pl
from polars import col
from spelling import Plan, Query, top


def flat(name: str, sql: str, polars: Plan, **spelled: str) -> Query:
    """A query that every SQL engine spells alike, but for those named."""
    duckdb, datafusion, clickhouse = ([spelled.get(peer, sql)] for peer in ("duckdb", "datafusion", "clickhouse"))
    return Query(name, spelled.get("striate", sql), duckdb, datafusion, clickhouse, [polars])


PRICE, DISCOUNT = col("l_extendedprice"), col("l_discount")
QUERIES = [
    flat(
        "dremel_q1",
        "SELECT SUM(length(txtField) - length(replace(txtField, ' ', '')) + 1) / COUNT(*) FROM $documents",
        lambda t: t("documents").select((col("txtField").str.count_matches(" ", literal=True) + 1).mean()),
        striate="SELECT SUM(CountWords(txtField)) / COUNT(*) AS words FROM $documents",
        datafusion="SELECT AVG(array_length(string_to_array(\"txtField\", ' '))) FROM $documents",
        clickhouse="SELECT avg(countSubstrings(txtField, ' ') + 1) FROM $documents",
    ),
    flat(
        "dremel_q5",
        "SELECT aid, COUNT(*) AS n FROM $clicks WHERE bid = 1 AND cid = 2 GROUP BY aid ORDER BY n DESC, aid LIMIT 20",
        lambda t: top(t("clicks").filter(bid=1, cid=2).group_by("aid").len(), "len", "aid", 20),
    ),
    flat(
        "dremel_q6",
        "SELECT COUNT(DISTINCT visitor) AS n FROM $clicks",
        lambda t: t("clicks").select(col("visitor").n_unique()),
    ),
    flat(
        "tpch_q1",
        "SELECT l_returnflag, l_linestatus, SUM(l_quantity) AS q, SUM(l_extendedprice) AS p,"
        " SUM(l_extendedprice * (1 - l_discount)) AS d, SUM(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS c,"
        " AVG(l_quantity) AS aq, AVG(l_extendedprice) AS ap, AVG(l_discount) AS ad, COUNT(*) AS n FROM $lineitem"
        " WHERE l_shipdate <= DATE '1998-09-02'"
        " GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus",
        lambda t: (
            t("lineitem")
            .filter(col("l_shipdate") <= date(1998, 9, 2))
            .group_by("l_returnflag", "l_linestatus")
            .agg(
                q=col("l_quantity").sum(),
                p=PRICE.sum(),
                d=(PRICE * (1 - DISCOUNT)).sum(),
                c=(PRICE * (1 - DISCOUNT) * (1 + col("l_tax"))).sum(),
                aq=col("l_quantity").mean(),
                ap=PRICE.mean(),
                ad=DISCOUNT.mean(),
                n=pl.len(),
            )
            .sort("l_returnflag", "l_linestatus")
        ),
    ),
    flat(
        "tpch_q6",
        "SELECT SUM(l_extendedprice * l_discount) AS revenue FROM $lineitem WHERE l_shipdate >= DATE '1994-01-01'"
        " AND l_shipdate < DATE '1995-01-01' AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24",
        lambda t: (
            t("lineitem")
            .filter(
                col("l_shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), "left"),
                DISCOUNT.is_between(Decimal("0.05"), Decimal("0.07")),
                col("l_quantity") < 24,
            )
            .select((PRICE * DISCOUNT).sum())
        ),
    ),
    flat(
        "greenplum",
        "SELECT c398, COUNT(*) AS n, SUM(c399) AS s, AVG(c399) AS a, MIN(c399) AS lo, MAX(c399) AS hi"
        " FROM $wide GROUP BY c398 ORDER BY s DESC, c398 LIMIT 10",
        lambda t: top(
            t("wide")
            .group_by("c398")
            .agg(n=pl.len(), s=col("c399").sum(), a=col("c399").mean(), lo=col("c399").min(), hi=col("c399").max()),
            "s",
            "c398",
            10,
        ),
    ),
    flat(
        "f1_join",
        'SELECT c."Region" AS r, COUNT(*) AS n FROM $clicks AS c JOIN $ads AS a USING (aid)'
        " WHERE a.\"StartDate\" > DATE '2018-05-14' AND c.\"OS\" = 'Chrome OS' GROUP BY r ORDER BY n DESC, r",
        lambda t: top(
            t("clicks")
            .filter(OS="Chrome OS")
            .join(t("ads").filter(col("StartDate") > date(2018, 5, 14)), on="aid")
            .group_by("Region")
            .len(),
            "len",
            "Region",
            100,
        ),
    ),
]
