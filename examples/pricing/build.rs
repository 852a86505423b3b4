use std::{env, error::Error, fs, path::Path};

use striate_codegen::{
    Generator,
    expr::{Expr, FieldTree, Kind, Schema, Type},
};

fn main() -> Result<(), Box<dyn Error>> {
    let money = Type::Decimal { precision: 10, scale: 2 };
    let qty = FieldTree { nullable: false, ..FieldTree::leaf("qty", Type::Int { bits: 32, signed: true }) };
    let element = FieldTree::new("element", Kind::Struct, vec![qty, FieldTree::leaf("amount", money)]);
    let items = FieldTree::new("item", Kind::List, vec![FieldTree { nullable: false, ..element }]);
    let schema = Schema::new(vec![items]);

    let mut generator = Generator::new(schema.clone());
    let least = generator.parameter("least", money)?;
    generator.projection("order_value", ["SUM(item.amount * item.qty * 1.19) WITHIN RECORD"])?;
    generator.filtered_totals(
        "bulk_sales",
        "item.qty > 1 AND item.amount >= $least",
        ["SUM(item.amount * item.qty)"],
    )?;

    // The typed builder needs no SQL parser.
    let line = Expr::call("*", vec![Expr::path(&schema, "item.amount")?, Expr::path(&schema, "item.qty")?])?;
    generator.filter("is_large", Expr::call(">", vec![line, least])?)?;

    println!("cargo::rerun-if-changed=build.rs");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("pricing.rs"), generator.finish())?)
}
