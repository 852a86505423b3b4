//! The race's nested queries, in every spelling that DataFusion has for them. Lambdas need the Databricks dialect.

pub const TABLES: [&str; 4] = ["orders", "deep", "documents", "events"];

pub const QUERIES: [(&str, &[&str]); 11] = [
    ("leaf_sum", &["SELECT SUM(i['amount']) FROM (SELECT unnest(item) i FROM orders)"]),
    (
        "dremel_q2",
        &[
            "SELECT country, SUM(i['amount']) FROM (SELECT country, unnest(item) i FROM orders) GROUP BY 1 ORDER \
             BY 1",
            "SELECT country, SUM(array_sum(array_transform(item, i -> i['amount']))) FROM orders GROUP BY 1 ORDER \
             BY 1",
        ],
    ),
    (
        "dremel_q3",
        &["SELECT domain, SUM(i['amount']) s FROM (SELECT domain, unnest(item) i FROM orders WHERE domain LIKE \
             '%.net%') GROUP BY domain ORDER BY s DESC NULLS LAST, domain LIMIT 10"],
    ),
    (
        "dremel_q4",
        &["SELECT count(*) FROM deep WHERE array_sum(array_transform(a['b'], b -> \
             array_sum(array_transform(b['c'], c -> c['d'])))) > array_sum(array_transform(a['b'], b -> \
             array_sum(array_transform(b['p'], p -> array_sum(array_transform(p['q'], q -> q['r']))))))"],
    ),
    (
        "leaf_filter",
        &["SELECT SUM(i['amount'] * i['qty']) FROM (SELECT unnest(item) i FROM orders WHERE shop < 50) WHERE \
             i['qty'] > 5"],
    ),
    (
        "leaf_key",
        &["SELECT i['category'], COUNT(*), AVG(i['price']) FROM (SELECT unnest(item) i FROM orders) GROUP BY 1 \
             ORDER BY 1"],
    ),
    (
        "rare_records",
        &["SELECT SUM(i['amount']), MAX(i['qty']) FROM (SELECT unnest(item) i FROM orders WHERE shop = 7)"],
    ),
    (
        "some_leaf",
        &["SELECT COUNT(*) FROM orders WHERE array_has(array_transform(item, i -> i['category']), 'category40')"],
    ),
    (
        "within_name",
        &["SELECT coalesce(array_length(x['Language']), 0), COUNT(*) FROM (SELECT unnest(`Name`) x FROM \
             documents) WHERE x['Url'] ~ '^http' GROUP BY 1 ORDER BY 1"],
    ),
    (
        "adl_q3",
        &["SELECT floor(j['pt'] / 4)::BIGINT, COUNT(*) FROM (SELECT unnest(`Jet`) j FROM events) WHERE \
             abs(j['eta']) < 1 GROUP BY 1 ORDER BY 1"],
    ),
    (
        "adl_q4",
        &["SELECT floor(`MET`['pt'] / 4)::BIGINT, COUNT(*) FROM events WHERE array_length(array_filter(`Jet`, j \
             -> j['pt'] > 40)) >= 2 GROUP BY 1 ORDER BY 1"],
    ),
];
