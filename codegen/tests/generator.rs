//! What the generator writes, and what it refuses.

use striate_codegen::{
    Generator,
    expr::{FieldTree, Kind, Schema, Type},
};

fn generator() -> Generator {
    let money = Type::Decimal { precision: 15, scale: 2 };
    let required = |name, ty| FieldTree { nullable: false, ..FieldTree::leaf(name, ty) };
    let item = FieldTree::new("element", Kind::Struct, vec![FieldTree::leaf("qty", Type::BIGINT)]);
    Generator::new(Schema::new(vec![
        required("price", money),
        FieldTree::leaf("discount", money),
        required("x", Type::Float),
        FieldTree::new("item", Kind::List, vec![item]),
    ]))
}

#[test]
fn a_filter_with_its_sum() {
    let mut generator = generator();
    generator.parameter("least", Type::Decimal { precision: 15, scale: 2 }).unwrap();
    generator.filtered_totals("revenue", "discount >= $least", ["SUM(price * discount)"]).unwrap();
    insta::assert_snapshot!(generator.finish());
}

#[test]
fn common_work_is_shared_and_required_fields_have_no_validity() {
    let mut generator = generator();
    generator.projection("clipped", ["IF(x * x > 1, 1, x * x)"]).unwrap();
    let source = generator.finish();
    assert_eq!(source.matches("float::multiply").count(), 1);
    assert!(!source.contains("valid") && !source.contains("unsafe"));
    insta::assert_snapshot!(source);
}

#[test]
fn names_and_literals_cannot_break_out() {
    let escape = "\"#*/\r\n} fn broken_out() {\\";
    let field = FieldTree::leaf(escape, Type::BIGINT);
    let mut generator = Generator::new(Schema::new(vec![field, FieldTree::leaf("word", Type::Text)]));
    let name = format!("\"{}\"", escape.replace('"', "\"\""));
    generator.filter("wanted", format!("{name} * {name} > 1 AND word = '{escape}'").as_str()).unwrap();
    assert!(generator.filter(escape, "TRUE").is_err() && generator.parameter(escape, Type::Bool).is_err());

    let source = generator.finish();
    let lines: Vec<_> = source.lines().filter(|line| line.contains("broken_out()")).collect();
    assert!(lines.len() >= 3 && !source.contains('\r'));
    for line in lines {
        assert!(line.trim().starts_with("///") || line.contains(&format!("{escape:?}")), "{line}");
    }
}

#[test]
fn an_error_shows_the_expression_and_the_place() {
    let message = |result: Result<(), _>| format!("{:?}", result.unwrap_err());
    assert_eq!(
        message(generator().projection("bad", ["1 + SQRT('a' || x)"])),
        "in `bad`: SQRT needs a number, not TEXT\n1 | 1 + SQRT('a' || x)\n  |     ^^^^^^^^^^^^^^"
    );
    assert!(message(generator().filter("bad", "x + 1")).contains("BOOLEAN"));
    assert!(message(generator().projection("bad", ["SUM(x)"])).contains("WITHIN"));
    assert!(message(generator().filtered_totals("bad", "item.qty > 1", ["SUM(x)"])).contains("SOME"));
    assert!(message(generator().filtered_totals("bad", "item.qty > 1", ["COUNT(*)"])).contains("SOME"));
    assert!(message(generator().projection("type", ["x"])).contains("keyword"));
}
