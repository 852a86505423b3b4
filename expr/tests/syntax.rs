//! SQL text to syntax trees.

#![cfg(feature = "sql")]

use striate_expr::syntax::{self, Body, Expr, ExprKind, JoinKind, Output, Select, Source};

/// The expression with every operation in parentheses.
fn shape(sql: &str) -> String {
    fn show(expr: &Expr, sql: &str) -> String {
        let all = |args: &[Expr]| args.iter().map(|arg| show(arg, sql)).collect::<Vec<_>>().join(" ");
        match &expr.kind {
            ExprKind::Operator(syntax::Operator::Function(name) | syntax::Operator::Predicate(name), args) => {
                format!("({name} {})", all(args))
            }
            ExprKind::Operator(operator, args) => format!("({operator:?} {})", all(args)),
            ExprKind::Call(call) => format!("({} {})", call.name.text, all(&call.args)),
            _ => expr.span.text(sql).into(),
        }
    }
    show(&syntax::parse_expr(sql).unwrap(), sql)
}

fn select(sql: &str) -> Select {
    let Body::Select(select) = syntax::parse(sql).unwrap().query.body else { panic!("{sql} is a union") };
    *select
}

#[test]
fn operators_bind_as_in_standard_sql() {
    assert_eq!(shape("a - b - c * -d"), "(- (- a b) (* c (negate d)))");
    assert_eq!(shape("a OR NOT b = 1 AND c AND d"), "(Or a (And (Not (= b 1)) c d))");
    assert_eq!(shape("a NOT BETWEEN 1 AND 2 + 3 AND b<-1"), "(And (Not (Between a 1 (+ 2 3))) (< b -1))");
    assert_eq!(shape("a < b IS NOT NULL"), "(Not (IsNull (< a b)))");
    assert_eq!(shape("a || b NOT LIKE c ESCAPE '!'"), "(Not (like (|| a b) c '!'))");
    assert_eq!(shape("x[k = 'a'].v[] IN (1, 2)"), "(In x[k = 'a'].v[] 1 2)");
}

#[test]
fn keyword_forms_become_plain_calls() {
    assert_eq!(shape("extract(year FROM d)"), "(DATE_PART year d)");
    assert_eq!(shape("position('a' IN s)"), "(STRPOS s 'a')");
    assert_eq!(shape("substring(s FROM 2 FOR 3)"), "(substring s 2 3)");
    assert_eq!(shape("trim(LEADING 'x' FROM s)"), "(LTRIM s 'x')");
}

#[test]
fn spans_count_bytes_over_lines_and_accents() {
    let sql = "SELECT 'é' || \"naïve\", -- ü\n  (a +\n b) * 2 FROM t";
    let text = |output: &Output| if let Output::Expr { expr, .. } = output { expr.span.text(sql) } else { "*" };
    assert_eq!(select(sql).outputs.iter().map(text).collect::<Vec<_>>(), ["'é' || \"naïve\"", "(a +\n b) * 2"]);
}

#[test]
fn common_words_are_names() {
    for word in ["key", "value", "names", "first", "less", "date", "count", "interval", "filter", "top", "rows"] {
        let select = select(&format!("SELECT {word} {word}, m.{word} FROM t {word} WHERE {word} > 1"));
        assert!(matches!(&select.outputs[0], Output::Expr { expr, alias: Some(_) } if expr.path().is_some()));
    }
    assert_eq!(shape("end - offset + order.from"), "(+ (- end offset) order.from)");
}

#[test]
fn tables_nest() {
    let from = select("SELECT a.* FROM CROSS(ZIP('f', Mu_* AS Mu), Mu, Mu AS o) a LEFT ANTI JOIN u USING (k)").from;
    let Source::Join(join) = from.unwrap().source else { panic!("not a join") };
    let Source::Cross { table, .. } = join.left.source else { panic!("not a CROSS") };
    assert_eq!(join.kind, JoinKind::Anti);
    assert!(matches!(table.source, Source::Zip { lists, .. } if lists[0].prefix));
}

#[test]
fn order_and_limit_apply_to_a_whole_union() {
    let sql = "WITH t AS (SELECT 1) SELECT * FROM t UNION ALL (SELECT 2 LIMIT 1) ORDER BY 1 DESC LIMIT 3 OFFSET 4;";
    let query = syntax::parse(sql).unwrap().query;
    assert_eq!((query.with.len(), query.order_by[0].descending, query.limit, query.offset), (1, true, Some(3), 4));
    assert!(matches!(query.body, Body::UnionAll(terms) if terms[0].limit.is_none() && terms[1].limit == Some(1)));
}

#[test]
fn errors_name_the_cause_and_the_place() {
    for (sql, word, place) in [
        ("SELECT SUM(x) OVER () FROM t", "window", "SUM(x) OVER"),
        ("SELECT a FROM t UNION SELECT a FROM t", "UNION ALL", "UNION"),
        ("SELECT a FROM t FULL JOIN u ON a = b", "FULL", "FULL"),
        ("SELECT a, FROM t", "expression", "FROM"),
        ("SELECT a->'b' FROM t", "JSON", "->"),
        ("SELECT a FROM t WHERE EXISTS (SELECT 1)", "correlated", "EXISTS"),
        ("SELECT a FROM t LIMIT -1", "whole number", "-"),
        ("SELECT CAST(a AS DECIMAL(39, 2))", "38", "DECIMAL(39, 2)"),
        ("SELECT X'abc'", "literal", "X'abc'"),
        ("SELECT (a", "end of the query", ""),
        ("SELECT 'a", "Unterminated", ""),
    ] {
        let error = syntax::parse(sql).unwrap_err();
        assert!(error.message.contains(word), "{sql}: {error}");
        assert_eq!(error.span.unwrap().text(sql), place);
    }
}

#[test]
fn depth_is_bounded() {
    for piece in ["(", "- ", "NOT ", "f(", "a + ", "x[", "CASE WHEN ", "* FROM (SELECT ", "a IN (SELECT "] {
        let error = syntax::parse(&format!("SELECT {}", piece.repeat(5000))).unwrap_err();
        assert!(error.message.contains("deep"), "{piece}: {error}");
    }
    assert!(syntax::parse_expr(&vec!["a = 1"; 5000].join(" OR ")).is_ok());
}
