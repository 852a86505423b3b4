//! Fused loops: the parts of some expressions that can share one loop, and the Rust for each.

mod body;
mod lanes;
mod region;

use striate_expr::{Expr, Schema};

use crate::{
    literals::{type_literal, write_expr},
    source::{Source, UNLINTED},
};
use lanes::Width;
pub use region::Region;

/// Writes the `Kernel` for `region` as the module `name`, and gives the path of it.
pub fn write_kernel(source: &mut Source, name: &str, label: &str, region: &Region, schema: &Schema) -> String {
    let mut widths = vec![Width::Narrow, Width::Wide, Width::Full];
    let body_of = |width| body::write(region, width, schema);
    widths.dedup_by_key(|width| body_of(*width));

    source.line("");
    let originals: Vec<_> = region.outputs.iter().map(|output| region.filled(output)).collect();
    originals.iter().for_each(|output| source.line(quoted(output, schema)));
    source.line(UNLINTED);
    source.line(format!("mod {name} {{"));
    source.line("use striate_kernel::fused::*;");
    source.line("");
    source.line("pub static KERNEL: Kernel = Kernel {");
    source.line(format!("name: {label:?},"));
    source.line("outputs,");
    source.line("variants: &[");
    for &width in &widths {
        source.line("Variant {");
        source.line(format!("run: dispatch::<{width:?}>,"));
        source.line("inputs: &[");
        for input in &region.inputs {
            source.line(format!("Input::{:?}(Lane::{:?}),", input.form, width.input_lane(input.expr.ty)));
        }
        source.line("],");
        source.line("},");
    }
    source.line("],");
    source.line("};");
    source.line("");
    source.line("fn outputs() -> Vec<Expr> {");
    source.line("vec![");
    for output in &region.outputs {
        write_expr(source, output, &|number, ty| format!("Expr::parameter({number}, {})", type_literal(ty)));
    }
    source.line("]");
    source.line("}");
    for width in widths {
        source.line("");
        source.line(format!("struct {width:?};"));
        source.line("");
        source.line(format!("impl Loop for {width:?} {{"));
        source.line("#[inline(always)]");
        body_of(width).into_iter().for_each(|line| source.line(line));
        source.line("}");
    }
    source.line("}");
    format!("{name}::KERNEL")
}

/// A doc comment that shows `expr`.
pub fn quoted(expr: &Expr, schema: &Schema) -> String {
    let visible = |c: char| if c == '\'' || c == '"' { c.to_string() } else { c.escape_debug().to_string() };
    format!("/// `{}`", expr.display(schema).to_string().chars().map(visible).collect::<String>())
}
